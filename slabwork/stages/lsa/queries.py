"""The stages that treat a query as the documents were treated."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from slabwork.dsl import Converter, Filter, Shape, Stage
from slabwork.dsl.order import shape_after
from slabwork.dsl.running import Report, Step, run_steps
from slabwork.dsl.signature import fits
from slabwork.errors import ModelError, PipelineError
from slabwork.slabs import Batch, Table
from slabwork.stages.text import Term
from slabwork.stages.text.refine import fused


def split_chain(stages: Sequence[Stage]) -> tuple[tuple[Stage, ...], tuple[Stage, ...]]:
    """The part of a chain that gets to text, and the part that starts from text, as a query does."""
    stages = [stage for stage in stages if not isinstance(stage, Filter)]  # They judge documents, not queries.
    for number, stage in reversed(list(enumerate(stages))):
        if isinstance(stage, Converter) and not fits(str, stage.signature().needs.content):
            return tuple(stages[: number + 1]), tuple(stages[number + 1 :])
    return (), tuple(stages)


def makes_terms(stages: Sequence[Stage]) -> bool:
    """Whether the stages get from bare text to terms. They do not where the documents came already annotated."""
    shape = Shape(str)
    try:
        for stage in stages:
            shape = shape_after(shape, (), stage)
    except PipelineError:
        return False
    return not shape.lacks(Shape(str, (Term,)))


def check_known(stages: Sequence[Stage]) -> None:
    if not stages:
        raise ModelError(
            "The model does not know how its terms were made from text, so it cannot read any. "
            "Give that pipeline as `stages=` to LsaModel.of or LsaModel.load."
        )


def query_terms(stages: Sequence[Stage], queries: Sequence[str]) -> list[list[str]]:
    check_known(stages)
    if not queries:
        return []
    table = _terms(stages, queries)
    terms = table.strings("text").tolist()
    return [terms[first:last] for first, last in pairwise(table.bounds.tolist())]


def spanned_terms(stages: Sequence[Stage], texts: Sequence[str]) -> list[list[tuple[int, int, str]]]:
    """The terms of texts that have been through any converters, each with its begin and end."""
    if not texts:
        return []
    table = _terms(stages[converting(stages) :], texts)
    terms = list(zip(table.begins.tolist(), table.ends.tolist(), table.strings("text").tolist(), strict=True))
    return [terms[first:last] for first, last in pairwise(table.bounds.tolist())]


def converting(stages: Sequence[Stage]) -> int:
    """How many of the stages run before the content is final."""
    return max((number for number, stage in enumerate(stages, 1) if isinstance(stage, Converter)), default=0)


def _terms(stages: Sequence[Stage], texts: Sequence[str]) -> Table:
    batch: Batch[Any] = Batch.of_contents(texts, ["the query"] * len(texts))
    batch, _ = run_steps([Step(stage) for stage in fused(stages)], batch, range(len(texts)), Report())
    return batch[Term].table
