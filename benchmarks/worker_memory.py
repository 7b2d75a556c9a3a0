"""The largest worker's peak memory while LSA runs on 1, 2 and 4 new workers. It needs no quiet machine.

python benchmarks/worker_memory.py FOLDER [--backend mpi]
python benchmarks/worker_memory.py --generate 1000000 4400000 --workers 2     # documents and terms; takes minutes
"""

import argparse
import os
from contextlib import closing
from pathlib import Path

from generated import generated

from slabwork import scaling
from slabwork.backends import backend_named
from slabwork.stages.ingest import read

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path, nargs="?")
parser.add_argument("--generate", type=int, nargs=2, metavar=("DOCUMENTS", "TERMS"))
parser.add_argument("--backend", default="processes")
parser.add_argument("--workers", default="1,2,4")
parser.add_argument("--rank", type=int, default=200)
arguments = parser.parse_args()

os.environ.setdefault("OMP_NUM_THREADS", "1")  # On a busy machine, BLAS threads spin waiting for each other.
for number, workers in enumerate(map(int, arguments.workers.split(","))):
    with closing(backend_named(arguments.backend, workers)) as backend:
        if arguments.generate:
            files = generated(*arguments.generate, words=60, backend=backend)
        else:
            files = read(arguments.folder, backend=backend)
        costs = scaling.trial(scaling.workload("lsa", rank=arguments.rank), files, methods=False)
    steps = [cost for cost in costs if cost.driver]
    if not number:
        print("| Workers |", " | ".join(cost.stage for cost in steps), "| Driver |\n|" + "---|" * (len(steps) + 2))
    peaks = [max(usage.peak_bytes for usage in cost.workers) for cost in steps]
    peaks.append(max(cost.driver.peak_bytes for cost in costs if cost.driver))
    print(f"| {workers} |", " | ".join(f"{peak / 1e6:,.0f}" for peak in peaks), "| MB", flush=True)
