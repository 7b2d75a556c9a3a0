"""A lazy collection of slabs, spread over a backend's workers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from typing import Any, Generic, TypeVar

from slabwork import progress
from slabwork.dsl.backend import Backend, Held
from slabwork.dsl.local import Local
from slabwork.dsl.order import check_objections
from slabwork.dsl.running import Report, Step, check_input, run_steps
from slabwork.dsl.signature import Shape
from slabwork.dsl.source import InMemory, Loader, Parcel, Source, parcels
from slabwork.dsl.stage import Out, Out_co, Stage
from slabwork.errors import Failure
from slabwork.slabs import Batch, Slab, SlabOf

R = TypeVar("R")
Placed = tuple[Batch[Out], Sequence[int]]
"""A batch, and where each of its documents stands in the input."""


@dataclass(frozen=True)
class _Recipe:
    """All that a worker needs to turn a parcel into a finished batch."""

    loader: Loader
    steps: tuple[Step, ...] = ()
    needs: Shape | None = None

    def prepare(self, parcel: Parcel, report: Report) -> Placed[Any]:
        batch, errors = self.loader(parcel.entries)
        places = parcel.places
        skip_errors = bool(self.steps) and self.steps[0].skip_errors
        for number, error in errors.items():
            report.record(places[number], parcel.entries[number].id, "read", error, skip_errors=skip_errors)
        if errors:
            places = [place for number, place in enumerate(places) if number not in errors]
        if self.needs and len(batch):
            check_input(self.needs, batch, self.steps[0].stage.stage_name)
        return run_steps(self.steps, batch, places, report)

    def finish(self, parcel: Parcel) -> tuple[Batch[Any], Report]:
        report = Report()
        return self.prepare(parcel, report)[0], report

    def fold(self, function: Callable[[Iterator[Placed[Any]]], R], share: Iterator[Parcel]) -> tuple[R, Report]:
        report = Report()
        prepared = (self.prepare(parcel, report) for parcel in share)
        return function(placed for placed in prepared if len(placed[0])), report


class Corpus(Generic[Out_co]):
    """Iterating it gives its slabs in input order, and computes them anew each time.

    As the content of a slab, it takes corpus-wide layers.
    """

    def __init__(self, source: Source, backend: Backend | None = None, recipe: _Recipe | None = None) -> None:
        self.backend: Backend = backend or Local()
        self._source = source
        self._recipe = recipe or _Recipe(source.loader)
        self._report = Report()

    @staticmethod
    def of(slabs: Iterable[Out], *, backend: Backend | None = None) -> "Slab[Corpus[Out]]":
        """Wraps slabs that are in memory, ready for `each(...)` and corpus-wide stages."""
        return SlabOf(Corpus[Out](InMemory(slabs), backend))

    @property
    def stages(self) -> tuple[Stage, ...]:
        """The chain that makes each document."""
        return tuple(step.stage for step in self._recipe.steps)

    @property
    def failures(self) -> list[Failure]:
        """The documents that failed in the latest pass, under `each(..., on_error="skip")`."""
        return [failure for _, failure in sorted(self._report.failed.items())]

    @property
    def skipped(self) -> list[Failure]:
        """The files that the latest pass left out because their kind holds no text."""
        return [failure for _, failure in sorted(self._report.skipped.items())]

    def then(self, steps: Sequence[Step], needs: Shape) -> "Corpus[Any]":
        check_objections(self.stages, [step.stage for step in steps])
        recipe = self._recipe
        needs_first = recipe.needs if recipe.steps or not steps else needs
        return Corpus(self._source, self.backend, _Recipe(recipe.loader, (*recipe.steps, *steps), needs_first))

    def before(self, stage_number: int) -> "Corpus[Any]":
        """The corpus as it enters one of its stages."""
        return Corpus(self._source, self.backend, _Recipe(self._recipe.loader, self._recipe.steps[:stage_number]))

    def __iter__(self) -> Iterator[Out_co]:
        for batch in self.batches():
            yield from batch

    def batches(self) -> Iterator[Batch[Out_co]]:
        """The slabs as columns, a batch at a time."""
        total = self._report = Report()
        for batch, report in self.backend.stream(self._recipe.finish, self._parcels()):
            total.update(report)
            if len(batch):
                yield batch

    def fold(self, function: Callable[[Iterator[Placed[Out_co]]], R]) -> Held[R]:
        """One pass, in which each worker calls `function` on its share of the batches and keeps the result."""
        held = self.backend.consume(partial(self._recipe.fold, function), self._parcels())
        self._report = Report()
        for report in self.backend.collect(itemgetter(1), held):
            self._report.update(report)
        return self.backend.map(itemgetter(0), held)

    def _parcels(self) -> Iterator[Parcel]:
        dealt = 0
        for parcel in parcels(self._source, self.backend.workers):
            yield parcel
            progress.report("Reading documents", dealt := dealt + len(parcel.entries))

    def __repr__(self) -> str:
        return f"Corpus({' >> '.join(stage.stage_name for stage in self.stages)})"
