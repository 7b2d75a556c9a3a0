"""Finds credits in tables, lists and prose, and sorts them into schedules."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from slabwork.dsl import Annotator, Settings
from slabwork.slabs import Slab
from slabwork.stages.sla.annotations import Clause, Commitment, Credit, Quantity
from slabwork.stages.sla.awards import Award, award_in_words, awards_in, prices_each_outage, rate_in
from slabwork.stages.sla.bounds import LOWEST_AVAILABILITY, Band, as_availability, bands_in, threshold
from slabwork.stages.sla.commitments import usual_period
from slabwork.stages.sla.credit_tables import Tier, tier_credit, tiers_in_table
from slabwork.stages.sla.language import AVAILABILITY, CREDIT, DOWNTIME, EXAMPLE, FEE, OTHER_METRIC, SERVICE_LEVEL, rule
from slabwork.stages.sla.passages import Passage, evidence, grids_of, lead_in, passages_of
from slabwork.stages.sla.scopes import distinctive, named_plan, phrases_near, telling_apart
from slabwork.stages.sla.tiers import describe, schedules

_BREACH = rule(
    r"(?:fail\w*+ to|not|unable to|n't) (?:\w++ )?(?:meet|met|achiev|reach|maintain|deliver|provide|satisf|fulfil"
    r"|hono|keep|kept)|\bmiss(?:es|ed)?\b|\b(?:breach|broken|violat)|(?:falls?|drops?|is|are) (?:short|below"
    r"|less than|lower than)|failure"
)
_OF_FEE = rule(rf"% of ~{FEE}|\b(?:days?|months?) of ~service")
_RECEIVED = rule(r"entitle|receive|eligible|\bwill\b|\bshall\b|\bget\b|\bdue\b|owe|\b(?:we|is|equals)\b")
_NOT_DOWNTIME = rule(r"notice|advance|maintenance|within|prior")
_Atom = tuple[Band | Award, Passage]


def _atoms(passage: Passage, bands: Sequence[Band], free: Sequence[Quantity], about: str) -> list[Band | Award]:
    """The bands and amounts of a passage, in order."""
    atoms: list[Band | Award] = []
    bare = passage.is_fragment
    for band in bands:
        highest = max(band.lower or 0, band.upper or 0)
        if band.basis == "downtime":
            if (
                DOWNTIME.search(about)
                and not passage.before(_NOT_DOWNTIME, band.begin, 20)
                and (highest <= 4320 or bare)
            ):
                atoms.append(band)
        elif (
            highest > LOWEST_AVAILABILITY
            and (highest < 100 or band.lower or not band.upper_inclusive)
            and band.lower != 100
        ) or (bare and band.upper is not None and not band.upper_inclusive and highest >= 20):
            atoms.append(band)
        elif band.lower is not None and passage.before(DOWNTIME, band.begin, 50) and highest < 20:
            atoms.append(as_availability(band))
    awards = awards_in(passage, free, bare=bare, tiered=len(atoms) > 1)
    if bare and not atoms and (awards or len(passage.words) < 24):
        taken = {award.begin for award in awards}
        lone = (threshold(q) for q in free if q.unit == "percent" and q.begin not in taken)
        atoms += filter(None, lone)
    if not awards and (worded := award_in_words(passage, or_nothing=bool(atoms) or len(passage.words) < 20)):
        awards = [worded]
    return sorted([*atoms, *awards], key=lambda atom: atom.begin)


def _paired(atoms: Sequence[_Atom]) -> Iterator[tuple[_Atom, _Atom]]:
    """Each band with its amount. Where the counts differ, neighbours pair."""
    if any(isinstance(a, Band) and a.basis == "availability" and a.explicit for a, _ in atoms):
        atoms = [(a, p) for a, p in atoms if isinstance(a, Award) or a.basis == "availability"]
    bands, awards = ([atom for atom in atoms if isinstance(atom[0], kind)] for kind in (Band, Award))
    if len(bands) == len(awards):
        yield from zip(bands, awards, strict=True)
    elif len(bands) == 1 == len({id(passage) for _, passage in atoms}) and awards:
        yield bands[0], min(awards, key=lambda award: award[0].begin < bands[0][0].begin)
    elif bands and awards:
        award_first = (isinstance(atoms[0][0], Award) and isinstance(atoms[-1][0], Band)) or (
            len(awards) == 1 and awards[0] is atoms[0]
        )
        for one, other in pairwise(atoms):
            band, award = (other, one) if award_first else (one, other)
            if isinstance(band[0], Band) and isinstance(award[0], Award):
                yield band, award


class _Prose:
    """Reads the passages outside credit tables. Fragments in a row are read as one run, like a flattened table."""

    def __init__(self, content: str, passages: Sequence[Passage], promises: Sequence[Commitment]) -> None:
        self.content, self.passages, self.promises = content, passages, promises
        self.tiers: list[Tier] = []
        self.run: list[_Atom] = []
        self.waiting: list[_Atom] = []
        """The band of a sentence that named no amount. The next sentence may."""

    def read(self, passage: Passage) -> None:
        words = passage.words
        pays = bool(CREDIT.search(words))
        if not (passage.quantities or pays or (self.run and len(words) < 20)):
            return self.end_run()
        near = lead_in(self.passages, passage, 12 if passage.is_fragment or passage.clause.role == "item" else 1)
        if passage.is_fragment:
            near += " ".join(other.words for other in self.passages[passage.number : passage.number + 6] if other.is_fragment)
        listed = passage.is_fragment or passage.clause.role == "item" or _OF_FEE.search(words)
        if not (pays or (listed and (self.run or CREDIT.search(near) or _OF_FEE.search(words)))) or _off_topic(
            self.passages, passage
        ):
            return self.end_run()
        bands, free = bands_in(passage)
        if example := EXAMPLE.search(words):
            limit = passage.clause.begin + example.start()
            bands, free = [b for b in bands if b.end < limit], [q for q in free if q.end < limit]
        if rate := rate_in(passage, bands, free, evidence(self.content, passage.clause)):
            credit, taken = rate
            self.end_run()
            if not example or taken:
                self.add(credit, passage, passage.clause.end)
            free = [q for q in free if not taken or q.begin != taken.begin]
            if not any(quantity.value != credit.per_percent for quantity in free if awards_in(passage, [quantity])):
                return None
        atoms = [(atom, passage) for atom in _atoms(passage, bands, free, f"{words} {near}" if listed else words)]
        if (
            passage.is_fragment
            and atoms
            and not _BREACH.search(words)
            and not (self.waiting and pays and len(atoms) == 1)
        ):
            self.run += atoms
            self.waiting = []
        elif atoms or len(words) > 30 or any(isinstance(atom, Award) for atom, _ in self.run):  # Not a column's title.
            self.end_run()
            self.read_sentence(passage, atoms, near)
        return None

    def read_sentence(self, passage: Passage, atoms: Sequence[_Atom], near: str) -> None:
        waiting, self.waiting = self.waiting, []
        awards = [atom for atom, _ in atoms if isinstance(atom, Award)]
        if not awards:
            self.waiting = list(atoms) if len(atoms) == 1 and "terminat" not in passage.words else []
        elif len(awards) < len(atoms):
            self.pair(atoms)
        elif waiting and passage.number - waiting[0][1].number == 1 and _RECEIVED.search(passage.words):
            self.pair([*waiting, atoms[0]])
        elif _BREACH.search(passage.words) and _is_about_availability(f"{passage.words} {near}"):
            for level in dict.fromkeys(promise.value for promise in self.promises):
                band = Band(awards[0].begin, awards[0].end, "availability", upper=level, upper_inclusive=False)
                self.add(tier_credit(evidence(self.content, passage.clause), band, awards[0]), passage, band.end)

    def end_run(self) -> None:
        run, self.run = self.run, []
        if any(isinstance(atom, Band) for atom, _ in run):
            self.pair(run)

    def pair(self, atoms: Sequence[_Atom]) -> None:
        for (band, here), (award, there) in _paired(atoms):
            assert isinstance(band, Band) and isinstance(award, Award)  # noqa: PT018
            if band.basis == "availability" and band.upper is None and award.value:
                continue
            each = prices_each_outage(here.words)
            credit = tier_credit(evidence(self.content, here.clause, there.clause), band, award, each)
            self.add(credit, here, max(band.end, award.end))

    def add(self, credit: Credit, passage: Passage, end: int) -> None:
        self.tiers.append(
            Tier(credit, named_plan(passage.clause.text[: max(end - passage.clause.begin, 0) + 40]), (), passage.number)
        )


def _is_about_availability(words: str) -> bool:
    return bool(AVAILABILITY.search(words) or DOWNTIME.search(words) or SERVICE_LEVEL.search(words))


def _off_topic(passages: Sequence[Passage], passage: Passage) -> bool:
    """Whether a passage is about another metric, or is part of a worked example."""
    if "example" in passage.heading.lower():
        return True
    for words in (passage.words, lead_in(passages, passage, 0)):
        if AVAILABILITY.search(words) or DOWNTIME.search(words):
            break
        if OTHER_METRIC.search(words):
            return True
    previous = passages[passage.number - 1]
    return passage.number > 0 and previous.clause.block == passage.clause.block and bool(EXAMPLE.match(previous.words))


def _continues(passages: Sequence[Passage], ladder: Sequence[Tier], tier: Tier) -> bool:
    """Whether a tier is the next of a list, and not the first of another."""
    last, basis = ladder[-1], tier.credit.basis
    if tier.in_table or last.in_table:
        return tier.first == last.first
    if tier.first - last.first > 6 or (tier.label and tier.label != ladder[0].label):
        return False
    if len(ladder) > 1 and passages[tier.first].clause.section != passages[last.first].clause.section:
        return False
    steps = [one.credit for one in (*ladder[-2:], tier) if one.credit.basis == basis != "rate"]
    harms = [credit.lower or 0 if basis == "downtime" else -(credit.upper or 101) for credit in steps]
    pays = [credit.value for credit in steps if credit.unit == tier.credit.unit]
    return any(
        harms == sorted(set(harms), reverse=back) and pays == sorted(pays, reverse=back) for back in (False, True)
    )


def _names_over(passages: Sequence[Passage], first: int) -> list[str | None]:
    """Names in the lines that lead into a schedule, and in its headings."""
    names: list[str | None] = []
    for passage in reversed(passages[max(first - 4, 0) : first]):
        if passage.clause.role == "cell" or (passage.is_fragment and any(q.unit for q in passage.quantities)):
            break
        text, end = passage.clause.text, passage.clause.end
        names += phrases_near(passage, end, end, 0)[: 4 if passage.is_fragment else 3]
        if (passage.clause.role == "heading" and distinctive(text)) or not passage.is_fragment:
            break
    return names + [distinctive(title) for title in reversed(passages[first].clause.section.split("\n"))]


def _scheduled(passages: Sequence[Passage], tiers: Sequence[Tier]) -> list[Credit]:
    ladders: list[list[Tier]] = []
    for tier in sorted(tiers, key=lambda tier: tier.first):
        if ladders and _continues(passages, ladders[-1], tier):
            ladders[-1].append(tier if tier.in_table else tier._replace(label=ladders[-1][0].label))
        else:
            ladders.append([tier])
    # A summary that repeats one tier of a schedule is no schedule.
    full = {describe(t.credit) for ladder in ladders if len(ladder) > 1 for t in ladder}
    ladders = [
        ladder for ladder in ladders if len(ladder) > 1 or ladder[0].label or describe(ladder[0].credit) not in full
    ]
    ladders = [ladder for ladder in ladders if any(tier.credit.value for tier in ladder)]
    options = []
    for ladder in ladders:
        over = _names_over(passages, ladder[0].first)
        options.append(
            [next(filter(None, map(named_plan, filter(None, over[:4]))), None), *over[:4], *ladder[0].hints, *over[4:]]
        )
    scopes = telling_apart(options, [tuple(describe(tier.credit) for tier in ladder) for ladder in ladders])
    credits, seen = [], set()
    for number, (ladder, scope) in enumerate(zip(ladders, scopes, strict=True), 1):
        own = [replace(tier.credit, schedule=number, scope=tier.label or scope) for tier in ladder]
        if (key := tuple((describe(credit), credit.scope) for credit in own)) not in seen:
            seen.add(key)
            credits += own
    return credits


def _implied(
    passages: Sequence[Passage], credits: Sequence[Credit], promises: Sequence[Commitment]
) -> Iterator[Commitment]:
    """A promise that shows only as the top edge of a schedule."""
    levels, period, groups = {promise.value for promise in promises}, None, schedules(credits)
    for schedule in groups:
        paying = [c for c in schedule if c.basis != "downtime" and c.upper is not None and c.value]
        if not (top := max(paying, key=lambda c: c.upper or 0, default=None)) or top.upper is None:
            continue
        free = [c for c in schedule if not c.value and c.lower is not None and c.lower >= top.upper]
        source = min(free, key=lambda c: c.lower or 0, default=top)
        level = source.upper if source is top else source.lower
        assert level is not None
        backed = any(0 <= own - top.upper <= (0.1 if top.upper_inclusive else 0) for own in levels) or level in levels
        if not backed and (not levels or (len(groups) > 1 and top.scope and (free or not top.upper_inclusive))):
            period = period or usual_period(passages)
            yield Commitment(
                source.begin, source.end, "availability", level, "percent", period, top.scope, quote=source.quote
            )


def _triggers(content: str, passages: Sequence[Passage]) -> Iterator[Commitment]:
    """A promise that shows only as the level below which a credit is due."""
    for passage in passages:
        words = passage.words
        if "%" in words and CREDIT.search(words) and AVAILABILITY.search(words) and not EXAMPLE.search(words):
            for band in bands_in(passage)[0]:
                if band.basis == "availability" and band.upper and band.upper > LOWEST_AVAILABILITY:
                    where, period = evidence(content, passage.clause), usual_period(passages)
                    yield Commitment(**where, metric="availability", value=band.upper, unit="percent", period=period)


class FindCredits(Settings, Annotator[Slab[str, Clause, Quantity, Commitment], Slab[str, Credit]], frozen=True):
    """Marks credit tiers and rates. A promise that shows only as a table's top edge is added to the commitments."""

    def annotate(self, slab: Slab[str, Clause, Quantity, Commitment]) -> Slab[str, Credit]:
        passages, content = passages_of(slab), slab.content
        promises = [commitment for commitment in slab[Commitment] if commitment.metric == "availability"]
        prose, tiers, read = _Prose(content, passages, promises), [], set()
        for grid in grids_of(passages):
            if found := tiers_in_table(content, passages, grid):
                tiers += found
                read.add(grid.cells[0].clause.block)
        for passage in passages:
            if passage.clause.role == "cell":
                prose.end_run()
            if passage.clause.role != "cell" or passage.clause.block not in read:
                prose.read(passage)
        prose.end_run()
        tiers += prose.tiers
        # Other contracts have refunds too. Without a word of service levels, they are not these.
        if (
            not promises
            and not any(t.credit.basis == "availability" for t in tiers)
            and not any(SERVICE_LEVEL.search(p.words) for p in passages[:8])
        ):
            tiers = []
        credits = _scheduled(passages, tiers)
        implied = list(_implied(passages, credits, promises))
        if not promises and not implied:
            implied = list(_triggers(content, passages))[:1]
        return slab.add(Commitment, implied).put(Credit, credits)
