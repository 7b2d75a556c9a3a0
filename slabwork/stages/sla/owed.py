"""What a customer is owed, by when to ask for it, and which clauses say so."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, tzinfo
from decimal import Decimal, InvalidOperation
from fractions import Fraction

from slabwork.errors import InputError
from slabwork.stages.sla.agreement import Agreement, fact_record
from slabwork.stages.sla.annotations import ClaimWindow, Credit, CreditCap, Exclusion, Fact, Measurement, MinimumOutage
from slabwork.stages.sla.outages import Outage, merged
from slabwork.stages.sla.periods import MONTHS, Period, after_moment, after_period, zone
from slabwork.stages.sla.plans import Plan, plans_called, plans_of
from slabwork.stages.sla.pricing import Amount, Price, Usage, price
from slabwork.stages.sla.units import MINUTES, amount, jsonable, rounded

_DAYS = {"month": (28, 29, 30, 31), "quarter": (90, 91, 92), "year": (365, 366)}


@dataclass(frozen=True)
class Owed:
    """The answer for one period. Where the input cannot decide, `credit` is None and `reason` says why."""

    source: str
    breached: bool | None
    credit: Amount | None
    reason: str
    period: str | None = None
    plan: str | None = None
    uptime: Decimal | None = None
    downtime_minutes: Decimal | None = None
    deadline: date | None = None
    notes: tuple[str, ...] = ()
    clauses: tuple[Fact, ...] = ()
    neighbours: tuple[Credit, ...] = ()
    """The tiers on either side of a gap."""
    plans: tuple[str, ...] = ()
    """Those to choose from, where the answer depends on it."""

    def to_json(self) -> dict[str, object]:
        return {name: jsonable(value) for name, value in vars(self).items()} | {
            "credit": self.credit and {"value": jsonable(self.credit.value), "unit": self.credit.unit},
            "deadline": self.deadline and self.deadline.isoformat(),
            "clauses": [{"fact": type(fact).__name__} | fact_record(fact) for fact in self.clauses],
            "neighbours": [*map(fact_record, self.neighbours)],
            "notes": [*self.notes],
            "plans": [*self.plans],
        }


def percentage(value: Decimal | float | str) -> Decimal:
    """A figure from 0 to 100, as it was written: the float 99.9 is the decimal 99.9."""
    try:
        figure = Decimal(str(value).strip().removesuffix("%").replace(",", "."))
        if 0 <= figure <= 100 and abs(figure.adjusted()) < 30:
            return figure
    except InvalidOperation:
        pass
    raise InputError(f"{value!r} is no percentage from 0 to 100.")


def credit_for_uptime(
    agreement: Agreement,
    uptime: Decimal | float | str,
    *,
    plan: str | None = None,
    period: str | None = None,
    timezone: str = "UTC",
) -> Owed:
    """For the availability, in percent, over the SLA's own period. Naming the `period` gives the deadline too."""
    figure, local = percentage(uptime), zone(timezone)
    named = Period.parse(period, local) if period else None
    plans = _candidates(agreement, plan)
    if isinstance(plans, Owed):
        return replace(plans, uptime=figure)
    kind = _measured_over(plans) or (named.kind if named else "month")
    if named and named.kind != kind:
        return _undecided(agreement, f"Availability is measured over a {kind}, so a {named.kind} cannot decide.")
    lengths = [named.minutes] if named else [days * MINUTES["day"] for days in _DAYS[kind]]
    usages = [Usage(length, length * (100 - Fraction(figure)) / 100) for length in lengths]
    return _with_deadline(replace(_agreed(agreement, plans, usages), uptime=figure), agreement, named, ())


