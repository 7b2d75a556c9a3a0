"""`save` and `load`."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, overload

from slabwork.dsl import Corpus, Shape
from slabwork.dsl.signature import absent
from slabwork.formats.expected import Expected
from slabwork.formats.format import AnySlab, Losses, format_for, format_of_folder
from slabwork.formats.graph import tables_of
from slabwork.formats.output import MANIFEST, saved_ids
from slabwork.formats.problems import FormatError, reading
from slabwork.slabs import Annotation, Slab, SlabOf
from slabwork.slabs.slab import assemble

C = TypeVar("C")
H = TypeVar("H")
Location: TypeAlias = str | PathLike[str]


@dataclass(frozen=True)
class Saved:
    documents: int
    left_out: Mapping[str, str]
    """What the format could not hold, and why."""
    changes: Mapping[str, int]
    """What had to be written differently, and how often."""


def save(
    slabs: AnySlab | Iterable[AnySlab],
    path: Location,
    *,
    format: str | None = None,
    layers: Iterable[type[Annotation]] | None = None,
    lossy: bool = False,
) -> Saved:
    """Streams a slab, a corpus or any slabs to the format that the suffix names. The output is whole or absent.

    `layers` keeps only those and their subtypes. What the format cannot hold is an error or, if `lossy`, a warning.
    """
    path = Path(path)
    writer = format_for(path, format)
    losses = Losses(writer.name, lossy)
    kept = None if layers is None else tuple(layers)
    count = 0

    def chosen(source: Iterator[AnySlab]) -> Iterator[AnySlab]:
        nonlocal count
        for slab in source:
            if not isinstance(slab, SlabOf):
                raise FormatError(f"Only slabs can be saved, not {type(slab).__name__}.")
            count += 1
            yield slab if kept is None else only(slab, kept)

    with ExitStack() as stack:
        source = iter(documents_of(slabs))
        if source is not slabs and (close := getattr(source, "close", None)):
            stack.callback(close)  # A corpus stops its workers.
        writer.save(chosen(source), path, losses)
    log = logging.getLogger("slabwork")
    for reason in dict.fromkeys(losses.left_out.values()):
        names = ", ".join(name for name, why in losses.left_out.items() if why == reason)
        log.warning("%s cannot hold %s: %s. That is left out.", path, names, reason)
    for change, times in losses.changes.items():
        log.warning("%s: %s (%d in all).", path, change, times)
    return Saved(count - losses.documents, losses.left_out, dict(losses.changes))


def documents_of(slabs: AnySlab | Iterable[AnySlab]) -> Iterable[AnySlab]:
    if isinstance(slabs, SlabOf):
        return slabs.content if isinstance(slabs.content, Corpus) else [slabs]
    return slabs


def only(slab: AnySlab, layers: tuple[type[Annotation], ...]) -> AnySlab:
    """The slab with just these layers and their subtypes."""
    if missing := absent(layers, slab.kinds):
        raise FormatError(f"{slab.id!r} has no {missing[0].__name__} layer to save.")
    tables = {kind: table for kind, table in tables_of(slab).items() if issubclass(kind, layers)}
    return assemble(slab.content, slab.id, tables, slab._edits)


@overload
def load(
    path: Location,
    expect: type[SlabOf[C, H]],
    *,
    format: str | None = ...,
    classes: Iterable[type] = ...,
    type_system: Location | None = ...,
    partial: bool = ...,
) -> Iterator[SlabOf[C, H]]: ...
@overload
def load(
    path: Location,
    *,
    format: str | None = ...,
    classes: Iterable[type] = ...,
    type_system: Location | None = ...,
    partial: bool = ...,
) -> Iterator[Slab[Any]]: ...
def load(
    path: Location,
    expect: Any = SlabOf,
    *,
    format: str | None = None,
    classes: Iterable[type] = (),
    type_system: Location | None = None,
    partial: bool = False,
) -> Iterator[AnySlab]:
    """Streams the slabs of a file or a folder. Each has the layers that `expect` names, or that is an error.

    Other layers are kept too. `classes` are more that the file may use: annotations, enums or records.
    `type_system` is for XMI, where that is not beside the file. `partial` accepts a JSON Lines file that has lost its
    last lines, or a folder that has lost documents.
    """
    path = Path(path)
    expected = Expected(Shape.of(expect), classes, None if type_system is None else Path(type_system), partial)
    if not path.exists():
        raise FormatError(f"There is no file or folder {path}.")
    if not path.is_dir():
        return _checked(format_for(path, format).read(path, expected), path, expected)
    if (path / MANIFEST).exists() and not saved_ids(path):
        return iter(())
    reader = format_for(path, format) if format else format_of_folder(path)
    return _checked(reader.read_folder(path, expected), path, expected)


def _checked(slabs: Iterator[AnySlab], path: Path, expected: Expected) -> Iterator[AnySlab]:
    with reading(path):
        for slab in slabs:
            expected.check_slab(slab)
            yield slab
