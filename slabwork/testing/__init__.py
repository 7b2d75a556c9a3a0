"""Tools for those who write stages."""

from slabwork.testing.conformance import StageCheckError, check_stage
from slabwork.testing.scores import Score, score

__all__ = ["Score", "StageCheckError", "check_stage", "score"]
