"""All that a worker needs to turn a parcel into finished batches."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any, Protocol, TypeVar

from slabwork.dsl.running import Report, Step, check_input, run_steps
from slabwork.dsl.signature import Shape
from slabwork.dsl.source import Loader, Parcel
from slabwork.dsl.stage import Out
from slabwork.dsl.worker import worker
from slabwork.slabs import Batch

R = TypeVar("R")
Placed = tuple[Batch[Out], Sequence[int]]
"""A batch, and where each of its documents stands in the input."""


class Store(Protocol):
    """Keeps finished work from one run to the next."""

    def opened(self, steps: Sequence[Step]) -> "Store":
        """Runs on the driver, before a pass."""
        ...

    def work(self, recipe: "Recipe", parcel: Parcel, report: Report) -> Iterator[Placed[Any]]:
        """Runs on a worker. Gives the parcel in pieces, each found or else made and kept."""
        ...


@dataclass(frozen=True)
class Recipe:
    loader: Loader
    steps: tuple[Step, ...] = ()
    needs: Shape | None = None
    store: Store | None = None

    def opened(self) -> "Recipe":
        return replace(self, store=self.store.opened(self.steps)) if self.store else self

    def finish(self, parcel: Parcel) -> tuple[list[Placed[Any]], Report]:
        report = Report()
        return list(self._pieces(parcel, report)), report

    def fold(self, function: Callable[[Iterator[Placed[Any]]], R], share: Iterator[Parcel]) -> tuple[R, Report]:
        report = Report()
        return function(placed for parcel in share for placed in self._pieces(parcel, report)), report

    def load(self, parcel: Parcel, report: Report) -> Placed[Any]:
        with _timed("read"):
            batch, errors = self.loader(parcel.entries)
        places = parcel.places
        skip_errors = bool(self.steps) and self.steps[0].skip_errors
        for number, error in errors.items():
            report.record(places[number], parcel.entries[number].id, "read", error, skip_errors=skip_errors)
        if errors:
            places = [place for number, place in enumerate(places) if number not in errors]
        if self.needs and len(batch):
            check_input(self.needs, batch, self.steps[0].stage.stage_name)
        return batch, places

    def run(self, placed: Placed[Any], report: Report) -> Placed[Any]:
        for step in self.steps:
            with _timed(step.stage.stage_name):
                placed = run_steps([step], *placed, report)
        return placed

    def _pieces(self, parcel: Parcel, report: Report) -> Iterator[Placed[Any]]:
        if not parcel.entries:
            return iter(())
        pieces = self.store.work(self, parcel, report) if self.store else [self.run(self.load(parcel, report), report)]
        return (placed for placed in pieces if len(placed[0]))


@contextmanager
def _timed(name: str) -> Iterator[None]:
    started = perf_counter()
    yield
    worker.stage_seconds[name] += perf_counter() - started
