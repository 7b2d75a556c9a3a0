"""Constituency trees from Link Grammar's `link-parser` program."""

import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence

from pydantic import Field

from slabwork.dsl import Annotator, Settings
from slabwork.dsl.worker import worker
from slabwork.errors import ModelError
from slabwork.slabs import Batch, Slab, Span
from slabwork.stages.nlp.annotations import Constituent
from slabwork.stages.nlp.errors import UnavailableModelError
from slabwork.stages.text import NounPhrase, Sentence

UNPARSED = "X"
_OPTIONS = ("-verbosity=0", "-constituents=3", "-graphics=0", "-morphology=0", "-spell=0", "-panic=0")
_MARKER, _MARKER_ECHO = "!width=16381", "width set to 16381\n"  # A command that changes nothing, and is answered.
_LONGEST_LINE = 1000
_SENTENCES_AT_A_TIME = 100
_BRACKETS = str.maketrans("[]{}", "()()")


class ParseConstituents(Settings, Annotator[Slab[str, Sentence], Slab[str, Constituent, NounPhrase]], frozen=True):
    """Adds each English sentence's tree, and its innermost noun phrases.

    A sentence that is past a limit, or has no parse, gets one constituent with the label `X`.
    """

    max_words: int = Field(default=60, ge=1, le=250)
    max_seconds: int = Field(default=10, ge=1)
    """Of processor time, for one sentence."""

    def annotate_batch(self, batch: Batch[Slab[str, Sentence]]) -> Batch[Slab[str, Constituent, NounPhrase]]:
        documents = [
            [(sentence, _one_line(text[sentence.begin : sentence.end])) for sentence in sentences]
            for text, sentences in zip(batch.contents(), batch[Sentence], strict=True)
        ]
        lines = list({line: None for document in documents for _, line in document if self._is_within_limits(line)})
        printed: dict[str, str] = {}
        for start in range(0, len(lines), _SENTENCES_AT_A_TIME):
            worker.check_cancelled()
            group = lines[start : start + _SENTENCES_AT_A_TIME]
            printed.update(zip(group, self._parse(group), strict=True))
        trees = [
            [node for sentence, line in document for node in _nodes(_tree(printed.get(line, ""), line, sentence))]
            for document in documents
        ]
        return batch.put(Constituent, trees).put(NounPhrase, map(_noun_phrases, trees))

    def _is_within_limits(self, line: str) -> bool:
        return 0 < len(line.split()) <= self.max_words and len(" ".join(line.split()).encode()) <= _LONGEST_LINE

    def _parse(self, lines: Sequence[str]) -> list[str]:
        if not (program := shutil.which("link-parser")):
            raise UnavailableModelError("link-parser is not installed. On Debian: apt install link-grammar")
        # The space keeps a sentence that starts with `!` or `%` from being taken for a command or a comment.
        script = "".join(f"{_MARKER}\n {' '.join(line.split())}\n" for line in lines)
        command = [program, "en", *_OPTIONS, f"-timeout={self.max_seconds}"]
        ended = subprocess.run(command, input=script, capture_output=True, encoding="utf-8", errors="replace")
        answers = ended.stdout.split(_MARKER_ECHO)[1:]
        if ended.returncode or len(answers) != len(lines):
            raise ModelError(f"link-parser failed, with status {ended.returncode}: {ended.stderr.strip()[-300:]}")
        return [next((line for line in answer.split("\n") if line.startswith("(")), "") for answer in answers]


def _one_line(sentence: str) -> str:
    """Of the same length, with one kind of bracket, since the program prints all kinds alike."""
    return "".join(character if character.isprintable() else " " for character in sentence).translate(_BRACKETS)


def _tree(printed: str, line: str, sentence: Span) -> Constituent:
    """Reads `(S (NP Disks.n) (VP fail.v) .)`, and finds each of its words in the line."""
    unparsed = Constituent(sentence.begin, sentence.end, UNPARSED)
    words: list[tuple[int, int]] = []
    open_phrases: list[tuple[str, int, list[Constituent]]] = [("", 0, [])]
    for item in re.findall(r"\([^ ()]*|\)|[^ ()]+", printed):
        if item.startswith("("):
            open_phrases.append((item[1:], len(words), []))
        elif item != ")":
            if not (word := _locate(item, line, words[-1][1] if words else 0)):
                return unparsed
            words.append(word)
        else:
            label, first, children = open_phrases.pop()
            if first < len(words):
                begin, end = sentence.begin + words[first][0], sentence.begin + words[-1][1]
                open_phrases[-1][2].append(Constituent(begin, end, label, tuple(children)))
    return next(iter(open_phrases[0][2]), unparsed)


def _locate(leaf: str, line: str, start: int) -> tuple[int, int] | None:
    """A leaf may have a subscript (`dog.n`), a mark (`Acme{!}`), braces if it is unlinked, or a lowered capital."""
    if len(leaf) > 2 and leaf[0] + leaf[-1] == "{}":
        leaf = leaf[1:-1]
    leaf = re.split(r"(?<=.)\{[!?~&]", leaf)[0].translate(_BRACKETS)
    begin = len(line) - len(line[start:].lstrip())
    for word in (leaf, leaf.rpartition(".")[0]):
        if word and line[begin : begin + len(word)].lower() == word.lower():
            return begin, begin + len(word)
    return None


def _nodes(tree: Constituent) -> Iterator[Constituent]:
    yield tree
    for child in tree.children:
        yield from _nodes(child)


def _noun_phrases(nodes: Sequence[Constituent]) -> list[NounPhrase]:
    innermost = (node for node in nodes if node.label == "NP" and sum(n.label == "NP" for n in _nodes(node)) == 1)
    return [NounPhrase(node.begin, node.end) for node in innermost]
