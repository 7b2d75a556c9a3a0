"""`slabwork sla`."""

import sys
from argparse import ArgumentTypeError, Namespace
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import TYPE_CHECKING

from slabwork.cli.inputs import Commands, add_inputs, add_json, documents, positive, report_losses
from slabwork.cli.terminal import print_json, print_table, say

if TYPE_CHECKING:
    from slabwork.stages.sla import Agreement, Owed

_NEEDS = {
    "min_uptime": ("PERCENT", "the least availability"),
    "max_downtime": ("MINUTES", "the most downtime that a month may have without a breach"),
    "min_credit": ("PERCENT", "the least share of the fee that the worst outage pays"),
    "min_claim_days": ("DAYS", "the least time in which to claim"),
    "max_response": ("MINUTES", "the longest wait for support's fastest response"),
}
_WIDEST_CELL = 70


def _number(text: str) -> Decimal:
    try:
        if 0 <= (number := Decimal(text.strip().removesuffix("%"))) < 10**9:
            return number
    except InvalidOperation:
        pass
    raise ArgumentTypeError(f"{text!r} is not a number of at least 0")


def _percent(text: str) -> Decimal:
    if (number := _number(text)) > 100:
        raise ArgumentTypeError(f"{text!r} is above 100")
    return number


def register(commands: Commands) -> None:
    sla = commands.add_parser("sla", help="service level agreements").add_subparsers(required=True, metavar="COMMAND")

    command = sla.add_parser("extract", help="find the facts in contracts")
    add_inputs(command)
    command.add_argument("--out", metavar="KB", help="the knowledge base to make or update: .ttl, .nt or .jsonld")
    command.add_argument(
        "--pattern", action="append", default=[], metavar="REGEX", help="a way to define, with groups term and text"
    )
    add_json(command)
    command.set_defaults(run=extract, usage_error=command.error)

    command = sla.add_parser("query", help="ask the knowledge base in SPARQL")
    command.add_argument("base", metavar="KB")
    command.add_argument("sparql", metavar="SPARQL", help="a query, or - to read it from standard input")
    add_json(command)
    command.set_defaults(run=query)

    command = sla.add_parser("compare", help="show the providers side by side")
    command.add_argument("base", metavar="KB")
    command.add_argument("--source", action="append", metavar="ID", help="only this document; may be repeated")
    output = command.add_mutually_exclusive_group()
    output.add_argument("--format", choices=["table", "csv", "html"], default="table")
    for name in ("csv", "html", "json"):
        output.add_argument(f"--{name}", dest="format", action="store_const", const=name, help=f"print {name.upper()}")
    command.set_defaults(run=compare)

    command = sla.add_parser("recommend", help="rank the plans by your needs")
    command.add_argument("base", metavar="KB")
    for name, (unit, meaning) in _NEEDS.items():
        kind = _percent if name == "min_uptime" else _number
        command.add_argument(f"--{name.replace('_', '-')}", type=kind, metavar=unit, help=meaning)
    command.add_argument("--monthly", action="store_true", help="measured over a month, and no longer")
    command.add_argument("--by-time", action="store_true", help="measured by time, and not by error rate")
    command.add_argument("--top", type=positive, metavar="N", help="show only the best")
    add_json(command)
    command.set_defaults(run=recommend)

    command = sla.add_parser("credit", help="work out what you are owed")
    command.add_argument("base", metavar="KB")
    command.add_argument("--source", required=True, metavar="ID", help="the agreement")
    evidence = command.add_mutually_exclusive_group(required=True)
    evidence.add_argument("--uptime", type=_percent, metavar="PERCENT", help="availability over the SLA's period")
    evidence.add_argument("--outages", metavar="CSV", help="a log with the columns start and end")
    command.add_argument("--plan", metavar="NAME", help="your plan, where plans differ")
    command.add_argument("--period", "--month", metavar="PERIOD", help="such as 2026-03, 2026-Q1 or 2026")
    command.add_argument(
        "--timezone", default="UTC", metavar="ZONE", help="of the period, and of times with no offset (default: UTC)"
    )
    add_json(command)
    command.set_defaults(run=credit)

    command = sla.add_parser("diff", help="show what changed between two versions")
    command.add_argument("old", metavar="OLD", help="a document, a folder or a knowledge base")
    command.add_argument("new", metavar="NEW")
    add_json(command)
    command.set_defaults(run=diff)


def extract(arguments: Namespace) -> int:
    from pydantic import ValidationError

    from slabwork import each
    from slabwork.stages import sla

    try:
        stages = sla.extractor(patterns=arguments.pattern)
    except ValidationError as error:
        arguments.usage_error(f"--pattern: {error.errors()[0]['msg']}")
    if arguments.out:
        sla.format_of(arguments.out)
    with documents(arguments, exclude=[arguments.out] if arguments.out else []) as files:
        corpus = each(stages, on_error="skip")(files).content
        agreements = [sla.Agreement.of(slab) for slab in corpus]
    status = report_losses(corpus)
    if arguments.out and agreements:
        with sla.KnowledgeBase.updating(arguments.out) as base:
            replaced = sum(agreement.source in base for agreement in agreements)
            for agreement in agreements:
                base.add(agreement)
        say(f"{arguments.out}: {len(agreements) - replaced} added, {replaced} replaced, {len(base)} in all.")
    if arguments.json:
        print_json(agreement.to_json() for agreement in agreements)
    else:
        headings = ("Source", "Provider", "Availability", "Definitions", "Credits", "Exclusions", "Problems")
        print_table([headings, *map(_overview, agreements)])
    return status


