"""A study as a picture: a row for each series, and a panel for the whole and for each stage that has methods."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from slabwork.errors import InputError
from slabwork.extras import require
from slabwork.formats.output import whole_file
from slabwork.scaling.study import Result
from slabwork.scaling.trial import TOTAL

_SUFFIXES = (".png", ".svg", ".pdf")


def check_plot(path: Path) -> None:
    """So that a long study does not end in a picture that cannot be drawn."""
    require("plot", InputError)
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"The name of a plot must end in one of {', '.join(_SUFFIXES)}, and {path} does not.")


def plot(results: Sequence[Result], path: str | Path) -> None:
    check_plot(path := Path(path))
    from matplotlib.figure import Figure

    series = list(dict.fromkeys((result.mode, result.size) for result in results))
    compared = list(dict.fromkeys(result.stage for result in results if not result.chosen))
    figure = Figure((4.2 * (2 + len(compared)), 3.4 * len(series)), layout="constrained")
    for (mode, size), row in zip(series, figure.subplots(len(series), 2 + len(compared), squeeze=False), strict=True):
        own = [result for result in results if (result.mode, result.size) == (mode, size)]
        steps = [result for result in own if result.chosen and result.peak_bytes]
        _times(row[0], f"{mode.capitalize()} scaling, {size:,} documents", steps, "stage")
        for axes, stage in zip(row[1:], compared, strict=False):
            _times(axes, stage, [result for result in own if result.stage == stage], "method")
        totals = [result for result in own if result.stage == TOTAL]
        workers = [total.workers for total in totals]
        row[-1].plot(workers, [max(total.peak_bytes) / 1e6 for total in totals], "o-", label="peak memory")
        row[-1].plot(workers, [max(total.bytes_sent) / 1e6 for total in totals], "o-", label="sent")
        row[-1].set_ylim(bottom=0)
        _label(row[-1], "The largest worker", "MB", totals)
    with whole_file(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=110)


def _times(axes: Any, title: str, results: Sequence[Result], by: str) -> None:
    for name in dict.fromkeys(getattr(result, by) for result in results):
        line = [result for result in results if getattr(result, by) == name]
        workers, seconds, errors = zip(*[(r.workers, r.seconds, r.standard_error or 0) for r in line], strict=True)
        axes.errorbar(workers, seconds, errors, marker="o", capsize=3, label=name)
    axes.set_yscale("log")
    _label(axes, title, "seconds", results)


def _label(axes: Any, title: str, unit: str, results: Sequence[Result]) -> None:
    workers = sorted({result.workers for result in results})
    axes.set_xscale("log", base=2)
    axes.set_xticks(workers, list(map(str, workers)))
    if crowded := [result for result in results if result.workers > result.cores]:
        axes.axvspan(crowded[0].cores, workers[-1], color="0.92", zorder=0, label="more workers than cores")
    axes.set(title=title, xlabel="workers", ylabel=unit)
    axes.legend(fontsize="x-small")
