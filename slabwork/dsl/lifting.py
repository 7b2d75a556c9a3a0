"""Lifts stages over documents to a stage over their corpus."""

from functools import reduce
from operator import or_
from typing import Any, Literal, TypeAlias, TypeVar, overload

from slabwork.dsl.chain import Conversion, Pipeline, stages_of
from slabwork.dsl.corpus import Corpus
from slabwork.dsl.order import shape_after
from slabwork.dsl.running import Step
from slabwork.dsl.signature import Shape, Signature
from slabwork.dsl.stage import Annotator, Converter, In, Out, Stage
from slabwork.slabs import Has, Raw, Slab, SlabOf

C = TypeVar("C")
H = TypeVar("H")
H2 = TypeVar("H2")
OnError: TypeAlias = Literal["raise", "skip"]


class _Each(Converter[Any, Any]):
    def __init__(self, stage: Stage, on_error: OnError) -> None:
        if on_error not in ("raise", "skip"):
            raise ValueError(f"on_error must be 'raise' or 'skip', not {on_error!r}.")
        self._needs = stage.signature().needs if isinstance(stage, Stage) else Shape(Any)
        self._gives = shape_after(self._needs, (), stage)
        self.lifted = stages_of(stage)
        self._steps = [Step(inner, on_error == "skip") for inner in self.lifted]

    @property
    def stage_name(self) -> str:
        return f"each({' >> '.join(step.stage.stage_name for step in self._steps)})"

    def signature(self) -> Signature:
        return Signature(_corpus_of(self._needs), _corpus_of(self._gives))

    def convert(self, slab: Any) -> Any:
        return SlabOf(slab.content.then(self._steps, self._needs))


def _corpus_of(documents: Shape) -> Shape:
    corpus, slab, has = Corpus, SlabOf, Has
    evidence = reduce(or_, [has[kind] for kind in (Raw, *documents.layers)])
    return Shape(corpus[slab[documents.content, evidence]])


@overload
def each(
    stage: Pipeline[In, C, H] | Conversion[In, C, H], *, on_error: OnError = ...
) -> Conversion[Slab[Corpus[In]], Corpus[SlabOf[C, H]], Has[Raw]]: ...
@overload
def each(
    stage: Annotator[SlabOf[C, H], SlabOf[Any, H2]], *, on_error: OnError = ...
) -> Conversion[Slab[Corpus[SlabOf[C, H]]], Corpus[SlabOf[C, H | H2]], Has[Raw]]: ...
@overload
def each(
    stage: Converter[In, Out], *, on_error: OnError = ...
) -> Conversion[Slab[Corpus[In]], Corpus[Out], Has[Raw]]: ...
def each(stage: Any, *, on_error: OnError = "raise") -> Any:
    """A chain that runs `stage` on every document of a corpus, lazily.

    With `on_error="skip"`, a document that fails is left out and listed in the corpus's `failures`.
    """
    lifted = _Each(stage, on_error)
    return Conversion([lifted], lifted.signature())
