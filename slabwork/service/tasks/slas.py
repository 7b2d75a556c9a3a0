"""The job that reads SLAs, and the answers that come from their knowledge base."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from pydantic import BaseModel, Field

from slabwork import each, progress
from slabwork.service.errors import RefusedError
from slabwork.service.folder import KNOWLEDGE, TEXTS, Version
from slabwork.service.records import Facts, Figure, Outcome, Page
from slabwork.service.tasks.building import outcome_of, own_id
from slabwork.service.texts import Texts
from slabwork.service.windows import Window
from slabwork.stages import sla
from slabwork.stages.ingest import read
from slabwork.stages.sla.tiers import describe
from slabwork.stages.sla.units import amount

Bases = tuple[Version, ...]


class Claim(BaseModel, frozen=True, extra="forbid", coerce_numbers_to_str=True):
    """Give either `uptime` or `outages`."""

    source: str
    uptime: str | None = Field(default=None, max_length=40, description="percent, as a number or a string")
    outages: str | None = Field(default=None, description="CSV with the columns start, and end or minutes")
    plan: str | None = Field(default=None, max_length=1000)
    period: str | None = Field(default=None, max_length=40, description="such as 2026-03, 2026-Q1 or 2026")
    timezone: str = Field(default="UTC", max_length=64)


def extract(files: Path, out: Path) -> Outcome:
    texts, base = Texts(out / TEXTS, create=True), sla.KnowledgeBase()
    corpus = each(sla.extractor(), on_error="skip")(read(files)).content
    for slab in corpus:
        base.add(replace(sla.Agreement.of(slab), source=(source := own_id(files, slab.id))))
        texts.add([source], [slab.content])
    progress.report("Saving the facts")
    base.save(out / KNOWLEDGE)
    texts.finish()
    return outcome_of(corpus, files, len(base))


@lru_cache(maxsize=1)
def _opened(bases: Bases) -> tuple[sla.KnowledgeBase, Mapping[str, Path | None]]:
    """All the bases as one, and where each source's text is."""
    whole, texts = sla.KnowledgeBase(), dict[str, Path | None]()
    for version in bases:
        part = sla.KnowledgeBase.load(version.path)
        for source in texts.keys() & part.sources:
            whole.remove(source)
        whole.graph += part.graph
        texts |= dict.fromkeys(part.sources, version.texts)
    return whole, texts


def knowledge(bases: Bases) -> sla.KnowledgeBase:
    return _opened(bases)[0]


def load(bases: Bases) -> None:
    _opened(bases)


@lru_cache(maxsize=1)
def _agreements(bases: Bases) -> list[sla.Agreement]:
    return list(knowledge(bases))


def _agreement(bases: Bases, source: str) -> sla.Agreement:
    if source not in knowledge(bases):
        raise RefusedError(404, f"There is no agreement {source!r}.")
    return knowledge(bases)[source]


def agreements(bases: Bases, window: Window) -> Page[Facts]:
    def summary(agreement: sla.Agreement) -> Facts:
        plans = [*dict.fromkeys(offer.plan.label for offer in sla.compare([agreement]))]
        facts = agreement.to_json()
        return {name: facts[name] for name in ("source", "provider", "service", "problems")} | {"plans": plans}

    return window.of(_agreements(bases), summary)


def agreement(bases: Bases, source: str) -> Facts:
    facts, path = _agreement(bases, source).to_json(), _opened(bases)[1][source]
    return facts | {"text": path and Texts(path).get(source)}


def _figure(text: object, fact: sla.Fact | None) -> Figure | None:
    return {"text": str(text), "begin": fact.begin, "end": fact.end, "quote": fact.quote} if text and fact else None


def _row(offer: sla.Offer) -> Facts:
    """An offer, with each figure's clause."""
    agreement, promise, most = offer.agreement, offer.plan.commitment, offer.most_credit
    cap, window = agreement.first(sla.CreditCap), agreement.first(sla.ClaimWindow)
    least, measurement = agreement.first(sla.MinimumOutage), agreement.first(sla.Measurement)
    paid = [credit for credit in offer.plan.credits if credit.value]
    best = max(paid, key=lambda credit: ((credit.value, credit.unit) == most, credit.value), default=None)
    is_capped = cap is not None and (cap.value, cap.unit) == most and not (best and (best.value, best.unit) == most)
    maintenance = next((rule for rule in agreement.sound(sla.Exclusion) if rule.category == "maintenance"), None)
    downtime = offer.allowed_downtime
    figures = {
        "availability": _figure(promise and amount(promise.value, "percent"), promise),
        "allowed_downtime": _figure(downtime is not None and amount(downtime, "minute"), promise),
        "most_credit": _figure(most, cap if is_capped else best),
        "credit_cap": _figure(cap and amount(cap.value, cap.unit), cap),
        "claim_window": _figure(window and amount(window.value, window.unit), window),
        "minimum_outage": _figure(least and amount(least.value, least.unit), least),
        "measured_by": _figure(measurement and measurement.method, measurement),
        "maintenance": _figure("excluded", maintenance),
        "credits": [_figure(describe(credit), credit) for credit in paid],
    }
    return offer.to_json() | {"plan_label": offer.plan.label, "figures": figures}


def comparison(bases: Bases, sources: list[str], window: Window) -> Page[Facts]:
    return window.of(sla.compare([_agreement(bases, source) for source in sources] or _agreements(bases)), _row)


def comparison_csv(bases: Bases) -> bytes:
    return sla.to_csv(sla.compare(_agreements(bases))).encode("utf-8-sig", "replace")


def credit(bases: Bases, claim: Claim) -> list[Facts]:
    if (claim.uptime is None) == (claim.outages is None):
        raise RefusedError(400, "Give either the uptime or the outages.")
    agreement = _agreement(bases, claim.source)
    if claim.uptime is not None:
        owed = sla.credit_for_uptime(
            agreement, claim.uptime, plan=claim.plan, period=claim.period, timezone=claim.timezone
        )
        return [owed.to_json()]
    log = sla.parse_outages(claim.outages or "", timezone=claim.timezone)
    answers = sla.credits_for_outages(agreement, log, plan=claim.plan, period=claim.period, timezone=claim.timezone)
    return [owed.to_json() for owed in answers]
