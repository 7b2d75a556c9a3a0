"""What is known of a document besides its text."""

from slabwork.slabs import Annotation, Span


class Origin(Annotation):
    """Where `read` found a document. `ExtractText` passes it on, for `slab.get(Origin)`."""

    location: str
    """The file's path, with `:line` after it for a row."""
    media_type: str
    """Empty where the name does not tell."""


class Metadata(Annotation):
    """One fact that a document states of itself, such as its title, or one of a row's other columns."""

    name: str
    value: str


class Structure(Span):
    """Any part of a document's layout. `slab[Structure]` has them all."""


class Block(Structure):
    """A part that no sentence runs into or out of. Blocks may nest, as a paragraph does in a cell."""


class Heading(Block):
    level: int


class Paragraph(Block): ...


class ListItem(Block):
    """An item, with any lists under it. Those of an outermost list have `depth` 1."""

    depth: int


class Table(Block): ...


class Row(Block):
    """A row of the innermost table that covers it, numbered from 0."""

    number: int


class Cell(Block):
    """`row` and `column` are its place in its table's grid, from 0, after the spans of the cells before it."""

    row: int
    column: int
    rows: int
    columns: int
    header: bool


class Navigation(Block):
    """A page's menus, banner or footer, which a stage may leave out."""


class Emphasis(Structure): ...


class Bold(Emphasis): ...


class Italic(Emphasis): ...


class Underline(Emphasis): ...


class Link(Structure):
    target: str


class Page(Structure):
    """Numbered from 1."""

    number: int
