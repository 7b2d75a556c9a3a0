"""Times rivals turn about, so that each meets the machine in the same state."""

import os
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from time import perf_counter

SLABWORK = (sys.executable, "-m", "slabwork")
# Where they are set, these hold OpenBLAS to an older processor's kernels, on both sides.
_UNSET = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE")


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float = 0


def process(command: Sequence[str | Path], **variables: str) -> Cost:
    """The wall time and peak memory of a whole process."""
    environment = {name: value for name, value in os.environ.items() if name not in _UNSET} | variables
    started = perf_counter()
    child = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"This failed: {' '.join(map(str, command))}")
    return Cost(perf_counter() - started, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def call(function: Callable[[], object]) -> Cost:
    started = perf_counter()
    function()
    return Cost(perf_counter() - started)


def medians(rivals: Sequence[Callable[[], Cost]], rounds: int) -> list[Cost]:
    runs = zip(*([run() for run in rivals] for _ in range(rounds)), strict=True)
    return [Cost(median(cost.seconds for cost in own), median(cost.megabytes for cost in own)) for own in runs]


def race(title: str, rivals: Mapping[str, Callable[[], Cost]], rounds: int) -> dict[str, Cost]:
    """Prints each rival's medians as a Markdown table. The first rival is the baseline."""
    costs = dict(zip(rivals, medians(list(rivals.values()), rounds), strict=True))
    baseline = next(iter(costs.values()))
    print(f"\n| {title} | Seconds | Speed | Peak MB |\n|---|---|---|---|")
    for name, cost in costs.items():
        memory = f"{cost.megabytes:.0f}" if cost.megabytes else ""
        print(f"| {name} | {cost.seconds:.3g} | {baseline.seconds / cost.seconds:.1f}x | {memory} |", flush=True)
    return costs


def files_under(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())
