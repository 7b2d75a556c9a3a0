"""Finds what a user names on the command line as `module:name`."""

import os
import sys
from functools import reduce
from importlib import import_module
from inspect import signature
from pathlib import Path
from typing import Any

from slabwork.errors import PipelineError, SlabworkError


def own_pipeline(address: str) -> Any:
    """A stage or a chain. The name may also be that of a class or a function which makes one."""
    from slabwork.dsl import Stage

    module, _, name = address.rpartition(":")
    found = own_module(module)
    try:
        found = reduce(getattr, name.split("."), found)
    except AttributeError:
        stages = [key for key, value in vars(sys.modules[_module_name(module)]).items() if isinstance(value, Stage)]
        raise PipelineError(
            f"{module} has no {name!r}. Its stages and pipelines: {', '.join(stages) or 'none'}."
        ) from None
    if not isinstance(found, Stage) and callable(found):
        try:
            signature(found).bind()
        except (TypeError, ValueError):
            raise PipelineError(f"{address} takes arguments. A function on slabs needs @annotator.") from None
        try:
            found = found()
        except SlabworkError:
            raise
        except Exception as error:
            raise PipelineError(f"{address} failed to make a pipeline: {type(error).__name__}: {error}") from error
    if not isinstance(found, Stage):
        raise PipelineError(f"{address} is a {type(found).__name__}, not a pipeline or a stage.")
    return found


def own_module(module: str) -> Any:
    """Imports a module from the current folder or the installed ones, or a file by its path."""
    folder = str(Path(module).parent.absolute() if module.endswith(".py") else Path.cwd())
    if folder not in sys.path:
        sys.path.insert(0, folder)
    # Workers that start later import it by name too.
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), folder]))
    try:
        return import_module(_module_name(module))
    except SlabworkError:
        raise
    except Exception as error:
        raise PipelineError(f"{module} cannot be imported from {folder}: {type(error).__name__}: {error}") from None


def _module_name(module: str) -> str:
    return Path(module).stem if module.endswith(".py") else module