def _overview(agreement: "Agreement") -> tuple[object, ...]:
    from slabwork.stages.sla import Commitment, Credit, Definition, Exclusion

    levels = dict.fromkeys(f"{c.value}%" for c in agreement.sound(Commitment) if c.metric == "availability")
    counts = (len(agreement.stated(kind)) for kind in (Definition, Credit, Exclusion))
    return agreement.source, agreement.provider or "-", " ".join(levels) or "-", *counts, len(agreement.problems)


def query(arguments: Namespace) -> None:
    from slabwork.stages.sla import KnowledgeBase
    from slabwork.stages.sla.units import jsonable

    answer = KnowledgeBase.load(arguments.base).query(sys.stdin.read() if arguments.sparql == "-" else arguments.sparql)
    if arguments.json:
        print_json(dict(zip(answer.columns, map(jsonable, row), strict=True)) for row in answer.rows)
    else:
        print_table([answer.columns, *(["" if cell is None else cell for cell in row] for row in answer.rows)])


def compare(arguments: Namespace) -> None:
    from slabwork.stages import sla
    from slabwork.stages.sla.comparison import HEADINGS

    base = sla.KnowledgeBase.load(arguments.base)
    agreements = [base[source] for source in arguments.source] if arguments.source else list(base)
    offers = sla.compare(agreements)
    if arguments.format == "json":
        print_json(offer.to_json() for offer in offers)
    elif arguments.format == "table":
        print_table([HEADINGS[:-1], *([_cut(cell, 40) or "-" for cell in offer.cells()[:-1]] for offer in offers)])
    else:
        sys.stdout.buffer.write((sla.to_csv if arguments.format == "csv" else sla.to_html)(offers).encode())
    if silent := sorted({a.source for a in agreements} - {offer.agreement.source for offer in offers}):
        say(f"Left out, as no promise and no credit was found: {len(silent)}, such as {silent[0]}.")


def recommend(arguments: Namespace) -> None:
    from slabwork.stages import sla

    needs = sla.Needs(**{name: getattr(arguments, name) for name in sla.Needs.model_fields})
    ranked = list(enumerate(sla.recommend(sla.KnowledgeBase.load(arguments.base), needs)[: arguments.top], 1))
    if arguments.json:
        print_json({"rank": rank} | one.to_json() for rank, one in ranked)
    else:
        rows = [
            (n, r.offer.agreement.source, _cut(r.offer.plan.name or "-", 40), "; ".join(r.reasons)) for n, r in ranked
        ]
        print_table([("Rank", "Source", "Plan", "Why"), *rows])
    if not any(one.meets_needs for _, one in ranked):
        say("No plan is known to meet all of the needs.")


def credit(arguments: Namespace) -> None:
    from slabwork.stages import sla

    agreement = sla.KnowledgeBase.load(arguments.base)[arguments.source]
    choice = {"plan": arguments.plan, "period": arguments.period, "timezone": arguments.timezone}
    if arguments.outages is None:
        answers = [sla.credit_for_uptime(agreement, arguments.uptime, **choice)]
    else:
        outages = sla.read_outages(arguments.outages, timezone=arguments.timezone)
        answers = sla.credits_for_outages(agreement, outages, **choice)
    if arguments.json:
        print_json(owed.to_json() for owed in answers)
    else:
        print_table([row for owed in answers for row in (("", ""), *_explained(owed))][1:])


def _explained(owed: "Owed") -> list[tuple[str, object]]:
    rows = [
        ("Period", owed.period),
        ("Plan", owed.plan),
        ("Uptime", None if owed.uptime is None else f"{owed.uptime}%"),
        ("Minutes down", owed.downtime_minutes),
        ("Breached", {True: "yes", False: "no", None: "cannot tell"}[owed.breached]),
        ("Credit", owed.credit or "cannot tell"),
        ("Reason", owed.reason),
        ("Claim by", owed.deadline),
        *(("Note", note) for note in owed.notes),
        *(("Clause", f"“{quote}”") for quote in dict.fromkeys(fact.quote for fact in owed.clauses)),
    ]
    return [(name, value) for name, value in rows if value is not None]


def diff(arguments: Namespace) -> None:
    from slabwork.stages import sla
    from slabwork.stages.sla.changes import summary
    from slabwork.stages.sla.knowledge import FORMATS

    old, new = (
        sla.KnowledgeBase.load(path) if Path(path).suffix.lower() in FORMATS else sla.extract(path)
        for path in (arguments.old, arguments.new)
    )
    changes = sla.diff_all(old, new)
    if arguments.json:
        print_json(change.to_json() for change in changes)
    elif changes:
        rows = [(c.source, c.change, c.what, *(summary(f)[1] if f else "-" for f in (c.old, c.new))) for c in changes]
        print_table([("Source", "Change", "What", "Old", "New"), *map(_from_difference, rows)])
    else:
        say("No fact has changed.")


def _from_difference(row: tuple[str, ...]) -> tuple[str, ...]:
    """Long texts are shown from just before where they part."""
    *about, old, new = row
    same = next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
    start = max(same - 20, 0) if max(len(old), len(new)) > _WIDEST_CELL else 0
    return *about, *(_cut("…" * bool(start) + text[start:], _WIDEST_CELL) for text in (old, new))


def _cut(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"
