"""Definitions, in wordings that were written for these tests."""

import pytest
from pydantic import ValidationError
from wordings import read, terms

from slabwork import Slab, pipeline
from slabwork.stages.sla import Definition, FindDefinitions, SplitClauses, extract, extract_one
from slabwork.stages.text import NounPhrase, SplitSentences

MEANING = "a minute with no service."


@pytest.mark.parametrize(
    "text",
    [
        f'"Outage" means {MEANING}',
        f"“Outage” shall mean {MEANING}",
        f"‘Outage’ refers to {MEANING}",
        f"**Outage** is defined as {MEANING}",
        f"*Outage* is calculated as {MEANING}",
        f"<u>Outage</u> is {MEANING}",
        f'An "**Outage**" is {MEANING}',
        f'1.4 "Outage", for the purposes of this schedule, means {MEANING}',
        f'In this agreement, the term "Outage" means {MEANING}',
        f'Fees are due monthly, and "Outage" means {MEANING}',
        f"Outage means {MEANING}",
        f"An outage is defined as {MEANING}",
        f"We define an outage as {MEANING}",
        f"An Outage is {MEANING}",
        f'"Outage": {MEANING}',
        f"“Outage” – {MEANING}",
        f"**Outage:** {MEANING}\n\nReport each Outage.",
        f"Outage = {MEANING}",
        f"## Definitions\n\nOutage: {MEANING}",
        f"## Definitions\n\n- **Outage** — {MEANING}",
        f"## Definitions\n\n(a) Outage - {MEANING}",
        f"## Definitions\n\n**Outage.** {MEANING.capitalize()}",
        f"## Definitions\n\n**Outage**\n\n{MEANING}",
        f"## Definitions\n\n### 2.1 Outage\n\n{MEANING}",
        f"**1. Definitions**\n\n**Outage**: {MEANING}\n\n**2. Fees**\n\nLate fees: you must pay them.",
        f"The following definitions apply:\n\n- Outage: {MEANING}",
        f"In this SLA, these terms have the following meanings:\n\n**Outage** {MEANING}",
        f"| Term | Meaning |\n|--|--|\n| Outage | {MEANING} |",
        f"## Glossary\n\n| | |\n|--|--|\n| **Outage** | {MEANING} |",
        f"<h2>Definitions</h2><dl><dt>Outage</dt><dd>{MEANING}</dd></dl>",
    ],
)
def test_ways_to_define(text):
    assert {term.lower(): meaning.lower() for term, meaning in terms(read(text)).items()} == {"outage": MEANING}


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ('This schedule (the "SLA") binds Norvale Ltd ("Norvale", "we" or "us").', ["SLA", "Norvale", "us", "we"]),
        ("The storage service (the **Service**) is for you.", ["Service"]),
        ('We run servers (each a "Node", and together the "Cluster").', ["Node", "Cluster"]),
        ('The buyer, hereinafter referred to as "Client", pays.', ["Client"]),
        ('We may pause work (each such pause, a "Break").', ["Break"]),
        ('"Fault" or "Defect" means an error.', ["Fault", "Defect"]),
        ('"Service Level Objective" ("SLO") means the target.', ["Service Level Objective", "SLO"]),
        ("Available or Availability means that it works.", ["Available", "Availability"]),
        ('We consider the site "down" if three checks fail.', ["down"]),
        ('The level (as defined in the "Order Form") applies.', []),
        ("Set mode=fast in the file.", []),
        ('Use a clear subject (for example, "Help").', []),
        ('Write "Credit Request" in the subject line.', []),
        ('The software is provided "as is".', []),
        ("**Governing Law:** This agreement is governed by the law of Norway.", []),
        ("**Exclusions.** The SLA does not apply to trials.", []),
        ("**Note:** the portal may be slow.", []),
        ("This means that you pay less.", []),
        ("Do not use automated means to sign up.", []),
        ("Capitalized terms have the meanings given in the main agreement.", []),
        ("Service Credits are calculated as a share of the fee.", []),
        ("## Definitions\n\nThe following terms have these meanings.\n\n## Fees\n\n### Invoices\n\nWe send them.", []),
    ],
)
def test_names_and_what_defines_nothing(text, names):
    assert sorted(terms(read(text))) == sorted(names)


def test_a_meaning_runs_through_its_list_and_no_further():
    found = terms(read('"Excused" means:\n\n- storms;\n- strikes.\n\nFees are due. "Day" means 24 hours. Clocks vary.'))
    assert found == {"Excused": "storms; strikes.", "Day": "24 hours. Clocks vary."}


def test_a_definition_is_a_triple_with_its_evidence():
    text = 'Hello. "Uptime" is calculated as minutes up over all minutes.'
    (found,) = extract_one(text).stated(Definition)
    assert (found.term, found.predicate, found.text) == ("Uptime", "is calculated as", "minutes up over all minutes.")
    assert text[found.begin : found.end] == found.quote == text[7:]


def test_users_add_patterns():
    pattern = r"By (?P<term>[\w ]+) (?P<predicate>we mean) (?P<text>.+)"
    assert terms(extract_one("By quiet hours we mean the night.", patterns=[pattern]))["quiet hours"] == "the night."
    for bad in ("(", "no groups"):
        with pytest.raises(ValidationError, match=r"regular expression|needs the groups"):
            FindDefinitions(patterns=(bad,))


def test_subjects_come_from_noun_phrases_where_there_are_any():
    text = "The grace period that follows a late payment means ten days."
    find = pipeline(Slab[str]) >> SplitSentences() >> SplitClauses() >> FindDefinitions()
    assert not find(Slab[str](text))[Definition]
    parsed = Slab[str](text).add(NounPhrase, [NounPhrase(0, text.index(" means"))])
    assert [found.term for found in find(parsed)[Definition]] == ["grace period that follows a late payment"]


def test_other_contracts_give_definitions_and_no_commitments(shared):
    legal = shared / "data" / "legal"
    names = (
        "apache--license-2.0.txt",
        "github--terms.md",
        "openai--dpa.html",
        "zoom--terms.md",
        "google--cloud-terms.md",
    )
    for agreement in extract(*(legal / name for name in names)):
        record = agreement.to_json()
        assert len(record["definitions"]) >= 8, agreement.source
        assert not any(record[field] for field in ("commitments", "credits", "credit_cap", "claim_window"))
