"""What a reader gives, and how many of them become the layers of a batch."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, TypeAlias

import numpy as np

from slabwork.slabs import Batch, Has, Raw, SlabOf, Strings
from slabwork.slabs.arrays import Ints, bounds_of, owners
from slabwork.stages.ingest import annotations as kinds
from slabwork.stages.ingest import flow
from slabwork.stages.ingest.annotations import (
    Bold,
    Cell,
    Heading,
    Italic,
    Link,
    ListItem,
    Metadata,
    Navigation,
    Page,
    Paragraph,
    Row,
    Table,
    Underline,
)

Extracted: TypeAlias = SlabOf[
    str,
    Has[Raw] | Has[Metadata] | Has[Heading] | Has[Paragraph] | Has[ListItem] | Has[Table] | Has[Row] | Has[Cell]
    | Has[Navigation] | Has[Bold] | Has[Italic] | Has[Underline] | Has[Link] | Has[Page],
]  # fmt: skip
"""Text with every layer of structure: one more than `Slab[...]` can name."""

SPAN_COLUMNS = 8
_LAYERS: Mapping[int, type[kinds.Structure]] = {  # Of equal spans, the outer comes first.
    flow.PAGE: Page,
    flow.NAVIGATION: Navigation,
    flow.TABLE: Table,
    flow.ROW: Row,
    flow.CELL: Cell,
    flow.ITEM: ListItem,
    flow.HEADING: Heading,
    flow.PARAGRAPH: Paragraph,
    flow.LINK: Link,
    flow.BOLD: Bold,
    flow.ITALIC: Italic,
    flow.UNDERLINE: Underline,
}
_NO_SPANS = np.zeros((0, SPAN_COLUMNS), np.int32)


@dataclass(frozen=True, eq=False)
class Document:
    """Text with its structure. `from_html` makes one."""

    text: str
    metadata: Sequence[tuple[str, str]] = ()
    spans: Ints = field(default_factory=lambda: _NO_SPANS)
    """A row for each span: its kind, then its fields in order."""
    targets: Sequence[str] = ()
    """Those of the links, in the order of their rows."""

    def describe(self, facts: Mapping[str, object] | Iterable[tuple[str, object]]) -> "Document":
        """With more metadata. Empty values are left out."""
        pairs = facts.items() if isinstance(facts, Mapping) else facts
        stated = [(name, text) for name, value in pairs if value is not None and (text := str(value).strip())]
        return replace(self, metadata=[*self.metadata, *stated])


Reader: TypeAlias = Callable[[bytes], str | Document]


def from_html(html: str) -> Document:
    """The text and structure of a page or a fragment. `<page-start></page-start>` begins a page."""
    from slabwork.stages.ingest.markup import lay_out  # Plain text has no need of the parser.

    return lay_out(html)


def batch_of(results: Sequence[str | Document], ids: Sequence[str]) -> Batch[Extracted]:
    rich = {number: result for number, result in enumerate(results) if type(result) is Document}
    texts = [result.text if isinstance(result, Document) else result for result in results] if rich else results
    batch: Batch[Any] = Batch.of_contents(texts, ids)
    numbers, documents, edges = np.array(list(rich), np.int64), rich.values(), np.arange(len(ids) + 1)

    facts = [fact for document in documents for fact in document.metadata]
    holders = np.repeat(numbers, [len(document.metadata) for document in documents])
    names, values = Strings.of([name for name, _ in facts]), Strings.of([value for _, value in facts])
    batch = batch.add_columns(Metadata, np.searchsorted(holders, edges), name=names, value=values)

    spans = np.concatenate([_NO_SPANS, *(document.spans for document in documents)])
    holders = numbers[owners(bounds_of([len(document.spans) for document in documents]))]
    for code, kind in _LAYERS.items():
        rows = np.flatnonzero(spans[:, flow.KIND] == code)
        columns: dict[str, Any] = {name: spans[rows, place] for place, name in enumerate(kind._field_names, 1)}
        if kind is Link:
            columns["target"] = Strings.of(list(chain.from_iterable(document.targets for document in documents)))
        elif kind is Cell:
            columns["header"] = columns["header"] > 0
        batch = batch.add_columns(kind, np.searchsorted(holders[rows], edges), **columns)
    return batch
