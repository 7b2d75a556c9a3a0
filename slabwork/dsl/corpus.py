"""A lazy collection of slabs, spread over a backend's workers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from operator import itemgetter
from typing import Any, Generic, TypeVar

from slabwork import progress
from slabwork.dsl.backend import Backend, Held
from slabwork.dsl.local import Local
from slabwork.dsl.order import check_objections
from slabwork.dsl.recipe import Placed as Placed
from slabwork.dsl.recipe import Recipe, Store
from slabwork.dsl.running import Report, Step
from slabwork.dsl.signature import Shape
from slabwork.dsl.source import IN_RUNS, Dealing, Head, InMemory, Parcel, Source
from slabwork.dsl.stage import Out, Out_co, Stage
from slabwork.errors import Failure
from slabwork.slabs import Batch, Slab, SlabOf

R = TypeVar("R")


class Corpus(Generic[Out_co]):
    """Iterating it gives its slabs in input order, and computes them anew each time.

    As the content of a slab, it takes corpus-wide layers.
    """

    def __init__(
        self, source: Source, backend: Backend | None = None, recipe: Recipe | None = None, dealing: Dealing = IN_RUNS
    ) -> None:
        self.backend: Backend = backend or Local()
        self._source = source
        self._recipe = recipe or Recipe(source.loader)
        self._dealing = dealing
        self._report = Report()

    @staticmethod
    def of(slabs: Iterable[Out], *, backend: Backend | None = None) -> "Slab[Corpus[Out]]":
        """Wraps slabs that are in memory, ready for `each(...)` and corpus-wide stages."""
        return SlabOf(Corpus[Out](InMemory(slabs), backend))

    @property
    def source(self) -> Source:
        """What lists the documents."""
        return self._source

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
        return self._with(replace(recipe, steps=(*recipe.steps, *steps), needs=needs_first))

    def before(self, stage_number: int) -> "Corpus[Any]":
        """The corpus as it enters one of its stages."""
        return self._with(Recipe(self._recipe.loader, self._recipe.steps[:stage_number]))

    def head(self, count: int) -> "Corpus[Out_co]":
        """The first documents of the input."""
        return Corpus(Head(self._source, count), self.backend, self._recipe)

    def listed(self) -> int:
        """How many documents the input has, with those that a pass would leave out. It reads none of them."""
        return sum(1 for _ in self._source.entries())

    def dealt(self, dealing: Dealing) -> "Corpus[Out_co]":
        return Corpus(self._source, self.backend, self._recipe, dealing)

    def kept_in(self, store: Store) -> "Corpus[Out_co]":
        return self._with(replace(self._recipe, store=store))

    def _with(self, recipe: Recipe) -> "Corpus[Any]":
        return Corpus(self._source, self.backend, recipe, self._dealing)

    def __iter__(self) -> Iterator[Out_co]:
        for batch in self.batches():
            yield from batch

    def batches(self) -> Iterator[Batch[Out_co]]:
        """The slabs as columns, a batch at a time."""
        recipe, parcels, total = self.begin_pass(streamed=True)
        finished = self.backend.stream(recipe.finish, parcels, on_demand=self._dealing.on_demand)
        while together := list(islice(finished, self.backend.workers if self._dealing.interleaved else 1)):
            for _, report in together:
                total.update(report)
            placed = [each for pieces, _ in together for each in pieces]
            if self._dealing.interleaved and len(placed) > 1:
                slabs = {place: slab for batch, places in placed for place, slab in zip(places, batch, strict=True)}
                yield Batch.of(slabs[place] for place in sorted(slabs))
            else:
                yield from (batch for batch, _ in placed)

    def fold(self, function: Callable[[Iterator[Placed[Out_co]]], R]) -> Held[R]:
        """One pass, in which each worker calls `function` on its share of the batches and keeps the result."""
        recipe, parcels, total = self.begin_pass(streamed=False)
        held = self.backend.consume(partial(recipe.fold, function), parcels, on_demand=self._dealing.on_demand)
        for report in self.backend.collect(itemgetter(1), held):
            total.update(report)
        return self.backend.map(itemgetter(0), held)

    def begin_pass(self, *, streamed: bool) -> tuple[Recipe, Iterable[Parcel], Report]:
        """What the workers do, what they do it to, and where the documents that they leave out are to be noted."""
        self._report = Report()
        parcels = self._dealing.cut(self._source, self.backend, streamed)
        # Parcels that are already on the workers do not come as an iterator, and must not be drawn through here.
        return self._recipe.opened(), _counted(parcels) if isinstance(parcels, Iterator) else parcels, self._report

    def __repr__(self) -> str:
        return f"Corpus({' >> '.join(stage.stage_name for stage in self.stages)})"


def _counted(parcels: Iterator[Parcel]) -> Iterator[Parcel]:
    dealt = 0
    for parcel in parcels:
        yield parcel
        progress.report("Reading documents", dealt := dealt + len(parcel.entries))
