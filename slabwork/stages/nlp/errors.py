"""The error for a model that cannot run at all."""

from slabwork.errors import ModelError, PipelineError


class UnavailableModelError(ModelError, PipelineError):
    """A model or its program is missing, or cannot do the job. No document is to blame, so it ends the run."""
