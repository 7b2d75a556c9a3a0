"""`slabwork lsa build` beside a peer script, as whole processes, from a folder of files to a saved model."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import SLABWORK, Cost, files_under, process, race

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--peer", type=Path, required=True, help="a script that takes FOLDER OUT")
parser.add_argument("--rounds", type=int, default=3)
parser.add_argument("--all", action="store_true", help="also ARPACK, and a first run that compiles")
arguments = parser.parse_args()


def timed(*command: str | Path, compiling: bool = False) -> Callable[[], Cost]:
    def run() -> Cost:
        for file in files:  # Both sides read from the page cache.
            file.read_bytes()
        with TemporaryDirectory() as scratch:
            variables = {"NUMBA_CACHE_DIR": f"{scratch}/kernels"} if compiling else {}
            return process([*command, f"{scratch}/model"], **variables)

    return run


files = files_under(arguments.folder)
build = (*SLABWORK, "lsa", "build", arguments.folder)
rivals = {
    "scikit-learn": timed(sys.executable, arguments.peer, arguments.folder),
    "Slabwork, PRIMME": timed(*build, "--no-stem", "--solver", "primme", "--out"),
    "with stemming": timed(*build, "--solver", "primme", "--out"),
}
rivals["with stemming"]()  # Fills the kernel cache.
if arguments.all:
    rivals["with ARPACK"] = timed(*build, "--no-stem", "--solver", "arpack", "--out")
    rivals["first run"] = timed(*build, "--no-stem", "--solver", "primme", "--out", compiling=True)
race(arguments.folder.name, rivals, arguments.rounds)
