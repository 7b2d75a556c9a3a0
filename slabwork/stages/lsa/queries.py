"""The stages that treat a query as the documents were treated."""

from collections.abc import Sequence
from typing import Any

from slabwork.dsl import Converter, Filter, Shape, Stage
from slabwork.dsl.order import shape_after
from slabwork.dsl.running import Report, Step, run_steps
from slabwork.dsl.signature import fits
from slabwork.errors import ModelError, PipelineError
from slabwork.slabs import Batch, Layers
from slabwork.stages.text import Term


def text_stages(stages: Sequence[Stage]) -> tuple[Stage, ...]:
    """The part of a chain that starts from text, as a query does."""
    stages = [stage for stage in stages if not isinstance(stage, Filter)]  # They judge documents, not queries.
    for number, stage in reversed(list(enumerate(stages))):
        if isinstance(stage, Converter) and not fits(str, stage.signature().needs.content):
            return tuple(stages[number + 1 :])
    return tuple(stages)


def makes_terms(stages: Sequence[Stage]) -> bool:
    """Whether the stages get from bare text to terms. They do not where the documents came already annotated."""
    shape = Shape(str)
    try:
        for stage in stages:
            shape = shape_after(shape, (), stage)
    except PipelineError:
        return False
    return not shape.lacks(Shape(str, (Term,)))


def query_terms(stages: Sequence[Stage], queries: Sequence[str]) -> Layers[Term]:
    if not makes_terms(stages):
        raise ModelError(
            "The model does not know how its terms were made from text, so it cannot read a query. "
            "Give that pipeline as `stages=` to LsaModel.of or LsaModel.load."
        )
    batch: Batch[Any] = Batch.of_contents(queries, ["the query"] * len(queries))
    batch, _ = run_steps([Step(stage) for stage in stages], batch, range(len(queries)), Report())
    return batch[Term]
