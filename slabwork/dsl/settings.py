"""Stages whose settings are checked when they are made, and can be written as JSON."""

from collections.abc import Hashable, Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict

from slabwork.dsl.stage import Stage, defined


class Settings(BaseModel, frozen=True):
    """Mix in first: `class Tag(Settings, Annotator[In, Out], frozen=True)`."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    def resource_key(self) -> Hashable:
        """Equal stages share a resource."""
        try:
            hash(self)
        except TypeError:
            return type(self), repr(self)
        return self


def to_json(stage: Stage) -> dict[str, Any]:
    """A built-in stage's name and settings. Of a user's stage only the name is written."""
    if isinstance(stage, Settings) and _is_built_in(type(stage)):
        return {"stage": stage.stage_name, "settings": stage.model_dump(mode="json")}
    return {"stage": stage.stage_name}


def from_json(record: Mapping[str, Any]) -> Stage | None:
    """The built-in stage that a record describes, among those that are imported. It never imports one."""
    for cls in list(defined):
        if isinstance(cls, type) and issubclass(cls, Settings) and _is_built_in(cls):  # noqa: SIM102
            if cls.__name__ == record["stage"] and "settings" in record:
                return cls.model_validate(record["settings"])
    return None


def _is_built_in(cls: type) -> bool:
    return cls.__module__.startswith("slabwork.stages.")
