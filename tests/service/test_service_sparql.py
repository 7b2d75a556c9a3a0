import io
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from rdflib import Graph, Literal
from rdflib.compare import isomorphic
from rdflib.query import Result
from serving import EXAMPLES, RUNAWAY, TOKEN, gone, start, until  # noqa: F401

from slabwork.stages.sla import KnowledgeBase, extract

client = pytest.importorskip("SPARQLWrapper")
SOURCES = "SELECT ?name { ?d a sla:Document ; dcterms:identifier ?name } ORDER BY ?name"
COUNT = "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }"
SAMPLES = {path.name: path.read_bytes() for path in (EXAMPLES / "slas").iterdir() if path.suffix != ".csv"}


@pytest.fixture(scope="module")
def server(start):  # noqa: F811
    server = start("--query-seconds", 5, "--task-memory", 600, token=TOKEN)
    server.extract(SAMPLES)
    return server


def wrapper(server, query, form=client.JSON, method=client.GET, how=client.URLENCODED):
    asker = client.SPARQLWrapper(f"{server.url}sparql", returnFormat=form)
    asker.setCredentials("anyone", TOKEN)
    asker.setQuery(query)
    asker.setMethod(method)
    asker.setRequestMethod(how)
    return asker


def ask(server, query, accept="*/*", **parameters):
    return server.request("GET", "/sparql", headers={"Accept": accept}, query=query, **parameters)


@pytest.mark.parametrize(
    ("method", "how"),
    [(client.GET, client.URLENCODED), (client.POST, client.URLENCODED), (client.POST, client.POSTDIRECTLY)],
)
def test_get_and_both_kinds_of_post(server, method, how):
    rows = wrapper(server, SOURCES, client.JSON, method, how).queryAndConvert()["results"]["bindings"]
    assert [row["name"]["value"] for row in rows] == sorted(SAMPLES)
    rows = wrapper(server, 'SELECT ("é + 🚀 & ;" AS ?x) {}', client.JSON, method, how).queryAndConvert()
    assert rows["results"]["bindings"] == [{"x": {"type": "literal", "value": "é + 🚀 & ;"}}]


@pytest.mark.parametrize(("form", "kind"), [("json", "+json"), ("xml", "+xml"), ("tsv", "tab-separated-values")])
def test_each_table_format_holds_the_same_terms(server, form, kind):
    query = r'SELECT ?a ?b { VALUES (?a ?b) { (0 "tab\t\"q\" \\ <&>\nline") (false UNDEF) (99.95 "oui"@fr) } }'
    reply = wrapper(server, query, form).query()
    assert kind in reply.info()["content-type"]
    rows = [tuple(row) for row in Result.parse(io.BytesIO(reply.response.read()), format=form)]
    assert rows == [tuple(row) for row in Graph().query(query)]
    assert rows[1] == (Literal(False), None)


def test_csv_and_ask(server):
    assert wrapper(server, SOURCES, client.CSV).queryAndConvert().decode().split("\r\n") == [
        "name",
        *sorted(SAMPLES),
        "",
    ]
    assert wrapper(server, "ASK { ?d a sla:Document }").queryAndConvert()["boolean"] is True
    answer = wrapper(server, "ASK { ?d a sla:Unicorn }", client.XML).queryAndConvert()
    assert answer.getElementsByTagName("boolean")[0].firstChild.data == "false"


@pytest.mark.parametrize(("form", "parser"), [("turtle", "turtle"), ("rdf+xml", "xml"), ("json-ld", "json-ld")])
def test_construct_gives_the_librarys_graph(server, form, parser):
    query = "CONSTRUCT WHERE { ?s a sla:Commitment ; ?p ?o }"
    expected = KnowledgeBase(extract(*(EXAMPLES / "slas" / name for name in SAMPLES))).query(query).result.graph
    assert len(expected) > 10
    assert isomorphic(Graph().parse(data=wrapper(server, query, form).query().response.read(), format=parser), expected)
    query = "CONSTRUCT { <urn:a> <urn:x:b> 0, false, 1.23456789012e0 } {}"
    graph = Graph().parse(data=wrapper(server, query, form).query().response.read(), format=parser)
    assert sorted(str(value.toPython()) for value in graph.objects()) == ["0", "1.23456789012", "False"]


@pytest.mark.parametrize(
    ("query", "accept", "kind"),
    [
        (COUNT, "", "application/sparql-results+json"),
        (COUNT, "text/csv;q=0.5, application/sparql-results+xml;q=0.9", "application/sparql-results+xml"),
        (COUNT, "text/*, text/csv;q=0", "text/tab-separated-values"),
        (COUNT, "*/*, TEXT/CSV", "text/csv"),
        ("DESCRIBE ?d { ?d a sla:Document }", "*/*", "text/turtle"),
        ("DESCRIBE ?d { ?d a sla:Document }", "application/n-triples", "application/n-triples"),
    ],
)
def test_content_negotiation(server, query, accept, kind):
    assert ask(server, query, accept).headers.get_content_type() == kind