def credits_for_outages(
    agreement: Agreement,
    outages: Iterable[Outage],
    *,
    plan: str | None = None,
    period: str | None = None,
    timezone: str = "UTC",
) -> list[Owed]:
    """One answer for each period that the log touches, or for `period` alone. Periods begin in `timezone`.

    Naming a quarter or a year says that the log covers all of it.
    """
    local, log = zone(timezone), list(outages)
    named, plans = Period.parse(period, local) if period else None, _candidates(agreement, plan)
    if isinstance(plans, Owed):
        return [plans]
    if (measurement := agreement.first(Measurement)) and measurement.method == "error rate":
        reason = "Availability is measured by error rate, which a log of outages cannot give. Give the uptime."
        return [replace(_undecided(agreement, reason), clauses=(measurement,))]
    kind = _measured_over(plans)
    if kind is None and not named and any(c.basis == "availability" for p in plans for c in p.credits):
        return [_undecided(agreement, "The document does not say over what period it measures. Name the period.")]
    kind = kind or (named.kind if named else "month")
    if named and named.kind != kind:
        return [_undecided(agreement, f"Availability is measured over a {kind}, so a {named.kind} cannot decide.")]
    if not log and not named:
        raise InputError("The log has no outages. Name the period that it covers.")
    counted, rules, notes = _counted(agreement, log)
    parts, months = _by_period(counted, kind, local), _by_period(log, "month", local)
    answers = []
    for one in [named] if named else sorted(_by_period(log, kind, local), key=lambda period: period.first_day):
        ends = {Period.around(one.start, "month", local).first_day, one.last_day.replace(day=1)}
        if not named and not ends <= {month.first_day for month in months}:
            reason = f"Availability is measured over a {kind}. If the log covers all of {one}, name that period."
            answers.append(replace(_undecided(agreement, reason), period=str(one)))
            continue
        spells = [
            replace(o, start=max(o.start, one.start), end=min(o.end, one.end)).minutes for o in parts.get(one, ())
        ]
        usage = Usage(one.minutes, sum(spells, Fraction(0)), spells)
        owed = _agreed(agreement, plans, [usage])
        owed = replace(owed, uptime=rounded(usage.uptime), downtime_minutes=rounded(usage.down))
        owed = replace(owed, clauses=(*owed.clauses, *rules), notes=(*owed.notes, *notes))
        answers.append(_with_deadline(owed, agreement, one, parts.get(one, ())))
    return answers


def _undecided(agreement: Agreement, reason: str, plans: Sequence[Plan] = ()) -> Owed:
    return Owed(agreement.source, None, None, reason, plans=tuple(dict.fromkeys(plan.label for plan in plans)))


def _which_plan(agreement: Agreement, why: str, plans: Sequence[Plan]) -> Owed:
    labels = dict.fromkeys(plan.label for plan in plans)
    if len(labels) < 2 <= len(plans):
        return _undecided(agreement, "The document has several schedules of credits that disagree here.")
    return _undecided(agreement, f"{why} Name one of these plans: {'; '.join(labels)}.", plans)


def _candidates(agreement: Agreement, name: str | None) -> list[Plan] | Owed:
    if not (plans := plans_of(agreement)):
        return _undecided(agreement, "No promise of availability and no credit was found in the document.")
    if len(agreement.sound(Credit)) < len(agreement.stated(Credit)):
        return _undecided(agreement, "A credit in this document is unsound. See its problems.")
    if len(agreement.sound(CreditCap)) < len(agreement.stated(CreditCap)):
        return _undecided(agreement, "The cap in this document is unsound. See its problems.")
    if name and not (plans := plans_called(name, plans)):
        return _which_plan(agreement, f"No plan is called {name!r}.", plans_of(agreement))
    # A level that is only mentioned, with no name and no credit, is no plan that a customer could be on.
    plans = [plan for plan in plans if plan.credits or plan.name] or plans
    if len({plan.commitment.period for plan in plans if plan.commitment and plan.commitment.period}) > 1:
        return _which_plan(agreement, "The plans are measured over different periods.", plans)
    return plans


