"""A projection, not a measurement: LSA of 46,000 documents and 4.4 million terms on 512 ranks.

python benchmarks/projection.py

It runs the real stages on simulated ranks (see simulated.py) at two smaller scales, with documents, terms and ranks
all cut by the same factor. Each cost is then extended by the power law through its two measurements. It needs no
quiet machine.
"""

import argparse
import gc
from dataclasses import astuple
from math import log

from generated import generated
from simulated import Path, Simulated
from threadpoolctl import threadpool_limits

from slabwork import kernels, scaling

DOCUMENTS, TERMS, RANKS = 46_000, 4_400_000, 512

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--words", type=int, default=1000, help="in each document")
parser.add_argument("--rank", type=int, default=200)
parser.add_argument("--shrink", type=int, nargs=2, default=[32, 8], help="the two factors, the larger first")
arguments = parser.parse_args()


def measured(shrink: int) -> dict[tuple[str, str, bool], Path]:
    gc.collect()
    backend = Simulated(RANKS // shrink)
    corpus = generated(DOCUMENTS // shrink, TERMS // shrink, words=arguments.words, backend=backend)
    with threadpool_limits(1, "blas"):
        costs = scaling.trial(scaling.workload("lsa", rank=arguments.rank), corpus)
    return {cost[:3]: backend.path_of(cost.driver) for cost in costs if cost.driver and cost.stage != scaling.TOTAL}


def extended(small: float, large: float) -> float:
    """A cost that fell with the scale is taken to stay as it is."""
    coarse, fine = arguments.shrink
    power = max(log(large / small) / log(coarse / fine), 0) if small and large else 1
    return float(large * fine**power)


kernels.patience_seconds = 0
gc.disable()  # A collection would be charged to whichever rank it fell on.
measured(RANKS // 8)  # Loads the kernels.
small, large = map(measured, arguments.shrink)
print(
    f"| Stage | Method | At 1/{arguments.shrink[1]} scale, s | Rank's work, s | Driver's work, s | MB | Projected, s |"
)
print("|---|---|---|---|---|---|---|")
total = 0.0
for key, path in large.items():
    stage, method, chosen = key
    full = Path(*map(extended, astuple(small[key]), astuple(path)))
    total += chosen * full.seconds
    figures = f"{full.rank_seconds:.2f} | {full.driver_seconds:.2f} | {full.bytes / 1e6:,.0f} | {full.seconds:,.1f}"
    print(f"| {stage} | {method if chosen else f'({method})'} | {path.seconds:.2f} | {figures} |")
print(f"| All, by the defaults | | | | | | {total:,.1f} |")
