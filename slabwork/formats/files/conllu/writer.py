"""A slab as CoNLL-U lines."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import Any, TypeVar

from slabwork.formats.annotations import ConlluColumns, ConlluComment, EmptyNode, FusedWord, MultiwordToken
from slabwork.formats.files.conllu.conventions import COLUMNS, escape, one_line, spacing, usual_comments, usual_gap
from slabwork.formats.format import AnySlab, Losses
from slabwork.formats.plain_text import text_of
from slabwork.formats.problems import FormatError
from slabwork.slabs import Span
from slabwork.stages.nlp.annotations import Dependency, Entity, Lemma, PartOfSpeech
from slabwork.stages.text.annotations import Sentence, Token

S = TypeVar("S", bound=Span)
_HELD = (
    Sentence, Token, PartOfSpeech, Lemma, Dependency, Entity,
    ConlluComment, ConlluColumns, MultiwordToken, FusedWord, EmptyNode,
)  # fmt: skip
_UNWRITABLE = re.compile(r"^\s|\s$|  |[\x00-\x1f\x85\u2028\u2029]")


def document_lines(slab: AnySlab, losses: Losses, first: bool) -> Iterator[str]:
    if slab.get(Token) is None:
        raise FormatError(f"CoNLL-U needs tokens, and {slab.id!r} has no Token layer. Run Tokenize() first.")
    for kind in slab.kinds:
        if kind not in _HELD and slab.get(kind):
            if issubclass(kind, _HELD):
                losses.cannot_hold(f"the class and own fields of {kind.__name__}", "there is no column for that")
            else:
                losses.cannot_hold(kind, "there is no column for that")
    return _Document(slab, losses).lines(first)


class _Document:
    def __init__(self, slab: AnySlab, losses: Losses) -> None:
        self.slab, self.losses, self.text = slab, losses, text_of(slab)
        self.words: list[Token] = []
        for token in self.items(Token):
            last = self.words[-1] if self.words else None
            fused = isinstance(token, FusedWord) and last and (last.begin, last.end) == (token.begin, token.end)
            if token.begin < token.end and (not last or last.end <= token.begin or fused):
                self.words.append(token)
            else:
                losses.cannot_hold("empty or overlapping tokens", "words follow one another")
        self.tags, self.lemmas = self.by_word(PartOfSpeech), self.by_word(Lemma)
        self.dependencies = self.by_word(Dependency)
        self.rest = {(kept.begin, kept.end, kept.part): kept for kept in self.items(ConlluColumns)}
        self.multiwords = {token.begin: token for token in self.items(MultiwordToken)}
        self.entities = self.entity_tags()
        self.empty_nodes = defaultdict(list)
        for node in self.items(EmptyNode):
            self.empty_nodes[node.begin, node.columns[0].partition(".")[0]].append("\t".join(node.columns))

    def items(self, kind: type[S]) -> list[S]:
        return list(self.slab.get(kind) or ())

    def by_word(self, kind: type[S]) -> list[S | None]:
        waiting = defaultdict(list)
        for item in self.items(kind):
            waiting[item.begin, item.end].append(item)
        found = [own.pop(0) if (own := waiting.get((word.begin, word.end))) else None for word in self.words]
        if any(waiting.values()):
            self.losses.cannot_hold(f"some of {kind.__name__}", "each must have the span of its own token")
        return found

    def entity_tags(self) -> list[str] | None:
        if self.slab.get(Entity) is None:
            return None
        tags = ["O"] * len(self.words)
        firsts = {word.begin: number for number, word in reversed(list(enumerate(self.words)))}
        lasts = {word.end: number for number, word in enumerate(self.words)}
        for entity in self.items(Entity):
            first, last = firsts.get(entity.begin, len(tags)), lasts.get(entity.end, -1)
            if set(tags[first : last + 1]) == {"O"}:
                tags[first : last + 1] = [f"B-{escape(entity.label)}"] + [f"I-{escape(entity.label)}"] * (last - first)
            else:
                self.losses.cannot_hold("some of Entity", "entities must lie on token edges, and not overlap")
        return tags

    def sentences(self) -> list[tuple[Span, range]]:
        """Each sentence, and the numbers of its words."""
        given: Sequence[Span] = self.items(Sentence)
        begins = [sentence.begin for sentence in given]
        found = []
        for place, run in groupby(
            range(len(self.words)), lambda n: max(bisect_right(begins, self.words[n].begin) - 1, 0)
        ):
            numbers = list(run)
            extent = Span(self.words[numbers[0]].begin, self.words[numbers[-1]].end)
            found.append((given[place] if given else extent, range(numbers[0], numbers[-1] + 1)))
        if not found:
            self.losses.cannot_hold("documents without tokens", "a sentence needs a word")
            self.losses.documents += 1
        elif len(found) < len(given):
            self.losses.cannot_hold("sentences without tokens", "a sentence needs a word")
        return found

    def lines(self, first: bool) -> Iterator[str]:
        kept = defaultdict(list)
        for comment in self.items(ConlluComment):
            kept[comment.begin].append(" ".join(comment.text.splitlines()))
        sentences, id = self.sentences(), self.slab.id
        if one_line(id) != id:
            self.losses.changed("White space in ids was made single spaces")
        comments = [
            kept.get(span.begin) or usual_comments(id, number, self.text[span.begin : span.end])
            for number, (span, _) in enumerate(sentences)
        ]
        for (span, numbers), (own, following) in zip(sentences, pairwise([*comments, None]), strict=True):
            lines = [f"#{comment}" for comment in own or ()]
            if not numbers[0] and (id or not first):
                at = next((at for at, line in enumerate(lines) if re.match(r"#\s*newdoc\b", line)), None)
                lines[at or 0 : 0 if at is None else at + 1] = [f"# newdoc id = {one_line(id)}" if id else "# newdoc"]
            if (span.begin, span.end) != (self.words[numbers[0]].begin, self.words[numbers[-1]].end):
                lines.append(f"# offsets = {span.begin} {span.end}")
            yield from lines
            yield from self.rows(numbers, usual_gap(following))
            yield ""

    def rows(self, numbers: range, usual_last_gap: str) -> Iterator[str]:
        ids: dict[Any, int] = {}
        for id, number in enumerate(numbers, 1):
            ids[self.words[number]] = id
            ids.setdefault((self.words[number].begin, self.words[number].end), id)
        yield from self.empty_nodes.get((self.words[numbers[0]].begin, "0"), ())
        number = numbers[0]
        while number in numbers:
            word, last = self.words[number], number
            written: Span = self.multiwords.get(word.begin, word)
            while last + 1 in numbers and self.words[last + 1].end <= written.end:
                last += 1
            end = self.words[last].end
            after = self.text[end : self.words[last + 1].begin if last + 1 < len(self.words) else None]
            misc = spacing(
                "" if number else self.text[: word.begin], after, " " if last + 1 in numbers else usual_last_gap
            )
            if last > number:
                features, kept = getattr(written, "features", ""), getattr(written, "misc", "")
                form = self.cell(self.text[word.begin : end], "Form", misc)
                id_range = f"{number - numbers[0] + 1}-{last - numbers[0] + 1}"
                yield "\t".join([id_range, form, *"___", features or "_", *"___", kept or "|".join(misc) or "_"])
            for own in range(number, last + 1):
                id = own - numbers[0] + 1
                yield self.row(own, id, ids, [] if last > number else misc)
                yield from self.empty_nodes.get((self.words[own].end, str(id)), ())
            number = last + 1

    def row(self, number: int, id: int, ids: dict[Any, int], misc: list[str]) -> str:
        word, tag, lemma, dependency = (c[number] for c in (self.words, self.tags, self.lemmas, self.dependencies))
        assert isinstance(word, Token)
        rest = self.rest.get((word.begin, word.end, getattr(word, "part", 0)))
        head, label = "_", rest.label if rest else ""
        if isinstance(dependency, Dependency):
            target = dependency.head
            found = ids.get(target, ids.get((target.begin, target.end))) if target else 0
            if found is None:
                self.losses.cannot_hold("some of Dependency", "a head must be a token of the same sentence")
            else:
                head, label = str(found), dependency.label
        form = word.form if isinstance(word, FusedWord) else self.text[word.begin : word.end]
        values = [
            form,
            getattr(lemma, "text", ""),
            *(getattr(tag, name, "") for name in ("tag", "fine_tag", "features")),
            label,
        ]
        exact: list[str] = []
        cells = [self.cell(value, column, exact, form == "_") for value, column in zip(values, COLUMNS, strict=True)]
        if rest:
            replaced = ("NER=", "Exact") if self.entities else ("Exact",)
            misc = [item for item in rest.misc.split("|") if item != "_" and not item.startswith(replaced)]
        misc = [*misc, *exact, *([f"NER={self.entities[number]}"] if self.entities else [])]
        return "\t".join([str(id), *cells[:5], head, cells[5], rest.deps if rest else "_", "|".join(misc) or "_"])

    def cell(self, value: str, column: str, misc: list[str], underscore: bool = False) -> str:
        if _UNWRITABLE.search(value) or (value == "_" and not (underscore and column in ("Form", "Lemma"))):
            misc.append(f"Exact{column}={escape(value)}")
            return re.sub(r"[\x00-\x1f]", "\ufffd", one_line(value)) or "_"
        return value or "_"
