"""Chains of stages, joined by `>>`."""

from collections.abc import Sequence
from typing import Any, Generic, TypeVar, overload

from slabwork.dsl.corpus import Corpus
from slabwork.dsl.diagram import diagram
from slabwork.dsl.order import check_objections, shape_after
from slabwork.dsl.running import Report, Step, check_input, run_alone, run_steps
from slabwork.dsl.signature import Shape, Signature
from slabwork.dsl.stage import Annotator, Converter, In_contra, Stage
from slabwork.errors import FilteredOutError, PipelineError, StageError
from slabwork.slabs import Batch, SlabOf

C = TypeVar("C")
H = TypeVar("H")
C_co = TypeVar("C_co", covariant=True)
H_contra = TypeVar("H_contra", contravariant=True)


class Chain(Stage):
    """The workings of `Pipeline` and `Conversion`, which differ only in their types."""

    def __init__(self, stages: Sequence[Stage], signature: Signature) -> None:
        self.stages = tuple(stages)
        """The stages in order, with nested chains laid flat."""
        self._signature = signature

    @property
    def stage_name(self) -> str:
        return f"({self!r})"

    def signature(self) -> Signature:
        return self._signature

    def __repr__(self) -> str:
        return " >> ".join(stage.stage_name for stage in self.stages) or f"pipeline({self._signature.needs})"

    def __str__(self) -> str:
        return diagram(self.stages, self._signature)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))  # In a notebook.

    def _then(self, stage: Stage) -> Any:
        needs, so_far = self._signature
        signature = Signature(needs, shape_after(so_far, self.stages, stage))
        check_objections(self.stages, stages_of(stage))
        converts = isinstance(self, Converter) or isinstance(stage, Converter)
        return (Conversion if converts else Pipeline)(self.stages + stages_of(stage), signature)

    def _run(self, slab: SlabOf[Any, Any]) -> Any:
        if not isinstance(slab, SlabOf):
            raise PipelineError(f"A pipeline takes a slab, not {type(slab).__name__}. Wrap the content: Slab(...).")
        batch = Batch.of([slab])
        check_input(self._signature.needs, batch, self.stage_name)
        if isinstance(slab.content, Corpus):  # An error here is about no one document, and is left as it is.
            for stage in self.stages:
                slab = run_alone(stage, slab)
            return slab
        report = Report()
        batch, _ = run_steps([Step(stage) for stage in self.stages], batch, [0], report)
        if report.skipped:
            raise StageError(report.skipped[0])
        if not len(batch):
            raise FilteredOutError(f"A filter in {self.stage_name} turned down {slab.id or 'the document'}.")
        return batch.slab(0)


def stages_of(stage: Stage) -> tuple[Stage, ...]:
    if isinstance(stage, Chain):
        return stage.stages
    stage.resource_key()  # Settled now, so that every copy that goes to a worker has the same one.
    return (stage,)


class Pipeline(Chain, Annotator[In_contra, SlabOf[C_co, H_contra]], Generic[In_contra, C_co, H_contra]):
    """A chain of annotators, which is itself an annotator."""

    @overload
    def __rshift__(
        self, stage: Annotator[SlabOf[C_co, H_contra], SlabOf[Any, H]]
    ) -> "Pipeline[In_contra, C_co, H_contra | H]": ...
    @overload
    def __rshift__(self, stage: Converter[SlabOf[C_co, H_contra], SlabOf[C, H]]) -> "Conversion[In_contra, C, H]": ...
    def __rshift__(self, stage: Any) -> Any:
        return self._then(stage)

    def __call__(self, slab: In_contra) -> SlabOf[C_co, H_contra]:
        return self.annotate(slab)

    def annotate(self, slab: In_contra) -> SlabOf[C_co, H_contra]:
        result: SlabOf[C_co, H_contra] = self._run(slab)
        return result


class Conversion(Chain, Converter[In_contra, SlabOf[C_co, H_contra]], Generic[In_contra, C_co, H_contra]):
    """A chain that holds a converter. Nested, it drops the outer layers, so it is a converter."""

    @overload
    def __rshift__(
        self, stage: Annotator[SlabOf[C_co, H_contra], SlabOf[Any, H]]
    ) -> "Conversion[In_contra, C_co, H_contra | H]": ...
    @overload
    def __rshift__(self, stage: Converter[SlabOf[C_co, H_contra], SlabOf[C, H]]) -> "Conversion[In_contra, C, H]": ...
    def __rshift__(self, stage: Any) -> Any:
        return self._then(stage)

    def __call__(self, slab: In_contra) -> SlabOf[C_co, H_contra]:
        return self.convert(slab)

    def convert(self, slab: In_contra) -> SlabOf[C_co, H_contra]:
        result: SlabOf[C_co, H_contra] = self._run(slab)
        return result


def pipeline(start: type[SlabOf[C, H]]) -> Pipeline[SlabOf[C, H], C, H]:
    """An empty chain that takes slabs of the type `start`."""
    shape = Shape.of(start)
    return Pipeline((), Signature(shape, shape))
