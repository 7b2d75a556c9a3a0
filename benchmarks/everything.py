"""Each feature through each interface, on a small and a large input, beside its peer. It takes about ten minutes.

python benchmarks/everything.py [--only start annotate ...] [--plot FILE.svg]

The text is that of Debian's python3.11-doc, which nothing was tuned to, and the SLAs are those in examples/slas.
A command is a whole process on both sides. The peers have no service, so a request races their library call.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from http.client import HTTPConnection
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

import peers
from measure import SLABWORK, Cost, call, files_under, medians, process

from slabwork import Corpus, Slab, SlabOf, Span, annotator, each, pipeline
from slabwork.stages import lsa, sla
from slabwork.stages.ingest import ExtractText, read
from slabwork.stages.text import SplitSentences, Token, Tokenize

MANUAL = Path("/usr/share/doc/python3.11/html")
PEERS = (sys.executable, Path(peers.__file__))
SEGMENT = pipeline(Slab[str]) >> Tokenize() >> SplitSentences()
Run = Callable[[], Cost]
Race = tuple[str, str, Run, Run]
"""What is timed, the peer's name, its run, and ours."""


class Shout(Span): ...


@annotator
def shouts(slab: Slab[str, Token]) -> Slab[str, Shout]:
    return slab.add(Shout, [Shout(t.begin, t.end) for t in slab[Token] if slab.text(t).isupper()])


def timed(function: Callable[..., object], *arguments: object) -> Run:
    return partial(call, partial(function, *arguments))


def for_all(function: Callable[[Any], object], items: Iterable[object]) -> Run:
    return timed(lambda: deque(map(function, items), maxlen=0))


def command(*words: str | Path) -> Run:
    return partial(process, words)


def through(stage: Any, corpus: Any) -> None:
    deque(each(stage)(corpus).content, maxlen=0)


def ask(method: str, path: str, body: object = None) -> None:
    data = body if isinstance(body, bytes | None) else json.dumps(body)
    service.request(method, f"/api/{path}", data, {"Content-Type": "application/json"} if isinstance(data, str) else {})
    answer = (response := service.getresponse()).read()
    if response.status >= 300 or ("wait=" in path and json.loads(answer)["state"] != "done"):
        raise SystemExit(f"{path}: {answer!r}")


def upload(shelf: str, folder: Path) -> None:
    archive = Path(shutil.make_archive(str(scratch / "upload"), "tar", folder)).read_bytes()
    service.close()  # The server ends a connection that has been idle.
    ask("PUT", f"{shelf}/files/all.tar", archive)


def fresh(method: str, path: str, bodies: Sequence[object] = (None,)) -> Run:
    def run() -> None:
        service.close()
        for body in bodies:
            ask(method, path.format(quote(str(body))), None if method == "GET" else body)

    return timed(run)


def folder_of(name: str, texts: Iterable[str], suffix: str = ".txt") -> Path:
    (folder := scratch / name).mkdir()
    for number, text in enumerate(texts):
        (folder / f"{number:06}{suffix}").write_text(text)
    return folder


def start() -> Iterator[Race]:
    ours = (
        "from slabwork import Slab, pipeline; from slabwork.stages.text import SplitSentences, Tokenize;"
        "(pipeline(Slab[str]) >> Tokenize() >> SplitSentences())(Slab[str]('Is it up?'))"
    )
    theirs = "import spacy; nlp = spacy.blank('en'); nlp.add_pipe('sentencizer'); nlp('Is it up?')"
    python = partial(command, sys.executable)
    yield "Start-up, library, one sentence", "spaCy", python("-c", theirs), python("-c", ours)
    yield "Start-up, command, --help", "spaCy", python("-m", "spacy", "--help"), command(*SLABWORK, "--help")