def test_faults_of_protocol(server):
    assert "text/csv" in ask(server, COUNT, "image/png").refused(406)
    ask(server, [COUNT, COUNT]).refused(400)
    server.request("GET", "/sparql").refused(400)
    server.request("GET", "/sparql?query=%ff").refused(400)
    server.request("POST", "/sparql", COUNT, {"Content-Type": "text/plain"}).refused(415)
    with pytest.raises(client.SPARQLExceptions.QueryBadFormed):
        wrapper(server, "SELECT {").query()
    stranger = wrapper(server, COUNT)
    stranger.setCredentials("anyone", "wrong")
    with pytest.raises(client.SPARQLExceptions.Unauthorized):
        stranger.query()


def test_every_example_query_finds_something(server):
    examples = server.get("/api/slas/queries")
    assert len(examples) > 3
    for example in examples:
        assert ask(server, example["query"]).json["results"]["bindings"], example["name"]


def test_it_cannot_update_fetch_or_read_files(server, tmp_path):
    (secret := tmp_path / "secret.ttl").write_text('<urn:a> <urn:b> "hidden" .')
    before = ask(server, COUNT).json
    with socket.create_server(("127.0.0.1", 0)) as bait:
        for target in (f"http://127.0.0.1:{bait.getsockname()[1]}/", secret.as_uri()):
            for query in (
                f"SELECT * {{ SERVICE <{target}> {{ ?s ?p ?o }} }}",
                f"ASK {{ FILTER EXISTS {{ SERVICE SILENT <{target}> {{ ?s ?p ?o }} }} }}",
                f"SELECT * FROM <{target}> {{ ?s ?p ?o }}",
                f"SELECT * FROM NAMED <{target}> {{ GRAPH ?g {{ ?s ?p ?o }} }}",
                f"LOAD <{target}>",
            ):
                ask(server, query).refused(400)
            for name in ("default-graph-uri", "named-graph-uri"):
                ask(server, COUNT, **{name: target}).refused(400)
            assert b"hidden" not in ask(server, f"DESCRIBE <{target}>").body
        bait.setblocking(False)
        with pytest.raises(BlockingIOError):
            bait.accept()
    for update in ("DELETE WHERE { ?s ?p ?o }", "INSERT DATA { <urn:a> <urn:b> 1 }", "DROP ALL"):
        ask(server, update).refused(400)
        server.request("POST", "/sparql", update, {"Content-Type": "application/sparql-update"}).refused(403)
        with pytest.raises(OSError, match="403"):
            wrapper(server, update, method=client.POST).query()
    assert ask(server, COUNT).json == before


def test_runaway_queries_are_really_stopped_and_hold_up_nothing_else(server):
    assert ask(server, COUNT).status == 200
    (first,) = server.children()
    with ThreadPoolExecutor() as clients:
        join = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l }"
        runaways = [clients.submit(ask, server, query) for query in (RUNAWAY, join)]
        workers = until(lambda: len(found := server.children()) == 2 and found)
        assert server.get("/api/collections")["items"] == []
        assert not any(runaway.done() for runaway in runaways)
        for runaway in runaways:
            assert "stopped after 5 seconds" in runaway.result().refused(503)
    assert first in workers
    until(lambda: all(map(gone, workers)), seconds=10)
    assert ask(server, COUNT).status == 200


def test_limits_on_memory_and_on_an_answers_size(start):  # noqa: F811
    server = start("--query-seconds", 100, "--task-memory", 600)

    def doubled(times, result):
        steps = " ".join(f"BIND(CONCAT(?v{n}, ?v{n}, ?v{n}, ?v{n}) AS ?v{n + 1})" for n in range(times))
        return f'SELECT ({result.format(f"?v{times}")} AS ?x) {{ BIND("12345678" AS ?v0) {steps} }}'

    assert "600 MB of memory" in ask(server, doubled(13, "STRLEN({})")).refused(503)
    assert "larger than 64 MB" in ask(server, doubled(10, f"CONCAT({', '.join(['{0}'] * 9)})")).refused(400)
    numbers = " ".join(map(str, range(317)))
    assert "100,000 rows" in ask(server, f"SELECT * {{ VALUES ?a {{ {numbers} }} VALUES ?b {{ {numbers} }} }}").refused(
        400
    )
