"""Providers side by side."""

import csv
import html
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from slabwork.stages.sla.agreement import Agreement
from slabwork.stages.sla.annotations import ClaimWindow, CreditCap, Exclusion, Measurement, MinimumOutage
from slabwork.stages.sla.plans import Plan, plans_of
from slabwork.stages.sla.pricing import Amount, Usage, price
from slabwork.stages.sla.tiers import describe
from slabwork.stages.sla.units import MINUTES, amount, jsonable, rounded

HEADINGS = (
    "Source", "Provider", "Plan", "Availability", "Period", "Downtime allowed", "Most credit", "Claim within",
    "Shortest outage", "Measured by", "Maintenance", "Credits",
)  # fmt: skip
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
_STYLE = (
    ":root{color-scheme:light dark}body{font:15px system-ui,sans-serif;margin:2em}table{border-collapse:collapse}"
    "th,td{padding:.4em .8em;border-bottom:1px solid #8886;text-align:left;vertical-align:top;white-space:pre-line}"
)


@dataclass(frozen=True)
class Offer:
    """One plan of one agreement."""

    agreement: Agreement
    plan: Plan

    @property
    def availability(self) -> Decimal | None:
        return self.plan.commitment.value if self.plan.commitment else None

    @property
    def period(self) -> str | None:
        return self.plan.commitment.period if self.plan.commitment else None

    @property
    def allowed_downtime(self) -> Decimal | None:
        """Minutes in the SLA's own period, where a month has 30 days."""
        if self.availability is None or self.period is None:
            return None
        return rounded(MINUTES[self.period] * (100 - Fraction(self.availability)) / 100, 3)

    @property
    def most_credit(self) -> Amount | None:
        """What a period wholly down would pay, after the cap."""
        length = MINUTES[self.period or "month"]
        return price(self.plan, Usage(length, length, [length])).credit

    @property
    def excludes_maintenance(self) -> bool:
        return any(exclusion.category == "maintenance" for exclusion in self.agreement.sound(Exclusion))

    def to_json(self) -> dict[str, object]:
        def quantity(fact: Amount | CreditCap | ClaimWindow | MinimumOutage | None) -> dict[str, object] | None:
            return {"value": jsonable(fact.value), "unit": fact.unit} if fact else None

        agreement, measurement = self.agreement, self.agreement.first(Measurement)
        return {
            "source": agreement.source,
            "provider": agreement.provider,
            "service": agreement.service,
            "plan": self.plan.name,
            "availability": jsonable(self.availability),
            "period": self.period,
            "allowed_downtime_minutes": jsonable(self.allowed_downtime),
            "most_credit": quantity(self.most_credit),
            "credit_cap": quantity(max(self.plan.caps, key=lambda cap: cap.value, default=None)),
            "claim_window": quantity(agreement.first(ClaimWindow)),
            "minimum_outage": quantity(agreement.first(MinimumOutage)),
            "measured_by": measurement and measurement.method,
            "excludes_maintenance": self.excludes_maintenance or None,
            "credits": [describe(credit) for credit in self.plan.credits if credit.value],
        }

    def cells(self) -> list[str]:
        """A text for each of `HEADINGS`. What the document does not state is empty."""
        agreement, measurement = self.agreement, self.agreement.first(Measurement)
        times = (agreement.first(ClaimWindow), agreement.first(MinimumOutage))
        cells = (
            agreement.source, agreement.provider, self.plan.name,
            None if self.availability is None else f"{self.availability}%", self.period,
            None if self.allowed_downtime is None else amount(self.allowed_downtime, "minute"), self.most_credit,
            *(time and amount(time.value, time.unit) for time in times), measurement and measurement.method,
            "excluded" * self.excludes_maintenance, "\n".join(describe(c) for c in self.plan.credits if c.value),
        )  # fmt: skip
        return [str(cell or "") for cell in cells]


def compare(agreements: Iterable[Agreement]) -> list[Offer]:
    """Every plan, the highest promise first. A document with no promise and no credit is not listed."""
    offers = [Offer(agreement, plan) for agreement in agreements for plan in plans_of(agreement)]
    return sorted(offers, key=lambda offer: (-(offer.availability or 0), offer.agreement.source))


def inert(cell: str) -> str:
    """A cell that a spreadsheet will not run as a formula."""
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) or cell.lstrip().startswith(_FORMULA_STARTS) else cell


def to_csv(offers: Sequence[Offer]) -> str:
    out = io.StringIO()
    csv.writer(out, quoting=csv.QUOTE_ALL).writerows([HEADINGS, *(map(inert, offer.cells()) for offer in offers)])
    return out.getvalue()


def to_html(offers: Sequence[Offer]) -> str:
    """A page that needs no other file."""
    head = "".join(f'<th scope="col">{heading}</th>' for heading in HEADINGS)
    rows = ["".join(f"<td>{html.escape(cell)}</td>" for cell in offer.cells()) for offer in offers]
    body = "".join(f"<tr>{row}</tr>\n" for row in rows)
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>Service levels compared</title>\n'
        f"<style>{_STYLE}</style>\n<h1>Service levels compared</h1>\n"
        "<p>An empty cell was not found in the document. A month is taken as 30 days.</p>\n"
        f"<table>\n<thead><tr>{head}</tr></thead>\n<tbody>\n{body}</tbody></table></html>\n"
    )