def _measured_over(plans: Sequence[Plan]) -> str | None:
    return next((p.commitment.period for p in plans if p.commitment and p.commitment.period in MONTHS), None)


def _agreed(agreement: Agreement, plans: Sequence[Plan], usages: Sequence[Usage]) -> Owed:
    """The answer, if it is the same for every plan and every length of period that is still possible."""

    def differ(prices: Iterable[Price]) -> bool:
        return len({(each.breached, each.credit and (each.credit.value and each.credit)) for each in prices}) > 1

    prices = [[price(plan, usage) for usage in usages] for plan in plans]
    first, every = prices[0][0], {each.breached for own in prices for each in own}
    breached = first.breached if len(every) == 1 else None
    if any(map(differ, zip(*prices, strict=True))):
        return replace(_which_plan(agreement, "The plans differ.", plans), breached=breached)
    if differ(prices[0]):
        reason = "The credit depends on how many days the period has. Name the period."
        return replace(_undecided(agreement, reason), breached=breached)
    owed = Owed(agreement.source, breached, first.credit, first.reason, plan=plans[0].name if len(plans) == 1 else None)
    return replace(owed, clauses=tuple(first.clauses), neighbours=tuple(first.neighbours))


def _counted(agreement: Agreement, log: Sequence[Outage]) -> tuple[list[Outage], list[Fact], list[str]]:
    """The outages that count, the rules that took any out, and notes on that."""
    rules: list[Fact] = []
    notes = []
    kept = [outage for outage in log if not outage.excluded]
    if any(outage.maintenance for outage in kept):
        rules += [exclusion for exclusion in agreement.sound(Exclusion) if exclusion.category == "maintenance"][:1]
        kept = [outage for outage in kept if not (rules and outage.maintenance)]
        notes.append("Maintenance is left out." if rules else "Maintenance is counted: no exclusion of it was found.")
    kept = merged(kept)
    if least := agreement.first(MinimumOutage):
        edge = Fraction(least.value) * MINUTES[least.unit]
        long = [outage for outage in kept if outage.minutes > edge or (least.inclusive and outage.minutes == edge)]
        if len(long) < len(kept):
            rules.append(least)
            notes.append(f"Outages left out as too short ({amount(least.value, least.unit)}): {len(kept) - len(long)}.")
        kept = long
    return kept, rules, notes


def _by_period(outages: Iterable[Outage], kind: str, local: tzinfo) -> dict[Period, list[Outage]]:
    found: dict[Period, list[Outage]] = {}
    for outage in outages:
        period = Period.around(outage.start, kind, local)
        found.setdefault(period, []).append(outage)
        while (period := period.next).start < outage.end:
            found.setdefault(period, []).append(outage)
    return found


def _with_deadline(owed: Owed, agreement: Agreement, period: Period | None, outages: Sequence[Outage]) -> Owed:
    owed = replace(owed, period=str(period) if period else None)
    if owed.breached is False:
        return owed
    if not (window := agreement.first(ClaimWindow)):
        return replace(owed, notes=(*owed.notes, "No claim window was found in the document."))
    deadline, note = None, f"Claim within {amount(window.value, window.unit)} of "
    if window.event in ("period end", "eligibility"):
        deadline = after_period(period, window) if period else None
        note += "the period's end" + (", when you become eligible." if window.event == "eligibility" else ".")
    elif window.event in ("incident", "incident end"):
        if period and outages:
            moment = outages[0].start if window.event == "incident" else outages[0].end
            deadline = after_moment(moment, period.zone, window)
        note += f"the {window.event}." + " The deadline is that of the first outage." * (len(outages) > 1)
    else:
        note += f"the {window.event}." if window.event else "an event that the document does not name."
    note += " Public holidays are not allowed for." * bool(deadline and window.unit.startswith("business"))
    return replace(owed, deadline=deadline, notes=(*owed.notes, note), clauses=(*owed.clauses, window))
