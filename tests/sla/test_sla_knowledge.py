"""The ontology, the assessor and the knowledge base."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import pyshacl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rdflib import OWL, RDF, SH, SKOS, Graph, Literal, URIRef
from wordings import PROMISE, read

from slabwork import InputError
from slabwork.stages import sla
from slabwork.stages.sla import Agreement, ClaimWindow, Commitment, Credit, CreditCap, Definition, KnowledgeBase
from slabwork.stages.sla.triples import SLA
from slabwork.stages.sla.vocabulary import PROPERTIES

HERE = Path(__file__).parent
SUFFIXES = [".ttl", ".nt", ".jsonld"]


@pytest.fixture(scope="module")
def samples():
    return sla.extract(HERE.parents[1] / "examples" / "slas")


@pytest.fixture(scope="module")
def base(samples):
    return KnowledgeBase(samples)


@pytest.fixture(scope="module")
def shapes():
    return Graph().parse(sla.SHAPES)


def test_the_ontology_declares_every_term_in_use(base, shapes):
    ontology = Graph().parse(sla.ONTOLOGY)
    used = {term for triple in base.graph for term in triple} | set(shapes.objects(None, SH.path))
    used |= set(shapes.objects(None, RDF.first)) - set(shapes.subjects())
    used |= {URIRef(iri) for fields in PROPERTIES.values() for iri in fields.values()}
    assert {term for term in used if term in SLA} <= set(ontology.subjects(RDF.type))
    assert (SLA.Credit, RDF.type, OWL.Class) in ontology
    assert (SLA["business-day"], SKOS.prefLabel, Literal("business day")) in ontology


numbers = st.sampled_from([Decimal(-1), Decimal(0), Decimal("99.5"), Decimal(100), Decimal(2000), "ten"])
edges = st.none() | numbers
units = st.sampled_from(["percent", "day", "EUR", "times", "furlong", None])
spans = (st.just(0), st.just(1))
facts = st.one_of(
    st.builds(Commitment, *spans, st.sampled_from(["availability", "latency", "joy"]), numbers, units,
              st.sampled_from(["month", "week", None])),
    st.builds(Credit, *spans, st.sampled_from(["availability", "downtime", "rate", "luck"]), numbers, units, edges,
              edges, st.booleans(), st.booleans(), per_minutes=edges),
    st.builds(Credit, *spans, st.just("availability"), st.just(Decimal(5)), st.just("percent"),
              st.sampled_from([None, Decimal(98), Decimal(99)]), st.sampled_from([Decimal(99), Decimal(100)])),
    st.builds(CreditCap, *spans, numbers, units),
    st.builds(ClaimWindow, *spans, numbers, units, st.sampled_from(["incident", "dawn", None])),
)  # fmt: skip


@settings(max_examples=30)
@given(st.lists(facts, min_size=4, max_size=10, unique=True))
def test_the_assessor_agrees_with_pyshacl(shapes, stated):
    agreement = Agreement.sorted("x", stated)
    graph = KnowledgeBase([agreement]).graph
    report = pyshacl.validate(graph, shacl_graph=shapes)[1]
    theirs = {
        (report.value(r, SH.focusNode), report.value(r, SH.resultSeverity), report.value(r, SH.resultMessage))
        for r in report.objects(None, SH.result)
    }
    severities = {SLA.violation: SH.Violation, SLA.warning: SH.Warning}
    assert theirs == {(fact, severities[p], why) for fact, p, why in graph if p in severities}


def test_gaps_and_overlaps_are_reported_and_kept(samples):
    problems = {a.source.split("-")[0]: [(p.severity, p.message[:14]) for p in a.problems] for a in samples}
    assert problems["norvale"] == []
    assert problems["quillmere"] == [("warning", "There is a gap")]
    assert problems["tarnwick"] == [("warning", "This tier over")] * 2
    assert all(agreement.sound(Credit) == agreement.stated(Credit) for agreement in samples)


def test_a_fact_out_of_range_stays_visible():
    agreement = read("# SLA\n\nWe guarantee 999% uptime.")
    record = agreement.to_json()
    assert [c["value"] for c in record["commitments"]] == [999]
    assert [p["severity"] for p in record["problems"]] == ["violation"]
    assert agreement.sound(Commitment) == sla.compare([agreement]) == []


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_base_reads_back_whole(tmp_path, samples, base, suffix):
    base.save(tmp_path / f"kb{suffix}")
    loaded = KnowledgeBase.load(tmp_path / f"kb{suffix}")
    assert list(loaded) == samples
    assert loaded.serialize(sla.format_of(f"kb{suffix}")) == (tmp_path / f"kb{suffix}").read_bytes()


@pytest.mark.parametrize("suffix", SUFFIXES)
@given(text=st.text(st.sampled_from("\"'\\<>#.{}@^ \n\r\t\x00\x0c\x85\u2028aun0é🚀"), min_size=1))
def test_text_stays_text(tmp_path_factory, suffix, text):
    agreement = Agreement(text, (Definition(0, 1, text, "means", text, "label", quote=text),))
    path = tmp_path_factory.getbasetemp() / f"text{suffix}"
    KnowledgeBase([agreement]).save(path)
    assert list(KnowledgeBase.load(path)) == [agreement]


def test_case_26_eleven_nines_and_an_odd_term(tmp_path, slabwork):
    text = f'{PROMISE}Durability is 99.999999999%.\n\n**Tier "Gold" / EU** means the best tier.'
    (tmp_path / "a.md").write_text(text)
    for name in ("one.ttl", "two.ttl"):
        slabwork("sla", "extract", tmp_path / "a.md", "--out", tmp_path / name)
    assert (tmp_path / "one.ttl").read_bytes() == (tmp_path / "two.ttl").read_bytes()
    graph = Graph().parse(tmp_path / "one.ttl")
    values = {graph.value(c, SLA.metric): graph.value(c, SLA.value).toPython() for c in graph.subjects(SLA.metric)}
    assert values == {SLA.availability: Decimal("99.9"), SLA.durability: Decimal("99.999999999")}
    term = graph.value(None, SKOS.prefLabel, Literal('Tier "Gold" / EU'))
    assert term.n3() == "<urn:slabwork:document:a.md#term-Tier%20%22Gold%22%20%2F%20EU>"


def test_a_changed_document_replaces_only_its_own_facts(samples):
    old, new = (replace(read(f"{PROMISE}Claim credits within {n} days."), source="norvale") for n in (10, 20))
    base, note = KnowledgeBase([*samples, old]), (URIRef("urn:slabwork:document:norvale"), SKOS.note, Literal("mine"))
    base.graph.add(note)
    base.add(new)
    assert set(base.graph) == {*KnowledgeBase([*samples, new]).graph, note}


def test_a_fact_keeps_its_iri_when_it_moves():
    bases = [KnowledgeBase([read(PROMISE.replace("We", f"{filler}We"))]) for filler in ("", "Hello there. ")]
    first, second = (set(base.graph.subjects(RDF.type, SLA.Commitment)) for base in bases)
    assert first == second != set()


def test_updaters_do_not_lose_each_others_facts(tmp_path, samples):
    def add(agreement):
        with KnowledgeBase.updating(tmp_path / "kb.ttl") as base:
            base.add(agreement)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, samples))
    assert list(KnowledgeBase.load(tmp_path / "kb.ttl")) == samples


def test_a_base_of_format_1_still_opens_and_a_newer_one_does_not(tmp_path):
    saved = HERE / "format-1.ttl"
    assert str(sla.credit_for_uptime(KnowledgeBase.load(saved)["tarnwick-crm.md"], 98).credit) == "7 days"
    (tmp_path / "new.ttl").write_text(saved.read_text().replace("formatVersion 1", "formatVersion 2"))
    with pytest.raises(InputError, match="format 2"):
        KnowledgeBase.load(tmp_path / "new.ttl")


def test_a_hand_edit_of_the_wrong_type_is_a_problem(tmp_path):
    (tmp_path / "kb.ttl").write_text((HERE / "format-1.ttl").read_text().replace("value 99.5", 'value "high"'))
    (agreement,) = KnowledgeBase.load(tmp_path / "kb.ttl")
    assert [c.value for c in agreement.stated(Commitment)] == ["high"]
    assert agreement.sound(Commitment) == []


def test_the_example_queries(base):
    answers = {example.name: base.query(example.text) for example in sla.EXAMPLE_QUERIES}
    assert all(answer.rows for answer in answers.values())
    assert answers["promises"].rows[:2] == [
        ("pellin-hosting.html", None, 100),
        ("norvale-storage.md", "Premium plan", Decimal("99.99")),
    ]
    assert answers["claims"].rows[1][1:] == (
        7,
        "day",
        "You must request the credit within seven (7) days of the Outage.",
    )
    assert base.query("ASK { ?c a sla:CreditCap }").rows == [(True,)]
    assert len(base.query("CONSTRUCT { ?d a ?k } WHERE { ?d a ?k, sla:Document }").rows) == 4


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM <{}> WHERE { ?s ?p ?o }",
        "SELECT * FROM NAMED <{}> WHERE { GRAPH ?g { ?s ?p ?o } }",
        "SELECT * { SERVICE <{}> { ?s ?p ?o } }",
        "SELECT * { \\u0053ERVICE SILENT <{}> { ?s ?p ?o } }",
        "ASK { ?s ?p ?o FILTER NOT EXISTS { { SELECT * { OPTIONAL { SERVICE <{}> { ?a ?b ?c } } } } } }",
        "SELECT (EXISTS { SERVICE <{}> { ?a ?b ?c } } AS ?x) {}",
        "SELECT ?s { ?s ?p ?o } ORDER BY (EXISTS { SERVICE <{}> { ?a ?b ?c } })",
        "LOAD <{}>",
        "DELETE WHERE { ?s ?p ?o }",
    ],
)
def test_a_query_reads_nothing_but_the_base(tmp_path, base, query):
    (tmp_path / "other.ttl").write_text("<urn:a> <urn:b> <urn:c> .")
    with pytest.raises(InputError, match=r"reads only the knowledge base|is no SPARQL"):
        base.query(query.replace("<{}>", f"<{(tmp_path / 'other.ttl').as_uri()}>"))


def test_a_query_can_be_limited(base):
    with pytest.raises(InputError, match="out of time"):
        base.query("SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i }", seconds=0.05)
    with pytest.raises(InputError, match="more than 3 rows"):
        base.query("SELECT * { ?s ?p ?o }", max_rows=3)


@pytest.mark.parametrize("wrap", [lambda uri: uri, lambda uri: [{}, uri], lambda uri: {"@import": uri}])
def test_a_base_fetches_no_context(tmp_path, wrap):
    (tmp_path / "context.json").write_text('{"@context": {}}')
    (tmp_path / "kb.jsonld").write_text(json.dumps({"@context": wrap((tmp_path / "context.json").as_uri())}))
    with pytest.raises(InputError, match="none is ever fetched"):
        KnowledgeBase.load(tmp_path / "kb.jsonld")
