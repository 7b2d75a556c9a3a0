"""The errors that Slabwork raises on purpose. Each message names the cause, and all survive pickling."""

from dataclasses import dataclass


class SlabworkError(Exception):
    """The base of them all."""


class SlabError(SlabworkError, ValueError):
    """A slab was asked for a layer that it lacks, or given annotations that it cannot hold."""


class PipelineError(SlabworkError, TypeError):
    """Stages are in an order that cannot work, or a stage broke its signature."""


class InputError(SlabworkError, ValueError):
    """The documents cannot be read, or leave nothing to work on."""


class NoTextError(InputError):
    """A file is of a kind that holds no text. A corpus skips and counts it."""


class FilteredOutError(SlabworkError):
    """A filter turned a document down. A corpus leaves it out; a pipeline that is called on it alone raises."""


class ModelError(SlabworkError):
    """A model cannot be built, saved or opened."""


@dataclass(frozen=True)
class Failure:
    """One document that one stage could not handle."""

    document: str
    stage: str
    reason: str

    def __str__(self) -> str:
        return f"{self.stage} failed on {self.document or 'a document without an id'}: {self.reason}"


class StageError(SlabworkError):
    """A stage raised on a document. The original error is the `__cause__`."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure)
        self.failure = failure
