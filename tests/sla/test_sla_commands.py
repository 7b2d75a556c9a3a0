"""`slabwork sla`, and the comparisons behind it."""

import csv
import io
import json
from pathlib import Path

import pytest
from selectolax.lexbor import LexborHTMLParser

from slabwork.cli import main
from slabwork.stages import sla
from slabwork.stages.sla import Agreement, Commitment, Party

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def kb(tmp_path_factory, slabwork):
    path = tmp_path_factory.mktemp("sla") / "kb.ttl"
    slabwork("sla", "extract", EXAMPLES / "slas", "--out", path)
    return path


@pytest.fixture
def run(capsys):
    def run(*arguments, status=0):
        try:
            found = main(["sla", *map(str, arguments)])
        except SystemExit as exit:
            found = exit.code
        out, err = capsys.readouterr()
        assert found == status, err
        return [*map(json.loads, out.splitlines())] if "--json" in arguments else err if status else out

    return run


def test_extract_prints_the_documented_fields(run):
    (record,) = run("extract", EXAMPLES / "slas" / "pellin-hosting.html", "--json")
    assert (record["source"], record["provider"], record["service"]) == (
        "pellin-hosting.html",
        "Pellin",
        "Managed Servers",
    )
    (credit,) = record["credits"]
    assert {"basis": "rate", "value": 5, "unit": "percent", "per_minutes": 30, "lower": None}.items() <= credit.items()
    assert {"value": 7, "unit": "day", "event": "incident"}.items() <= record["claim_window"].items()
    assert (record["credit_cap"]["value"], record["minimum_outage"], record["problems"]) == (50, None, [])


def test_extract_finishes_the_rest_when_a_document_fails(run, tmp_path):
    (tmp_path / "bad.pdf").write_bytes(b"%PDF-1.4 torn")
    inputs = (tmp_path / "bad.pdf", EXAMPLES / "slas" / "tarnwick-crm.md")
    assert "bad.pdf" in run("extract", *inputs, "--out", tmp_path / "kb.nt", status=1)
    assert sla.KnowledgeBase.load(tmp_path / "kb.nt").sources == ["tarnwick-crm.md"]


def test_a_file_that_is_no_base_is_left_alone(run, tmp_path):
    (tmp_path / "notes.ttl").write_text("my notes")
    assert "cannot be read" in run("extract", EXAMPLES / "slas", "--out", tmp_path / "notes.ttl", status=1)
    assert (tmp_path / "notes.ttl").read_text() == "my notes"


def test_credit(run, kb):
    (owed,) = run("credit", kb, "--source", "tarnwick-crm.md", "--uptime", "98.5", "--period", "2026-01", "--json")
    assert (owed["breached"], owed["credit"], owed["deadline"]) == (True, {"value": 7, "unit": "day"}, "2026-02-28")
    shown = run(
        "credit", kb, "--source", "norvale-storage.md", "--outages", EXAMPLES / "outages.csv", "--plan", "Standard"
    )
    assert "2026-04-30" in shown
    assert "“At least 99% but below 99.9% 10%”" in shown


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["credit", "--source", "norvale", "--uptime", "99"], 1, "nearest are: norvale-storage.md"),
        (["credit", "--source", "tarnwick-crm.md", "--uptime", "101"], 2, "above 100"),
        (["credit", "--source", "tarnwick-crm.md", "--uptime", "9", "--period", "May"], 1, "no period"),
        (["credit", "--source", "tarnwick-crm.md"], 2, "--uptime"),
        (["query", "SELECT nonsense"], 1, "no SPARQL"),
        (["recommend", "--min-uptime", "nan"], 2, "not a number"),
    ],
)
def test_bad_input_is_explained(run, kb, arguments, status, message):
    assert message in run(arguments[0], kb, *arguments[1:], status=status)


def test_query(run, kb):
    assert run("query", kb, "SELECT (MAX(?v) AS ?most) { [] a sla:CreditCap ; sla:value ?v }", "--json") == [
        {"most": 100}
    ]


def test_compare_gives_the_downtime_that_each_allows(run, kb):
    offers = [(o["provider"], o["allowed_downtime_minutes"]) for o in run("compare", kb, "--json")]
    assert offers == [("Pellin", 0), ("Norvale", 4.32), ("Quillmere", 64.8), ("Norvale", 43.2), ("Tarnwick", 216)]
    assert "43.2 minutes" in run("compare", kb)
    assert len(list(csv.DictReader(io.StringIO(run("compare", kb, "--csv"))))) == 5
    assert len(LexborHTMLParser(run("compare", kb, "--format", "html")).css("tbody tr")) == 5


@pytest.mark.parametrize("text", ["<b>Gold</b> & co", "=1+1", " @SUM(A1)", '+"a",b'])
def test_text_stays_text_in_html_and_csv(text):
    promise = Commitment(0, 1, "availability", sla.owed.percentage(99), "percent", scope=text)
    offers = sla.compare([Agreement(text, (Party(0, 1, "provider", text), promise))])
    assert [cell.text() for cell in LexborHTMLParser(sla.to_html(offers)).css("td")[:3]] == [text] * 3
    assert list(csv.reader(io.StringIO(sla.to_csv(offers))))[1][:3] == [text if "<" in text else f"'{text}"] * 3


def test_recommend_ranks_by_needs_and_says_why(run, kb):
    ranked = run("recommend", kb, "--min-uptime", "99.9", "--min-claim-days", "14", "--max-response", "60", "--json")
    assert [(one["provider"], one["plan"], one["meets_needs"]) for one in ranked[:3]] == [
        ("Norvale", "Premium", True),
        ("Norvale", "Standard", True),
        ("Quillmere", None, False),
    ]
    assert ranked[2]["reasons"][-1] == "unknown: the fastest response was not found"
    assert "fails: the claim window is 7 days (need: at least 14 days)" in ranked[3]["reasons"]


def test_diff_shows_what_changed_and_not_what_moved(run, tmp_path, kb):
    old = EXAMPLES / "slas" / "norvale-storage.md"
    text = old.read_text().replace("## 1.", "Welcome.\n\n## 1.").replace("within 30", "within 10")
    text = text.replace("| 25% |", "| 20% |").replace("- the customer's", "- solar flares;\n- the customer's")
    (tmp_path / "new.md").write_text(text)
    changes = run("diff", old, tmp_path / "new.md", "--json")
    assert [(c["change"], c["what"], c["old"] and c["old"]["summary"], c["new"]["summary"]) for c in changes] == [
        ("changed", "credit (Standard)", "25% if 95 <= availability < 99", "20% if 95 <= availability < 99"),
        ("changed", "claim window", "30 days from the period end", "10 days from the period end"),
        ("added", "exclusion", None, "solar flares"),
    ]
    assert "solar flares" in run("diff", old, tmp_path / "new.md")
    assert run("diff", kb, EXAMPLES / "slas", "--json") == []
