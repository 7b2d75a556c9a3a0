"""Where pipelines run."""

from slabwork.dsl import Backend, Held, Local

__all__ = ["Backend", "Held", "Local"]
