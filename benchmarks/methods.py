"""Each method of the communicating steps on 2, 8 and 32 simulated ranks. It needs no quiet machine.

python benchmarks/methods.py FOLDER

A cell is the critical path in seconds, and the MB on it (see simulated.py). For real workers, run `slabwork scale`.
"""

import argparse
import gc
from pathlib import Path
from typing import Any

from simulated import Simulated

from slabwork import kernels, scaling
from slabwork.stages.ingest import read
from slabwork.stages.lsa import BuildDictionary, CountTerms, LogEntropy

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--workers", default="2,8,32")
arguments = parser.parse_args()

kernels.patience_seconds = 0
gc.disable()  # A collection would be charged to whichever rank it fell on.
terms: Any = scaling.workload("terms")
chain = terms >> BuildDictionary() >> CountTerms() >> LogEntropy()
counts = list(map(int, arguments.workers.split(",")))
scaling.trial(chain, read(Path(__file__).parent.parent / "examples" / "notes", backend=Simulated(2)))  # Loads kernels.
cells: dict[str, list[str]] = {}
for workers in counts:
    backend = Simulated(workers)
    for cost in scaling.trial(chain, read(arguments.folder, backend=backend)):
        if cost.driver and cost.stage not in (scaling.PASS, scaling.TOTAL):
            path, name = backend.path_of(cost.driver), f"{cost.stage} | `{cost.method}`"
            cells.setdefault(name, []).append(f"{path.seconds:.3f} s, {path.bytes / 1e6:.1f} MB")
    gc.collect()
print("| Stage | Method |", " | ".join(f"{count} ranks" for count in counts), "|\n|" + "---|" * (len(counts) + 2))
for name, row in cells.items():
    print(f"| {name} |", " | ".join(row), "|")
