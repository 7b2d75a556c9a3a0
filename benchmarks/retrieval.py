"""Mean average precision of each search mode, on judged collections and on short documents cut from them.

    python benchmarks/retrieval.py COLLECTION... [--newsgroups FOLDER]

A collection is a folder with corpus.jsonl, queries.jsonl and qrels.tsv.
"""

import argparse
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from slabwork import Corpus, Slab, each
from slabwork.stages.lsa import BuildDictionary, CountTerms, LogEntropy, LsaModel, Mode, TruncatedSvd, term_pipeline

MODES: tuple[Mode, ...] = ("bm25", "lsa", "hybrid")
LOW_RANK = 20  # For a thousand documents, as coarse as rank 200 is for ten thousand.


class Task(NamedTuple):
    name: str
    documents: Mapping[str, str]
    queries: Mapping[str, str]
    relevant: Mapping[str, set[str]]
    rank: int = 200


def rows(path: Path) -> dict[str, str]:
    return {row["id"]: row["text"] for row in map(json.loads, path.read_text().splitlines())}


def judged(folder: Path) -> Iterator[Task]:
    relevant = defaultdict[str, set[str]](set)
    for line in (folder / "qrels.tsv").read_text().splitlines()[1:]:
        query, document, _ = line.split("\t")
        relevant[query].add(document)
    whole = Task(folder.name, rows(folder / "corpus.jsonl"), rows(folder / "queries.jsonl"), relevant)
    yield whole
    sentences = {id: re.split(r"\.\s+(?=\w)", text) for id, text in whole.documents.items()}
    for part, place in (("titles", 0), ("last sentences", -1)):
        short = whole._replace(name=f"{folder.name} {part}", documents={id: s[place] for id, s in sentences.items()})
        yield from (short, short._replace(rank=LOW_RANK))


def threads(folder: Path) -> Task:
    """In every second group, a subject line must find the first 40 unquoted words of each post that has it."""
    documents, posts = {}, defaultdict[str, set[str]](set)
    for file in (file for group in sorted(folder.iterdir())[1::2] for file in sorted(group.iterdir())):
        header, _, body = file.read_text("latin-1").partition("\n\n")
        own = (line for line in body.splitlines() if not re.match(r"\s*[>:|]|In article|.*writes:", line))
        documents[str(file)] = " ".join(" ".join(own).split()[:40])
        if subject := re.search(r"^Subject: (?:Re: *)*(.*)", header, re.M | re.I):
            posts[subject[1].strip().lower()].add(str(file))
    relevant = {subject: ids for subject, ids in posts.items() if len(ids) >= 4 and len(subject.split()) >= 3}
    return Task("newsgroup openings", documents, {subject: subject for subject in relevant}, relevant)


def precision(model: LsaModel, task: Task, mode: Mode) -> float:
    results = model.search_all([task.queries[query] for query in task.relevant], top=1000, mode=mode)
    precisions = []
    for wanted, hits in zip(task.relevant.values(), results, strict=True):
        places = [place for place, hit in enumerate(hits, 1) if hit.id in wanted]
        precisions.append(sum(found / place for found, place in enumerate(places, 1)) / len(wanted))
    return mean(precisions)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("collections", type=Path, nargs="*")
parser.add_argument("--newsgroups", type=Path)
arguments = parser.parse_args()

tasks = [task for folder in arguments.collections for task in judged(folder)]
print(f"| Task | Documents | Queries | Rank | {' | '.join(MODES)} |\n{'|---' * 7}|")
for task in [*tasks, *([threads(arguments.newsgroups)] if arguments.newsgroups else [])]:
    lsa = each(term_pipeline()) >> BuildDictionary() >> CountTerms() >> LogEntropy() >> TruncatedSvd(rank=task.rank)
    model = LsaModel.of(lsa(Corpus.of(Slab[str](text, id=id) for id, text in task.documents.items())))
    figures = " | ".join(f"{precision(model, task, mode):.3f}" for mode in MODES)
    print(f"| {task.name} | {len(task.documents):,} | {len(task.relevant)} | {task.rank} | {figures} |", flush=True)
