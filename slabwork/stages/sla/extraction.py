"""The stages in their order, and the call that runs them on files."""

from collections.abc import Iterable
from pathlib import Path

from slabwork.dsl import Backend, Conversion, Pipeline, each, pipeline
from slabwork.slabs import Has, Raw, Slab
from slabwork.stages.ingest import ExtractText, read
from slabwork.stages.sla.agreement import Agreement
from slabwork.stages.sla.annotations import (
    Clause,
    Commitment,
    Condition,
    Credit,
    Definition,
    Exclusion,
    Party,
    Problem,
    Quantity,
)
from slabwork.stages.sla.assessor import AssessFacts
from slabwork.stages.sla.clauses import SplitClauses
from slabwork.stages.sla.commitments import FindCommitments
from slabwork.stages.sla.conditions import FindConditions
from slabwork.stages.sla.credits import FindCredits
from slabwork.stages.sla.definitions import FindDefinitions
from slabwork.stages.sla.exclusions import FindExclusions
from slabwork.stages.sla.parties import FindParties
from slabwork.stages.sla.quantities import FindQuantities
from slabwork.stages.text import Sentence, SplitSentences

Layers = (
    Has[Raw] | Has[Sentence] | Has[Clause] | Has[Quantity] | Has[Party] | Has[Definition] | Has[Commitment]
    | Has[Credit] | Has[Condition] | Has[Exclusion] | Has[Problem]
)  # fmt: skip


def find_facts(*, patterns: Iterable[str] = ()) -> Pipeline[Slab[str], str, Layers]:
    """From text to assessed facts. It uses headings, tables, emphasis and noun phrases where the slab has them."""
    return (
        pipeline(Slab[str]) >> SplitSentences() >> SplitClauses() >> FindQuantities() >> FindParties()
        >> FindDefinitions(patterns=tuple(patterns)) >> FindCommitments() >> FindCredits() >> FindConditions()
        >> FindExclusions() >> AssessFacts()
    )  # fmt: skip


def extractor(*, patterns: Iterable[str] = ()) -> Conversion[Slab[bytes], str, Layers]:
    """`find_facts` for a file of any kind that `ExtractText` reads."""
    return pipeline(Slab[bytes]) >> ExtractText() >> find_facts(patterns=patterns)


def extract(*inputs: str | Path, patterns: Iterable[str] = (), backend: Backend | None = None) -> list[Agreement]:
    """The facts of each document in these files, folders or archives."""
    return [*map(Agreement.of, each(extractor(patterns=patterns))(read(*inputs, backend=backend)).content)]


def extract_one(content: str | bytes, *, source: str = "", patterns: Iterable[str] = ()) -> Agreement:
    """The facts of a text, or of a file's bytes, whose kind is told from the suffix of `source`."""
    if isinstance(content, str):
        return Agreement.of(find_facts(patterns=patterns)(Slab[str](content, id=source)))
    return Agreement.of(extractor(patterns=patterns)(Slab[bytes](content, id=source)))
