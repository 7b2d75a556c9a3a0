"""Layers for what other tools' files say beyond Slabwork's own layers."""

from typing import Any, TypeAlias

import slabwork.stages.ingest.annotations  # noqa: F401 (so that `load` finds the built-in classes defined)
from slabwork.formats.problems import FormatError
from slabwork.slabs import Annotation, SlabOf, Span
from slabwork.stages.nlp.annotations import Entity
from slabwork.stages.text.annotations import Token


class ConlluComment(Span):
    """One of a sentence's comment lines, without its `#`. Absent where the writer would make the same lines."""

    text: str


class ConlluColumns(Span):
    """What a word's line says that no other layer holds. `part` tells apart the words that share a span."""

    deps: str
    misc: str
    label: str = ""
    """A relation that has no head."""
    part: int = 0


class MultiwordToken(Span):
    """A written token that is several words, such as "don't"."""

    misc: str = ""
    features: str = ""


class FusedWord(Token):
    """A word that cannot be cut out of its written token, as "de" from "du". It has that token's span."""

    form: str
    part: int


class EmptyNode(Span):
    """A word that is understood but not written. Its span is empty."""

    columns: tuple[str, ...]


class BratEntity(Entity):
    """A `T` line. A discontinuous one runs from its first fragment to its last."""

    fragments: tuple[Span, ...] = ()
    id: str = ""


class BratArgument(Annotation):
    role: str
    target: Annotation


class BratRelation(Annotation):
    label: str
    arguments: tuple[BratArgument, ...]
    id: str = ""


class BratEvent(Span):
    """It has its trigger's span."""

    label: str
    trigger: Span
    arguments: tuple[BratArgument, ...] = ()
    id: str = ""


class BratAttribute(Annotation):
    label: str
    target: Annotation
    value: str = ""
    """Empty for one that is only present or absent."""
    id: str = ""


class BratNormalization(Annotation):
    label: str
    target: Annotation
    reference: str
    text: str = ""
    id: str = ""


class BratNote(Annotation):
    label: str
    target: Annotation
    text: str
    id: str = ""


class BratEquivalence(Annotation):
    label: str
    members: tuple[Annotation, ...]


Features: TypeAlias = tuple[tuple[str, Any], ...]
"""Names and values. A value is text, or more features."""


class GrafRegion(Span):
    id: str
    file: str
    """Which of the document's annotation files it is in, such as `nc` for `doc-nc.xml`."""


class GrafNode(Annotation):
    id: str
    file: str
    regions: tuple[GrafRegion, ...] = ()


class GrafEdge(Annotation):
    source: GrafNode
    target: GrafNode
    id: str
    file: str


class GrafAnnotation(Annotation):
    """A label and features on an edge, or on a node that has no region."""

    label: str
    features: Features
    target: GrafNode | GrafEdge
    space: str
    id: str
    file: str


class GrafSpan(Span):
    """A label and features on a node that has regions. It runs from the first of them to the last."""

    label: str
    features: Features
    target: GrafNode
    space: str
    id: str
    file: str
    fragments: tuple[GrafRegion, ...] = ()


class View(Annotation):
    """Which view of a UIMA document a slab is. Neighbouring views of one document are saved in one file."""

    name: str
    document: str
    mime_type: str | None = "text/plain"
    uri: str | None = None


class Pointer(Annotation):
    """Stands for a UIMA reference that a field cannot hold: one that closes a circle, or goes to another view."""

    view: str
    layer: str
    begin: int | None
    end: int | None
    number: int
    """Among the annotations of that class with those offsets."""

    def find(self, slab: SlabOf[Any, Any]) -> Annotation:
        """The annotation, in the slab of the view."""
        kind, row = self.locate(slab)
        found: Annotation = slab._tables[kind].annotation(row)
        return found

    def locate(self, slab: SlabOf[Any, Any]) -> tuple[type[Annotation], int]:
        for kind, table in slab._tables.items():
            if kind.__name__ == self.layer:
                first, last = 0, len(table)
                if self.begin is not None and self.end is not None:
                    first, last = table.begins.searchsorted((self.begin, self.begin + 1)).tolist()
                    first, last = (first + table.ends[first:last].searchsorted((self.end, self.end + 1))).tolist()
                if 0 <= self.number < last - first:
                    return kind, first + self.number
        raise FormatError(f"{self!r} points at nothing in {slab.id!r}.")
