"""The check behind `>>`, and the words for a wrong order."""

from collections.abc import Sequence

from slabwork.dsl.signature import Shape, absent, describe, fits
from slabwork.dsl.stage import Annotator, Converter, Stage, class_signature, defined
from slabwork.errors import PipelineError
from slabwork.slabs import Annotation


def shape_after(shape: Shape, earlier: Sequence[Stage], stage: Stage) -> Shape:
    """What a slab of this shape is once it has been through `stage`. Raises if it cannot go through."""
    if not isinstance(stage, Annotator | Converter):
        is_class = isinstance(stage, type) and issubclass(stage, Stage)
        fix = f"Write {getattr(stage, '__name__', '')}()." if is_class else "A function needs @annotator."
        raise PipelineError(f"{stage!r} is not a stage. {fix}")
    needs, gives = stage.signature()
    if problem := _mismatch(shape, needs, stage.stage_name):
        so_far = " >> ".join(other.stage_name for other in earlier) or f"pipeline({shape})"
        layers = ", ".join(kind.__name__ for kind in (shape.documents() or shape).adding(shape.layers).layers)
        raise PipelineError(f"{problem[0]}\n  So far: {so_far} (layers: {layers or 'none'})\n  {problem[1]}")
    return gives if isinstance(stage, Converter) else shape.adding(gives.layers)


def check_objections(earlier: Sequence[Stage], later: Sequence[Stage]) -> None:
    seen: list[Stage] = []
    for position, stage in enumerate([*earlier, *later]):
        if position >= len(earlier) and (objection := stage.objection(seen)):
            raise PipelineError(f"{objection}\n  So far: {' >> '.join(other.stage_name for other in seen)}")
        seen = [] if isinstance(stage, Converter) else [*seen, stage]


def _mismatch(shape: Shape, needs: Shape, name: str) -> tuple[str, str] | None:
    documents, wanted = shape.documents(), needs.documents()
    if documents and wanted and (inner := _mismatch(documents, wanted, name)):
        return inner[0], f"{inner[1].removesuffix('.')}, inside each(...)."
    if not fits(shape.content, needs.content):
        problem = f"{name} needs {describe(needs.content)} content, but gets {describe(shape.content)}."
        if documents and not wanted:
            return problem, f"To run it on every document, write each({name}(...))."
        if wanted and not documents:
            return problem, "It works on a whole corpus. Put the stages before it inside each(...)."
        converter = _suggest(needs, converting=shape)
        return problem, f"Put {converter or 'a converter'} before it."
    if missing := shape.lacks(needs):
        names = " and ".join(kind.__name__ for kind in missing)
        makers = dict.fromkeys(_maker(kind) for kind in missing)
        return f"{name} needs {names}, which no earlier stage adds.", f"Put {' and '.join(makers)} before it."
    return None


def _maker(kind: type[Annotation]) -> str:
    return _suggest(Shape(object, (kind,))) or f"a stage that adds {kind.__name__}"


def _suggest(wanted: Shape, converting: Shape | None = None) -> str | None:
    """The first stage that was defined which adds the wanted layers, or which converts to the wanted content."""
    for stage in list(defined):
        signature = class_signature(stage) if isinstance(stage, type) else stage.signature()
        name = f"{stage.__name__}()" if isinstance(stage, type) else stage.stage_name
        if signature is None or name.startswith("_"):
            continue
        needs, gives = signature
        if converting:
            exact = (needs.content, gives.content) == (converting.content, wanted.content)
            if exact and isinstance(stage, type) and issubclass(stage, Converter):
                return name
        elif not gives.lacks(wanted) and absent(wanted.layers, needs.layers):
            return name
    return None
