"""What the extractor reads in a contract. In a fact, None means that the document does not say."""

from dataclasses import field
from decimal import Decimal

from slabwork.slabs import Annotation, Span


class Clause(Span):
    """A sentence, a heading, a line that stands alone, or a table's cell."""

    role: str
    """`heading`, `prose`, `item` or `cell`."""
    text: str
    """Its text with plain quotes, dashes and spaces. Each character keeps its place."""
    section: str
    """The headings above it, outermost first, one a line."""
    block: int
    """Clauses of one paragraph, item or table share this number."""
    topics: int = 0
    """A bit for each subject that it touches, such as credits or downtime."""
    example_from: int | None = None
    """Where it turns into a worked example, whose figures are no facts."""
    row: int = 0
    column: int = 0
    rows: int = 1
    columns: int = 1


class Quantity(Span):
    """A number in digits, words or both, with its unit: `percent`, a unit of time, `times`, a currency, or none."""

    value: Decimal
    unit: str


class Fact(Span):
    """Something that a document states. Its span is the evidence."""

    quote: str = field(default="", kw_only=True)
    """The text of the span, with single spaces."""


class Party(Fact):
    """The name of the `provider` or of the `service`."""

    role: str
    name: str


class Definition(Fact):
    """A subject (`term`), a predicate and an object (`text`), and the rule that found them."""

    term: str
    predicate: str
    text: str | None
    rule: str


class Commitment(Fact):
    metric: str
    value: Decimal
    unit: str
    period: str | None = None
    scope: str | None = None


class Credit(Fact):
    """A tier of `availability` (edges in percent) or `downtime` (in minutes), or a credit at a `rate`."""

    basis: str
    value: Decimal
    unit: str
    lower: Decimal | None = None
    upper: Decimal | None = None
    lower_inclusive: bool | None = None
    upper_inclusive: bool | None = None
    scope: str | None = None
    schedule: int = 1
    """Tiers of one table or list share this number."""
    per_minutes: Decimal | None = None
    per_percent: Decimal | None = None
    after_minutes: Decimal | None = None
    counted_from: str | None = None
    """A rate counts downtime from its `start`, beyond `after_minutes` (`threshold`), or beyond the `commitment`."""
    part_counts: bool | None = None
    """Whether a unit that is begun is paid in full."""
    per_outage: bool | None = None
    """Whether each outage is priced alone."""
    once_a_day: bool | None = None
    """Whether a rate pays at most one step a day."""


class Condition(Fact):
    """A rule that holds for all of a document's credits."""


class CreditCap(Condition):
    value: Decimal
    unit: str
    scope: str | None = None
    period: str | None = None
    """`year` where it is a share of a year's fees."""


class ClaimWindow(Condition):
    value: Decimal
    unit: str
    event: str | None = None
    """What starts it: `period end`, `incident`, `incident end`, `eligibility`, `invoice` or `report`."""


class MinimumOutage(Condition):
    """Shorter outages do not count. `inclusive` says whether one of just this length does."""

    value: Decimal
    unit: str
    inclusive: bool


class Measurement(Condition):
    """Whether availability is a share of `time`, or follows from an `error rate`."""

    method: str


class Exclusion(Fact):
    text: str
    category: str | None = None


class Problem(Annotation):
    """What the assessor found. A fact with a `violation` is never computed with; one with a `warning` is."""

    fact: Fact
    severity: str
    message: str
