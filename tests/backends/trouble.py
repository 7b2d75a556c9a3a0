"""A user's script, run by the tests: trouble.py BACKEND FOLDER WHAT. It has no `__main__` guard, on purpose."""

import os
import pickle
import signal
import subprocess
import sys
import time
from pathlib import Path

from slabwork import Corpus, Slab, Span, annotator, each
from slabwork.backends import backend_named

name, folder, what = sys.argv[1], Path(sys.argv[2]), sys.argv[3]


class Abbreviation(Span):
    long_form: Span


def wait_for_the_test():
    (folder / "ready").touch()
    while not (folder / "go").exists():
        time.sleep(0.02)


@annotator
def risky(slab: Slab[str]) -> Slab[str, Abbreviation]:
    if what == "interrupted":
        with subprocess.Popen([sys.executable, "-c", "import time; time.sleep(1000)"]):
            # A job's launcher would wait for a program that was started too late to get the signal.
            (folder / f"started {slab.id}").touch()
            while name == "mpi" and len(list(folder.glob("started *"))) < 2:
                time.sleep(0.02)
            wait_for_the_test()
    if slab.id == "2" and what in ("raises", "exits", "killed"):
        wait_for_the_test()
        if what == "raises":
            raise ValueError("the third document")
        os._exit(0) if what == "exits" else os.kill(os.getpid(), signal.SIGKILL)
    if slab.id == "4" and what != "stops":
        time.sleep(1000)
    return slab.add(Abbreviation, [Abbreviation(15, 17, Span(0, 13))])


def lopsided(number, peers):
    import numpy as np

    if number:
        wait_for_the_test()
        raise ValueError("half way through a sum")
    peers.sum(np.ones(3))


with backend_named(name, 2) as backend:
    slabs = [Slab[str]("Service Level (SL)", id=str(number)) for number in range(6)]
    found = each(risky)(Corpus.of(slabs, backend=backend)).content
    if what == "stops":
        first = next(iter(found))
        assert list(first[Abbreviation]) == [Abbreviation(15, 17, Span(0, 13))]
        assert pickle.loads(pickle.dumps(first)) == first
        wait_for_the_test()
    elif what == "deserts":
        backend.together(lopsided, backend.scatter([0, 1]))
    else:
        list(found)
print("finished")
