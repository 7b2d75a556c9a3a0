"""`slabwork lsa build` on each backend, as whole processes. The target is at most 1.3 times Local's time.

python benchmarks/backends_build.py FOLDER
python benchmarks/backends_build.py FOLDER --spark --rounds 1     # beside MLlib, which takes many minutes
"""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import SLABWORK, Cost, files_under, process, race

from slabwork.backends.mpi_own import local_mpiexec
from slabwork.dsl.pool import available_cores

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--rank", default="200")
parser.add_argument("--rounds", type=int, default=3)
parser.add_argument("--spark", action="store_true", help="Spark beside MLlib, in place of the others")
parser.add_argument("--job", action="store_true", help="also inside an mpiexec job")
arguments = parser.parse_args()


def timed(*command: str | Path) -> Callable[[], Cost]:
    def run() -> Cost:
        with TemporaryDirectory() as scratch:
            seconds = process([*command, f"{scratch}/model"], UCX_TLS="self,sm").seconds
            if not Path(scratch, "model").exists():
                raise SystemExit(f"This wrote nothing: {command}")
            return Cost(seconds)  # The peak memory would be that of one process alone.

    return run


def build(backend: str, *more: str) -> tuple[str | Path, ...]:
    return *SLABWORK, "lsa", "build", arguments.folder, "--rank", arguments.rank, "--backend", backend, *more, "--out"


for file in files_under(arguments.folder):  # Every rival reads from the page cache.
    file.read_bytes()
if arguments.spark:
    mllib = Path(__file__).with_name("mllib_lsa.py")
    rivals = {
        "MLlib": timed(sys.executable, mllib, arguments.folder, arguments.rank),
        "Slabwork on Spark": timed(*build("spark", "--no-stem")),
    }
    timed(*build("processes", "--no-stem"))()  # Fills the kernel cache.
else:
    rivals = {name: timed(*build(name)) for name in ("local", "processes", "mpi")}
    if arguments.job:
        rivals["mpiexec"] = timed(local_mpiexec(), "-n", str(available_cores()), *build("mpi"))
    for name in ("local", "processes"):  # Fills the kernel cache.
        rivals[name]()
costs = race(arguments.folder.name, rivals, arguments.rounds)
for name in () if arguments.spark else list(costs)[1:]:
    print(f"{name} takes {costs[name].seconds / costs['local'].seconds:.2f} times Local's time.")
