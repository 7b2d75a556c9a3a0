"""One run of a chain over a corpus, measured stage by stage and method by method."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from time import perf_counter
from typing import Any, NamedTuple, TypeVar, get_args

from slabwork.backends import Backend, Partitioning, partitioned
from slabwork.backends.usage import Usage, usage_of
from slabwork.dsl import Converter, Corpus, Settings, Stage
from slabwork.dsl.chain import stages_of
from slabwork.dsl.running import run_alone
from slabwork.slabs import Slab, SlabOf
from slabwork.stages.lsa import BuildDictionary
from slabwork.stages.lsa.tally import tally

R = TypeVar("R")

PASS = "documents"
"""The pass over the text. Its stages are listed under it, as `documents/Tokenize`."""
TOTAL = "total"


class Cost(NamedTuple):
    stage: str
    method: str
    chosen: bool
    """Part of the chain as it was given, and so of the total. The other methods run afterwards, on the same input."""
    seconds: float
    driver: Usage | None
    workers: Sequence[Usage]


def trial(
    chain: Stage,
    documents: Slab[Corpus[Any]],
    *,
    partitionings: Sequence[Partitioning] = ("runs",),
    methods: bool = True,
) -> list[Cost]:
    """The first partitioning is the chosen one. With `methods`, each stage that has a `method` is run with all."""
    meter = _Meter(documents.content.backend, partitionings, methods)
    slab: Any = partitioned(documents, partitionings[0])
    stages = stages_of(chain)
    for stage in stages:
        if isinstance(stage, Converter) and stage.signature().gives.documents():
            slab = run_alone(stage, slab)  # `each` is lazy.
        elif isinstance(stage, BuildDictionary):
            slab = meter.stage(stage, partial(_dictionary, slab, meter.one_pass(slab, tally)))
        else:
            slab = meter.stage(stage, partial(run_alone, slab=slab))
    if not stages or (isinstance(stages[-1], Converter) and isinstance(slab.content, Corpus)):
        meter.one_pass(slab, _discard)
    return meter.finish()


def _dictionary(slab: SlabOf[Any, Any], tallies: Any, stage: BuildDictionary) -> Any:
    return stage.after_pass(slab, tallies)


def _discard(batches: Iterator[object]) -> None:
    deque(batches, maxlen=0)


class _Meter:
    def __init__(self, backend: Backend, partitionings: Sequence[Partitioning], methods: bool) -> None:
        self._backend, self._partitionings, self._methods = backend, partitionings, methods
        self._costs: list[Cost] = []
        self._later: list[tuple[str, str, Callable[[], object]]] = []

    def one_pass(self, slab: Any, function: Callable[[Any], object]) -> object:
        for by in self._partitionings[1:]:
            self._later.append((PASS, by, partial(partitioned(slab, by).content.fold, function)))
        held = self._measure(PASS, self._partitionings[0], True, partial(slab.content.fold, function))
        workers = self._costs[-1].workers
        for name in {name: None for usage in workers for name in usage.stage_seconds}:
            slowest = max(usage.stage_seconds.get(name, 0) for usage in workers)
            self._costs.append(Cost(f"{PASS}/{name}", "", True, slowest, None, ()))
        return held

    def stage(self, stage: Stage, run: Callable[[Any], R]) -> R:
        chosen = str(getattr(stage, "method", ""))
        if self._methods and isinstance(stage, Settings) and (field := type(stage).model_fields.get("method")):
            for method in get_args(field.annotation):
                if isinstance(method, str) and method != chosen:
                    other = stage.model_copy(update={"method": method})
                    self._later.append((stage.stage_name, method, partial(run, other)))
        repeats = sum(cost.stage.split(" #")[0] == stage.stage_name for cost in self._costs)
        return self._measure(stage.stage_name + f" #{repeats + 1}" * bool(repeats), chosen, True, partial(run, stage))

    def finish(self) -> list[Cost]:
        steps = [cost for cost in self._costs if cost.driver]
        driver = reduce(Usage.after, [cost.driver for cost in steps if cost.driver])
        workers = [reduce(Usage.after, own) for own in zip(*[cost.workers for cost in steps], strict=True)]
        self._costs.append(Cost(TOTAL, "", True, sum(cost.seconds for cost in steps), driver, workers))
        order = {cost.stage: number for number, cost in enumerate(self._costs)}
        for name, method, run in self._later:
            self._measure(name, method, False, run)
        return sorted(self._costs, key=lambda cost: order[cost.stage])

    def _measure(self, name: str, method: str, chosen: bool, run: Callable[[], R]) -> R:
        usage_of(self._backend)
        started = perf_counter()
        result = run()
        self._costs.append(Cost(name, method, chosen, perf_counter() - started, *usage_of(self._backend)))
        return result
