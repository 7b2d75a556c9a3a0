"""Reads credits out of sentences, lists, and tables that have lost their markup."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from slabwork.stages.sla.annotations import Credit, Quantity
from slabwork.stages.sla.awards import Award, award_in_words, awards_in, prices_each_outage
from slabwork.stages.sla.bounds import LOWEST_AVAILABILITY, Band, as_availability, bands_in, threshold
from slabwork.stages.sla.language import AVAILABILITY, CREDIT, DOWNTIME, FEE, OTHER_METRIC, SERVICE_LEVEL, rule
from slabwork.stages.sla.metrics import PROMISING, is_high, metric_in
from slabwork.stages.sla.passages import Passage, evidence
from slabwork.stages.sla.rates import first_step, rate_in
from slabwork.stages.sla.schedules import Tier, tier_credit
from slabwork.stages.sla.scopes import first_line, named_plan

_BREACH = rule(
    r"(?:fail\w*+ to|not|unable to|n't) (?:\w++ )?(?:meet|met|achiev|reach|maintain|deliver|provide|satisf|fulfil|hono"
    r"|keep|kept|hit\b|live up)|\bmiss(?:es|ed)?\b|\b(?:breach|broken|violat|failure)"
    r"|(?:falls?|drops?|is|are) (?:short|below|less than|lower than) (?!\d)"
)
_OF_FEE = rule(rf"% of ~{FEE}|\b(?:days?|months?) of ~service")
_RECEIVED = rule(r"entitle|receive|eligible|\b(?:will|shall|get|due|owed?|we|is|equals)\b")
_NOT_DOWNTIME = rule(r"notice|advance|maintenance|within|prior")
_LEAVING = rule(r"\b(?:may|can|right to|option to|entitled to|free to) ~(?:terminate|cancel)\b(?![^.]*credit)")
_ON_TOP = rule(r"\b(?:an (?:additional|extra)|a further|another) (?:(?:service )?credit of )?$")
_LONGEST_OUTAGE_IN_PROSE = 3 * 24 * 60  # Longer times in a sentence are deadlines.


class _Atom(NamedTuple):
    part: Band | Award
    passage: Passage


def _tier_band(passage: Passage, band: Band) -> Band | None:
    """The band, if it is one of availability or downtime and not some other comparison."""
    bare = passage.is_fragment
    if band.basis == "downtime":
        down = passage.near(12 if bare or passage.clause.role == "item" else 0, 0, DOWNTIME)
        fits = bare or band.highest <= _LONGEST_OUTAGE_IN_PROSE
        return band if down and fits and not passage.before(_NOT_DOWNTIME, band.begin, 20) else None
    if band.highest > LOWEST_AVAILABILITY:
        is_a_cap = band.lower == 100 or (band.upper == 100 and band.upper_inclusive and not band.lower)
        return None if is_a_cap else band
    if band.highest >= 20:
        return band if bare and band.upper_inclusive is False else None
    lost = band.lower is not None and DOWNTIME.search(passage.between(band.begin - 50, band.begin))
    return as_availability(band) if lost else None


def _atoms(passage: Passage, bands: Sequence[Band], free: Sequence[Quantity]) -> list[_Atom]:
    """The bands and amounts of a passage, in order."""
    kept = [band for band in (_tier_band(passage, band) for band in bands) if band]
    bare = passage.is_fragment and (bool(kept) or len(passage.words.split()) <= 4)
    awards = awards_in(passage, free, bare=bare, tiered=len(kept) > 1)
    if passage.is_fragment and not kept and (awards or len(passage.words) < 24):
        taken = {award.begin for award in awards}
        kept = [band for q in free if q.unit == "percent" and q.begin not in taken and (band := threshold(q))]
    if not awards and (worded := award_in_words(passage, or_nothing=bool(kept) or len(passage.words) < 20)):
        awards = [worded]
    if leaving := _LEAVING.search(passage.words):
        # What is paid back to a customer who leaves is no credit, and the level that lets them is no tier.
        awards = [award for award in awards if award.begin < passage.clause.begin + leaving.start()]
        kept = kept if awards else []
    return sorted((_Atom(part, passage) for parts in (kept, awards) for part in parts), key=lambda a: a.part.begin)


def _paired(atoms: Sequence[_Atom]) -> Iterator[tuple[_Atom, _Atom]]:
    """Each band with its amount. Where the counts differ, neighbours pair."""
    if any(isinstance(part, Band) and part.basis == "availability" and part.explicit for part, _ in atoms):
        atoms = [atom for atom in atoms if isinstance(atom.part, Award) or atom.part.basis == "availability"]
    bands, awards = ([atom for atom in atoms if isinstance(atom.part, kind)] for kind in (Band, Award))
    if len(bands) == len(awards):
        yield from zip(bands, awards, strict=True)
    elif len(bands) == 1 and awards and atoms[0].passage is atoms[-1].passage:
        yield bands[0], min(awards, key=lambda award: award.part.begin < bands[0].part.begin)
    elif awards and awards[0] is atoms[0] and (len(awards) == 1 or isinstance(atoms[-1].part, Band)):
        yield from ((band, award) for award, band in pairwise(atoms))
    else:
        yield from pairwise(atoms)


def _is_about_another_metric(passage: Passage) -> bool:
    if passage.about(AVAILABILITY):
        return False
    if passage.about(DOWNTIME):
        first = DOWNTIME.search(passage.words)
        return metric_in(passage.words[: first.start() if first else 0]) in ("recovery time", "latency", "jitter")
    if metric_in(passage.words) == "other" and not passage.near(1, 0, AVAILABILITY):
        return True
    return passage.about(OTHER_METRIC) or (passage.under(OTHER_METRIC) and not passage.under(AVAILABILITY, DOWNTIME))


def _is_a_piece(passage: Passage, atoms: Sequence[_Atom]) -> bool:
    """Whether a line makes sense only with its neighbours: it has half of a tier, or a bare threshold."""
    whole = any(isinstance(part, Award) for part, _ in atoms) and any(
        isinstance(p, Band) and p.explicit for p, _ in atoms
    )
    sentence = passage.words.endswith(".") and PROMISING.search(passage.words)
    return passage.is_fragment and not (whole or sentence or _BREACH.search(passage.words))


class ProseReader:
    """Takes passages in order. Fragments in a row are read as one run, like the cells of a flattened table."""

    def __init__(self, content: str, promised: Sequence[Decimal]) -> None:
        self.content, self.promised = content, promised
        self.tiers: list[Tier] = []
        self._run: list[_Atom] = []
        self._waiting: _Atom | None = None  # The band of a sentence that named no amount. The next one may.

    def read(self, passage: Passage) -> None:
        if not self._may_pay(passage) or _is_about_another_metric(passage):
            self.end_run()
            return
        bands, free = bands_in(passage)
        if rate := rate_in(passage, bands, free, evidence(self.content, passage.clause)):
            credit, taken = rate
            self.end_run()
            self._add(credit, passage, passage.clause.end)
            if first := first_step(passage, free, credit, taken):
                self._add(first, passage, passage.clause.end)
                return
            free = [q for q in free if (not taken or q.begin != taken.begin) and q.value != credit.per_percent]
            if not awards_in(passage, free):
                return
        atoms = _atoms(passage, bands, free)
        answers = self._waiting and passage.about(CREDIT) and len(atoms) == 1
        titles_a_column = not atoms and len(passage.words) <= 30 and all(isinstance(a.part, Band) for a in self._run)
        opens = len(atoms) == 1 and atoms[0].part.begin == passage.clause.begin
        completes = atoms and self._run and isinstance(self._run[-1].part, Band) and isinstance(atoms[0].part, Award)
        if atoms and not answers and (_is_a_piece(passage, atoms) or (completes and (passage.is_fragment or opens))):
            self._run.extend(atoms)
            self._waiting = None
        elif not titles_a_column:
            self.end_run()
            self._read_sentence(passage, atoms)

    def end_run(self) -> None:
        run, self._run = self._run, []
        bands = [part for part, _ in run if isinstance(part, Band)]
        if len(bands) > 1 or any(band.explicit for band in bands):
            self._pair(run)

    def _may_pay(self, passage: Passage) -> bool:
        if passage.clause.example_from == passage.clause.begin:
            return False
        if passage.about(CREDIT) or (self._run and len(passage.words) < 20):
            return True
        if not any(quantity.unit for quantity in passage.quantities):
            return False
        percents = [is_high(quantity) for quantity in passage.quantities if quantity.unit == "percent"]
        if self.promised and any(percents) and not all(percents) and passage.near(2, 0, AVAILABILITY):
            return True  # `Under 99%, you get 10% back.`
        follows_a_tier = bool(self.tiers) and passage.number - self.tiers[-1].start.number <= (
            8 if passage.is_fragment else 1
        )
        listed = passage.is_fragment or passage.clause.role == "item" or follows_a_tier
        return bool(
            listed and (self._run or follows_a_tier or passage.near(12, 6 * passage.is_fragment, CREDIT))
        ) or bool(_OF_FEE.search(passage.words))

    def _read_sentence(self, passage: Passage, atoms: Sequence[_Atom]) -> None:
        waiting, self._waiting = self._waiting, None
        awards = [part for part, _ in atoms if isinstance(part, Award)]
        if not awards:
            self._waiting = atoms[0] if len(atoms) == 1 and "terminat" not in passage.words else None
        elif len(awards) < len(atoms):
            self._pair(atoms)
        elif waiting and waiting.passage is passage.previous and _RECEIVED.search(passage.words):
            self._pair([waiting, atoms[0]])
        elif self._is_for_a_breach(passage):
            for level in self.promised:
                band = Band(awards[0].begin, awards[0].end, "availability", upper=level, upper_inclusive=False)
                self._add(tier_credit(evidence(self.content, passage.clause), band, awards[0]), passage, band.end)

    @staticmethod
    def _is_for_a_breach(passage: Passage) -> bool:
        """Whether an amount with no band is what any miss of the promise pays."""
        before = passage.previous
        follows = before and before.about(CREDIT) and not before.quantities and _BREACH.search(before.words)
        stated = _BREACH.search(passage.words) or (follows and passage.about(CREDIT))
        return bool(stated) and passage.near(1, 0, AVAILABILITY, DOWNTIME, SERVICE_LEVEL)

    def _pair(self, atoms: Sequence[_Atom]) -> None:
        for (band, here), (award, there) in _paired(atoms):
            if not isinstance(band, Band) or not isinstance(award, Award):
                continue
            if (
                band.basis == "downtime"
                or band.upper is not None
                or not award.value
                or here.is_fragment
                or len(atoms) > 4
            ):
                where = evidence(self.content, here.clause, there.clause)
                credit = tier_credit(where, band, self._in_all(award, there), prices_each_outage(here.words))
                self._add(credit, here, max(band.end, award.end))

    def _in_all(self, award: Award, passage: Passage) -> Award:
        """`An additional 15%` comes on top of the tier before it."""
        last = self.tiers[-1] if self.tiers else None
        if not last or last.credit.basis == "rate" or last.credit.unit != award.unit:
            return award
        on_top = 0 <= passage.number - last.start.number <= 1 and passage.before(_ON_TOP, award.begin, 40)
        return replace(award, value=last.credit.value + award.value) if on_top else award

    def _add(self, credit: Credit, passage: Passage, end: int) -> None:
        plan = named_plan(passage.clause.text[: max(end - passage.clause.begin, 0) + 40])
        if credit.basis == "rate" and 0 < passage.words.find(":") < 40:
            plan = plan or first_line(passage)
        self.tiers.append(Tier(credit, plan, (), passage))
