"""The knowledge base: many agreements in one RDF graph."""

import json
import logging
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

from filelock import FileLock
from rdflib import DCTERMS, RDF, Graph, Literal, URIRef

from slabwork.errors import InputError
from slabwork.stages.sla.agreement import Agreement
from slabwork.stages.sla.sparql import PREFIXES, Answer, run_query
from slabwork.stages.sla.triples import SLA, document_iri, from_triples, python_value, remove_document, to_triples

FORMAT_VERSION = 1
FORMATS = {".ttl": "turtle", ".nt": "nt", ".jsonld": "json-ld"}
_BASE = URIRef("urn:slabwork:knowledge-base")

# A literal of the wrong type is the assessor's to report. Without a handler, rdflib prints a traceback for it.
logging.getLogger("rdflib.term").addHandler(logging.NullHandler())


def format_of(path: str | Path) -> str:
    if (suffix := Path(path).suffix.lower()) not in FORMATS:
        raise InputError(f"{path} is no knowledge base: its name must end in {', '.join(FORMATS)}.")
    return FORMATS[suffix]


def _without_remote_contexts(record: dict[str, Any]) -> dict[str, Any]:
    waiting = [record.get("@context")]
    for context in waiting:
        if isinstance(context, list):
            waiting += context
        elif isinstance(context, str) or "@import" in record:
            raise ValueError("it names a context in another file, and none is ever fetched")
    return record


def _sorted_values(record: dict[str, Any]) -> dict[str, Any]:
    return {k: sorted(v, key=str) if isinstance(v, list) and k != "@list" else v for k, v in sorted(record.items())}


class KnowledgeBase:
    """Iterating gives its agreements by source. `graph` is the rdflib graph, to which you may add your own triples."""

    def __init__(self, agreements: Iterable[Agreement] = ()) -> None:
        self.graph = Graph(bind_namespaces="none")
        for prefix, namespace in PREFIXES.items():
            self.graph.bind(prefix, namespace)
        self.graph.add((_BASE, SLA.formatVersion, Literal(FORMAT_VERSION)))
        for agreement in agreements:
            self.add(agreement)

    def add(self, agreement: Agreement) -> None:
        """Replaces the facts of the document with this source, and keeps all others."""
        triples = list(to_triples(agreement))
        self.remove(agreement.source)
        for triple in triples:
            self.graph.add(triple)

    def remove(self, source: str) -> None:
        remove_document(self.graph, document_iri(source))

    @property
    def sources(self) -> list[str]:
        return sorted(str(self.graph.value(d, DCTERMS.identifier)) for d in self.graph.subjects(RDF.type, SLA.Document))

    def __contains__(self, source: str) -> bool:
        return (document_iri(source), RDF.type, SLA.Document) in self.graph

    def __getitem__(self, source: str) -> Agreement:
        if source not in self:
            from difflib import get_close_matches

            nearest = ", ".join(get_close_matches(source, self.sources, n=5, cutoff=0)) or "none"
            raise InputError(f"The knowledge base has no source {source!r}. The nearest are: {nearest}.")
        return from_triples(self.graph, document_iri(source))

    def __iter__(self) -> Iterator[Agreement]:
        agreements = [from_triples(self.graph, document) for document in self.graph.subjects(RDF.type, SLA.Document)]
        return iter(sorted(agreements, key=lambda agreement: agreement.source))

    def __len__(self) -> int:
        return len(self.sources)

    def query(self, sparql: str, *, seconds: float | None = None, max_rows: int | None = None) -> Answer:
        """Answers a query, with the usual prefixes declared. Updates, SERVICE and FROM are refused.

        `seconds` is checked whenever a triple is read. It does not interrupt one expression, such as a REGEX.
        """
        return run_query(self.graph, sparql, seconds=seconds, max_rows=max_rows)

    def serialize(self, format: str = "turtle") -> bytes:
        """`turtle`, `nt` or `json-ld`. The same facts always give the same bytes."""
        data = self.graph.serialize(format=format, encoding="utf-8")
        if format == "nt":
            return b"".join(sorted(line + b"\n" for line in data.split(b"\n") if line))
        if format == "json-ld":
            nodes = sorted(json.loads(data, object_hook=_sorted_values), key=lambda node: str(node["@id"]))
            return json.dumps(nodes, indent=1, ensure_ascii=False).encode() + b"\n"
        return data

    def save(self, path: str | Path) -> None:
        """Writes the whole file or none of it. The suffix picks the format."""
        data, target = self.serialize(format_of(path)), Path(path).resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{uuid4().hex}.part")
        try:
            with draft.open("wb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        format, data, base = format_of(path), Path(path).read_bytes(), cls()
        base.graph.remove((_BASE, None, None))
        try:
            text = data.decode("utf-8-sig")
            if format == "json-ld" and text.strip():
                text = json.dumps(json.loads(text, object_hook=_without_remote_contexts))
            if text.strip():
                base.graph.parse(data=text, format=format)
        except MemoryError:
            raise
        except Exception as error:  # Each of rdflib's parsers has errors of its own.
            raise InputError(f"{path} cannot be read as {format}: {str(error)[:300]}") from None
        for version in map(python_value, base.graph.objects(_BASE, SLA.formatVersion)):
            if version != FORMAT_VERSION:
                raise InputError(f"{path} has format {version}, and this Slabwork reads {FORMAT_VERSION}. Upgrade it.")
        base.graph.add((_BASE, SLA.formatVersion, Literal(FORMAT_VERSION)))
        return base

    @classmethod
    @contextmanager
    def updating(cls, path: str | Path) -> Iterator[Self]:
        """Opens or starts a base, and saves it at the end. Other updaters wait, so that none loses another's facts."""
        format_of(path)
        target = Path(path).resolve()
        with FileLock(target.with_name(f".{target.name}.lock")):
            base = cls.load(path) if target.exists() else cls()
            yield base
            base.save(path)
