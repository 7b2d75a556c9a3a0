"""The stages as stages: quantities, order, backends and awkward input."""

import pickle
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from wordings import PROMISE, read

from slabwork import PipelineError, Slab, pipeline
from slabwork.backends import Processes
from slabwork.stages import sla
from slabwork.stages.sla import Clause, Credit, Fact, Quantity, find_facts
from slabwork.stages.sla.clauses import LONGEST_CLAUSE

SAMPLES = Path(__file__).parents[2] / "examples" / "slas"
FIND = find_facts()


def test_case_25_money_a_duration_and_an_edge():
    slab = FIND(Slab[str]("A credit of 1,250.50 EUR applies within thirty (30) days if uptime is below 99.95%."))
    quantities = [(quantity.value, quantity.unit) for quantity in slab[Quantity]]
    assert quantities == [(Decimal("1250.50"), "EUR"), (30, "day"), (Decimal("99.95"), "percent")]
    credit = slab.one(Credit)
    assert (credit.value, credit.unit) == (Decimal("1250.50"), "EUR")
    assert (credit.upper, credit.upper_inclusive) == (Decimal("99.95"), False)


@pytest.mark.parametrize(
    ("text", "value", "unit"),
    [
        ("15 (fifteen) calendar days", "15", "day"),
        ("forty-five business days", "45", "business day"),
        ("one hundred and twenty minutes", "120", "minute"),
        ("ninety-nine point nine five per cent", "99.95", "percent"),
        ("ten percent (10%)", "10", "percent"),
        ("99,999 %", "99.999", "percent"),
        ("€1.250,50", "1250.5", "EUR"),
        ("$ 2,000", "2000", "USD"),
        ("half an hour", "0.5", "hour"),
        ("3h 39m", "219", "minute"),
        ("00:05:01", "301", "second"),
        ("the sixtieth (60th) day", "60", "day"),
        (".5%", "0.5", "percent"),
        ("10x", "10", "times"),
    ],
)
def test_quantities_are_exact(text, value, unit):
    assert [(str(quantity.value), quantity.unit) for quantity in FIND(Slab[str](text))[Quantity]] == [(value, unit)]


def test_the_order_is_checked():
    with pytest.raises(PipelineError, match="FindCredits needs"):
        pipeline(Slab[str]) >> sla.FindCredits()


def test_a_second_run_changes_nothing():
    slab = sla.extractor()(Slab[bytes]((SAMPLES / "norvale-storage.md").read_bytes(), id="a.md"))
    assert sla.Agreement.of(FIND(slab)) == sla.Agreement.of(slab) == sla.Agreement.of(pickle.loads(pickle.dumps(slab)))


def test_processes_give_the_same_facts():
    pytest.importorskip("multiprocess")
    with Processes(workers=2) as backend:
        assert sla.extract(SAMPLES, backend=backend) == sla.extract(SAMPLES)


def test_line_ends_and_wrapping_change_nothing():
    text = (SAMPLES / "norvale-storage.md").read_text()
    wrapped = text.replace("at least", "at\nleast").replace("within 30", "within\n30").replace("\n", "\r\n")
    assert sla.diff(read(text), read(wrapped)) == []


PIECES = ["99.9%", "10%", "0", "1/30", "30 minutes", "2 days", "<", "≥", "-", "and", "to", "for each", "credit",
"uptime",
          "downtime", "not exceed", "maximum", "within", "claim", '"A"', "**B**", "means", ":", "(", ")", "=", ".", "|",
          "\n", "\n\n", "\t", "İß", "excludes", "Gold plan", "\n## Definitions\n",
          "\n\n| a | b |\n|-|-|\n|"]  # fmt: skip


@given(st.lists(st.sampled_from(PIECES), max_size=60), st.sampled_from(["a.md", "a.txt"]))
def test_any_text_gives_facts_that_can_be_used(pieces, name):
    slab = sla.extractor()(Slab[bytes]((PROMISE + " ".join(pieces)).encode(), id=name))
    assert all(fact.quote == " ".join(slab.text(fact).split()) for fact in slab[Fact])
    agreement = sla.Agreement.of(slab)
    assert list(sla.KnowledgeBase([agreement])) == [agreement]
    assert sla.credit_for_uptime(agreement, 98).reason


@pytest.mark.parametrize("piece", ["a", " ", "9", '"', "(", "9.", "A ", "99% < ", "not ", "one "])
def test_rules_never_see_more_than_a_clause_of_a_long_line(piece):
    slab = FIND(Slab[str](f"{PROMISE}credit {piece * (20_000 // len(piece))} end"))
    assert max(len(clause.text) for clause in slab[Clause]) <= LONGEST_CLAUSE


def test_an_empty_document_states_nothing():
    record = sla.extract_one("").to_json()
    assert not any(record.values())
