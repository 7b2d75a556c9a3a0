"""Takes a batch through stages, holds each stage to its signature, and pins each error on its document."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from slabwork.dsl.signature import Shape, absent
from slabwork.dsl.stage import Annotator, Converter, PartialBatchError, Stage, attempt_each, overrides
from slabwork.dsl.worker import worker
from slabwork.errors import Failure, FilteredOutError, NoTextError, PipelineError, SlabworkError, StageError
from slabwork.slabs import Batch, SlabOf
from slabwork.slabs.slab import assemble


class Step(NamedTuple):
    stage: Stage
    skip_errors: bool = False


@dataclass
class Report:
    """The documents that a pass over a corpus left out, by their place in the input."""

    failed: dict[int, Failure] = field(default_factory=dict)
    skipped: dict[int, Failure] = field(default_factory=dict)

    def record(self, place: int, document: str, stage: str, error: Exception, *, skip_errors: bool) -> None:
        """Notes an error, or raises it where errors are not to be skipped."""
        reason = str(error) if isinstance(error, SlabworkError) else f"{type(error).__name__}: {error}"
        failure = Failure(document, stage, reason)
        if isinstance(error, FilteredOutError):
            return
        if isinstance(error, NoTextError):
            self.skipped[place] = failure
        elif skip_errors:
            self.failed[place] = failure
        else:
            raise StageError(failure) from error

    def update(self, other: "Report") -> None:
        self.failed |= other.failed
        self.skipped |= other.skipped


def run_steps(
    steps: Sequence[Step], batch: Batch[Any], places: Sequence[int], report: Report
) -> tuple[Batch[Any], Sequence[int]]:
    """The documents that come through every step, and their places in the input."""
    for stage, skip_errors in steps:
        if not len(batch):
            break
        worker.check_cancelled()
        result, errors = _attempt(stage, batch, stop_early=not skip_errors)
        for number, error in errors.items():
            name = batch.ids[number] or f"document {places[number]}"
            report.record(places[number], name, stage.stage_name, error, skip_errors=skip_errors)
        batch = result
        if errors:
            places = [place for number, place in enumerate(places) if number not in errors]
    return batch, places


def run_alone(stage: Stage, slab: SlabOf[Any, Any]) -> SlabOf[Any, Any]:
    """One stage on one slab, with its errors as they are."""
    if isinstance(stage, Annotator):
        result = stage.annotate(slab)
    else:
        assert isinstance(stage, Converter)
        result = stage.convert(slab)
    if not isinstance(result, SlabOf):
        raise PipelineError(f"{stage.stage_name} must return a slab, but returned {type(result).__name__}.")
    _check_promises(stage, [slab.content], [result.content], slab.kinds, result.kinds)
    return result if result.id or not slab.id else assemble(result.content, slab.id, result._tables, result._edits)


def check_input(shape: Shape, batch: Batch[Any], name: str) -> None:
    """Untyped callers get here with slabs that no checker has seen."""
    contents = {type(content): content for content in batch.contents()}.values()
    if wrong := [type(content).__name__ for content in contents if not shape.holds(content)]:
        raise PipelineError(f"{name} needs {shape}, but was given {wrong[0]} content.")
    if missing := absent(shape.layers, batch.common_kinds):
        raise PipelineError(f"{name} needs {shape}, but was given a slab without {missing[0].__name__}.")


def _attempt(stage: Stage, batch: Batch[Any], *, stop_early: bool) -> tuple[Batch[Any], Mapping[int, Exception]]:
    base, method = (Annotator, "annotate_batch") if isinstance(stage, Annotator) else (Converter, "convert_batch")
    if overrides(stage, base, method):
        try:
            result, errors = getattr(stage, method)(batch), {}
        except PartialBatchError as partial_batch:
            result, errors = partial_batch.finished, dict(partial_batch.errors)
        except PipelineError:
            raise
        except Exception as error:
            if len(batch) == 1:
                return Batch.of([]), {0: error}
            return _attempt_halves(stage, batch, stop_early=stop_early)
        if not isinstance(result, Batch) or len(result) + len(errors) != len(batch):
            raise PipelineError(f"{stage.stage_name}.{method} must return a batch with a slab for each that it got.")
        contents = batch.contents()
        if errors:
            contents = [content for number, content in enumerate(contents) if number not in errors]
        if len(result):
            _check_promises(stage, contents, result.contents(), batch.common_kinds, result.common_kinds)
        return result, errors
    slabs, errors = attempt_each(partial(run_alone, stage), batch, stop_early=stop_early)
    return Batch.of(slabs), errors


def _attempt_halves(stage: Stage, batch: Batch[Any], *, stop_early: bool) -> tuple[Batch[Any], dict[int, Exception]]:
    """Finds which documents a batch stage fails on."""
    slabs, middle = list(batch), len(batch) // 2
    first, errors = _attempt(stage, Batch.of(slabs[:middle]), stop_early=stop_early)
    second, later = _attempt(stage, Batch.of(slabs[middle:]), stop_early=stop_early)
    return Batch.of([*first, *second]), {**errors, **{middle + number: error for number, error in later.items()}}


def _check_promises(
    stage: Stage, before: Sequence[Any], after: Sequence[Any], had: Sequence[type], has: Sequence[type]
) -> None:
    name, gives = stage.stage_name, stage.signature().gives
    if isinstance(stage, Annotator):
        if before is not after and not all(map(_same, before, after)):
            raise PipelineError(f"{name} changed the content. Only a Converter may: spans would lose their meaning.")
        if lost := [kind.__name__ for kind in had if kind not in has]:
            raise PipelineError(f"{name} dropped the {lost[0]} layer. Return the slab that it got, with additions.")
    elif not gives.holds(after[0]):
        raise PipelineError(f"{name} promises {gives}, but gave {type(after[0]).__name__} content.")
    if missing := absent(gives.layers, has):
        raise PipelineError(f"{name} promises {missing[0].__name__}, but did not add it. Add it even when empty.")


def _same(before: Any, after: Any) -> bool:
    with suppress(ValueError):  # Arrays compare by element.
        return before is after or bool(before == after)
    return False