def annotate() -> Iterator[Race]:
    nlp, out, short = peers.segmenter(), scratch / "out.parquet", passages[:1000]
    one_by_one, segment = for_all(nlp, short), for_all(lambda text: SEGMENT(Slab[str](text)), short)
    yield "Tokens and sentences, library, one passage at a time", "spaCy", one_by_one, segment
    requests = fresh("POST", "annotate", [{"text": text} for text in short])
    yield "Tokens and sentences, service, one passage at a time", "spaCy", one_by_one, requests
    corpus = Corpus.of(map(SlabOf, passages))
    theirs = timed(lambda: deque(nlp.pipe(passages), maxlen=0))
    yield "Tokens and sentences, library, large", "spaCy", theirs, timed(through, SEGMENT, corpus)
    theirs = timed(lambda: [[doc[t.i : t.i + 1] for t in doc if t.text.isupper()] for doc in nlp.pipe(passages)] and 0)
    ours = timed(through, pipeline(Slab[str]) >> Tokenize() >> shouts >> SplitSentences(), corpus)
    yield "A pure-Python stage between them, library, large", "spaCy", theirs, ours
    for size, folder in corpora.items():
        ours = command(*SLABWORK, "annotate", folder, "--pipeline", "tokens", "--out", out)
        yield f"Tokens and sentences, command, {size}", "spaCy", command(*PEERS, "annotate", folder, out), ours


def huge() -> Iterator[Race]:
    text = ("\n\n".join(passages) * 12)[:100_000_000]
    ours = timed(SEGMENT, Slab[str](text))
    yield "Tokens and sentences, library, one 100 MB document", "spaCy", timed(peers.segmenter(), text), ours


def text() -> Iterator[Race]:
    pages, out = [page.read_text() for page in sorted(MANUAL.glob("library/*.html"))], scratch / "out.txt"
    for size, some in (("small", pages[:3]), ("large", pages)):
        folder = folder_of(f"{size} pages", some, ".html")
        ours = timed(through, ExtractText(), read(folder))
        yield f"HTML to text, library, {size}", "BeautifulSoup", timed(peers.text, folder, out), ours
        ours = command(*SLABWORK, "text", folder)
        yield f"HTML to text, command, {size}", "BeautifulSoup", command(*PEERS, "text", folder, out), ours


def build() -> Iterator[Race]:
    chain = each(lsa.words_pipeline(lsa.term_pipeline())) >> lsa.BuildDictionary() >> lsa.CountTerms()
    factor, model = chain >> lsa.LogEntropy() >> lsa.TruncatedSvd(), scratch / "model"

    def library(folder: Path) -> None:
        lsa.LsaModel.of(factor(read(folder))).save(model)

    for size, folder in corpora.items():
        theirs = timed(peers.build, folder, out := scratch / "out.npz")
        yield f"LSA build, library, {size}", "scikit-learn", theirs, timed(library, folder)
        ours = command(*SLABWORK, "lsa", "build", folder, "--out", model)
        yield f"LSA build, command, {size}", "scikit-learn", command(*PEERS, "build", folder, out), ours
        upload(f"collections/{size}", folder)
        yield f"LSA build, service, {size}", "scikit-learn", theirs, fresh("POST", f"collections/{size}/build?wait=600")


def search() -> Iterator[Race]:
    for size, folder in corpora.items():
        queries = [" ".join(text.split()[2:8]) for text in islice(cycle(peers.texts_in(folder)), 0, 3500, 7)]
        peers.index(folder, index := scratch / f"{size}.bm25s")
        process([*SLABWORK, "lsa", "build", folder, "--out", path := scratch / f"{size}.model"])
        model, theirs = lsa.LsaModel.load(path), for_all(partial(peers.search, index), queries)
        ours = for_all(partial(model.search, mode="bm25"), queries)
        yield f"BM25 search, library, one query at a time, {size}", "bm25s", theirs, ours
        yield f"Hybrid search, library, one query at a time, {size}", "bm25s", theirs, for_all(model.search, queries)
        ours = command(*SLABWORK, "lsa", "search", path, queries[1])
        yield f"Hybrid search, command, {size}", "bm25s", command(*PEERS, "search", index, queries[1]), ours
        upload(f"collections/{size}", folder)
        ask("POST", f"collections/{size}/build?wait=600")
        ours = fresh("GET", f"collections/{size}/search?passages=false&q={{}}", queries)
        yield f"Hybrid search, service, one query at a time, {size}", "bm25s", theirs, ours


