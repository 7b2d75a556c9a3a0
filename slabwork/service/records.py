"""The JSON that the API gives, as OpenAPI describes it."""

from typing import Any, Generic, Literal, TypeVar

from typing_extensions import TypedDict

T = TypeVar("T")


class Page(TypedDict, Generic[T]):
    """Part of a list. `next_offset` is null on the last page, and `total` where it is not known."""

    items: list[T]
    total: int | None
    next_offset: int | None


class Problem(TypedDict):
    status: int
    code: str
    message: str


class Error(TypedDict):
    error: Problem


class File(TypedDict):
    name: str
    bytes: int


class Loss(TypedDict):
    document: str
    reason: str


class Outcome(TypedDict):
    """What a job made. `losses` names the first of the documents that failed or were skipped."""

    documents: int
    failed: int
    skipped: int
    losses: list[Loss]


class Progress(TypedDict):
    activity: str
    done: int
    total: int | None


class Job(TypedDict):
    id: str
    kind: Literal["build", "extract"]
    collection: str | None
    options: dict[str, Any]
    state: Literal["queued", "running", "done", "failed", "cancelled"]
    created: str
    finished: str | None
    progress: Progress | None
    outcome: Outcome | None
    error: str | None


class Holdings(TypedDict):
    """`up_to_date` says that no file has changed since the last build, whose `outcome` this is."""

    files: int
    up_to_date: bool
    outcome: Outcome | None
    last_job: Job | None


class Collection(Holdings):
    name: str
    read_only: bool
    has_model: bool


class ModelSize(TypedDict):
    documents: int
    terms: int
    rank: int


class Piece(TypedDict):
    text: str
    marked: bool


class Passage(TypedDict):
    """`begin` and `end` count code points of the document's text. `pieces` cuts the passage at the query's words."""

    text: str
    begin: int
    end: int
    pieces: list[Piece]


class Hit(TypedDict):
    id: str
    score: float
    passage: Passage | None


class Document(TypedDict):
    id: str
    text: str


class Topic(TypedDict):
    dimension: int
    singular_value: float
    terms: dict[str, float]
    opposite: dict[str, float]


class Cluster(TypedDict):
    number: int
    terms: list[str]
    documents: int
    examples: list[str]


class Named(TypedDict):
    name: str
    description: str


class ExampleQuery(Named):
    query: str


class Figure(TypedDict):
    """A text, with the span and the words of the clause that it rests on."""

    text: str
    begin: int
    end: int
    quote: str


Facts = dict[str, Any]
"""As the `sla` commands print them with `--json`."""