def slas() -> Iterator[Race]:
    samples = [
        slab.content for slab in each(ExtractText())(read(Path(__file__).parent.parent / "examples/slas")).content
    ]
    for size, copies in (("small", 1), ("large", 50)):
        folder, out = folder_of(f"{size} SLAs", samples * copies), scratch / "out.txt"
        theirs = timed(peers.sla, folder, out)
        yield f"SLA facts, library, {size}", "spaCy's model", theirs, timed(sla.extract, folder)
        ours = command(*SLABWORK, "sla", "extract", folder, "--json")
        yield f"SLA facts, command, {size}", "spaCy's model", command(*PEERS, "sla", folder, out), ours
        upload("slas", folder)
        yield f"SLA facts to RDF, service, {size}", "spaCy's model", theirs, fresh("POST", "slas/extract?wait=600")


@contextmanager
def serving() -> Iterator[HTTPConnection]:
    words = [*SLABWORK, "serve", "--port", "0", "--data", str(scratch / "service")]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            yield HTTPConnection("127.0.0.1", int(re.findall(r":(\d+)/ ", server.stderr.readline())[0]))
        finally:
            server.terminate()


def plot(speeds: dict[str, float], path: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    axes = (figure := Figure(figsize=(9, 0.5 + len(speeds) / 4.5), layout="constrained")).subplots()
    ratios = list(speeds.values())
    colours = ["#b3412e" if ratio < 1 else "#c9972b" if ratio < 2 else "#2f6f9f" for ratio in ratios]
    bars = axes.barh(list(speeds), [ratio - 1 for ratio in ratios], left=1, color=colours)
    axes.bar_label(bars, [f"{ratio:.2g}x" for ratio in ratios], padding=2, fontsize=8)
    axes.set(xscale="log", xlabel="Times as fast as the peer", xlim=(min(ratios) / 2, max(ratios) * 2))
    axes.set_ylim(len(ratios) - 0.3, -0.7)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.tick_params(labelsize=8)
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(path)


FEATURES = {feature.__name__: feature for feature in (start, annotate, huge, text, build, search, slas)}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--only", nargs="+", choices=FEATURES, default=FEATURES)
parser.add_argument("--rounds", type=int, default=3, help="races of over ten seconds get one")
parser.add_argument("--plot", type=Path)
arguments = parser.parse_args()

manual = "\n\n".join(file.read_text() for file in files_under(MANUAL / "_sources"))
passages = re.findall(r"(?s).{400,}?\n\n", manual)
speeds: dict[str, float] = {}
with TemporaryDirectory() as temporary:
    scratch = Path(temporary)
    corpora = {"small": folder_of("small", passages[::200]), "large": folder_of("large", passages)}
    print(f"Small is {len(passages[::200])} passages; large is {len(passages):,}, or {len(manual):,} characters.\n")
    print("| Job | Peer | Its seconds | Ours | Speed |\n|---|---|---|---|---|")
    with serving() as service:
        for title, peer, theirs, ours in (race for name in arguments.only for race in FEATURES[name]()):
            ours()  # Compiles or loads the kernels, as the peer's first run loads its libraries.
            first = theirs()
            slow, fast = (first, ours()) if first.seconds > 10 else medians([theirs, ours], arguments.rounds)
            speeds[title] = slow.seconds / fast.seconds
            print(f"| {title} | {peer} | {slow.seconds:.3g} | {fast.seconds:.3g} | {speeds[title]:.2g}x |", flush=True)
if arguments.plot:
    plot(speeds, arguments.plot)
