"""CoNLL-U lines as slabs."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise

from slabwork.formats.annotations import ConlluColumns, ConlluComment, EmptyNode, FusedWord, MultiwordToken
from slabwork.formats.files.conllu.conventions import comment_value, spacing, unescape, usual_comments, usual_gap
from slabwork.formats.format import AnySlab
from slabwork.formats.graph import with_layers
from slabwork.formats.problems import FormatError, Place
from slabwork.slabs import Annotation
from slabwork.stages.nlp.annotations import Dependency, Entity, Lemma, PartOfSpeech
from slabwork.stages.text.annotations import Sentence, Token

_ID, _FORM, _LEMMA, _UPOS, _XPOS, _FEATS, _HEAD, _DEPREL, _DEPS, _MISC = range(10)


@dataclass
class _Row:
    cells: list[str]
    line: int
    words: "list[_Row]" = field(default_factory=list)
    """Those of a multiword token."""

    @cached_property
    def misc(self) -> dict[str, str]:
        pairs = (item.partition("=") for item in self.cells[_MISC].split("|"))
        return {} if self.cells[_MISC] == "_" else {key: unescape(value) for key, _, value in pairs}

    @cached_property
    def form(self) -> str:
        return self.misc.get("ExactForm", self.cells[_FORM])

    def value(self, column: int, name: str) -> str:
        literal = self.cells[column] != "_" or (column == _LEMMA and self.form == "_")
        return self.misc.get(f"Exact{name}", self.cells[column] if literal else "")


@dataclass
class _Sentence:
    comments: list[str] = field(default_factory=list)
    written: list[_Row] = field(default_factory=list)
    words: list[_Row] = field(default_factory=list)
    empty_nodes: list[_Row] = field(default_factory=list)
    owed: int = 0
    """How many words the latest multiword token still waits for."""

    def add(self, row: _Row) -> None:
        id, due = row.cells[_ID], len(self.words) + 1
        if id == str(due):
            self.words.append(row)
            (self.written[-1].words if self.owed else self.written).append(row)
            self.owed = max(self.owed - 1, 0)
        elif (found := re.fullmatch(rf"{due}-(\d+)", id)) and int(found[1]) > due and not self.owed:
            self.written.append(row)
            self.owed = int(found[1]) - due + 1
        elif re.fullmatch(rf"{due - 1}\.\d+", id):
            self.empty_nodes.append(row)
        else:
            raise FormatError(f"The id is {id!r} where word {due} is due. A blank line must end each sentence.")

    def gaps_in_text(self) -> tuple[list[str], str]:
        """What follows each written token in the `# text`, as far as they agree, and the text that is left."""
        text, gaps, at = comment_value(self.comments, "text") or "", [], 0
        for row in self.written:
            if not text.startswith(row.form, at):
                return [], ""
            end = at = at + len(row.form)
            while text[at : at + 1].isspace():
                at += 1
            gaps.append(text[end:at])
        return gaps[:-1], text[at:]


def read_documents(lines: Iterable[str], place: Place) -> Iterator[AnySlab]:
    sentences: list[_Sentence] = []
    for sentence in _sentences(lines, place):
        if sentences and any(map(_starts_document, sentence.comments)):
            yield _Document(sentences, place).slab()
            sentences = []
        sentences.append(sentence)
    if sentences:
        yield _Document(sentences, place).slab()


def _starts_document(comment: str) -> bool:
    return bool(re.match(r"\s*newdoc\b", comment))


def _sentences(lines: Iterable[str], place: Place) -> Iterator[_Sentence]:
    sentence = _Sentence()
    for line in lines:
        if line.startswith("#"):
            sentence.comments.append(line[1:].rstrip(" \t"))
        elif line.strip():
            cells = [cell.strip(" ") for cell in line.rstrip(" \t").split("\t")]
            if len(cells) != 10 or not all(cells):
                raise FormatError(f"A word needs 10 columns with tabs between, but has {sum(map(bool, cells))}.")
            sentence.add(_Row(cells, place.number or 0))
        elif sentence.written:
            if sentence.owed:
                raise FormatError("The sentence ends inside a multiword token.")
            yield sentence
            sentence = _Sentence()
    # Editors drop the last blank line, so only what the sentence says of itself shows that it was cut.
    if sentence.owed or sentence.gaps_in_text()[1] or (sentence.comments and not sentence.words):
        raise FormatError("The file is cut short: its last sentence lacks words.")
    if sentence.words:
        yield sentence


class _Document:
    def __init__(self, sentences: Sequence[_Sentence], place: Place) -> None:
        self.sentences, self.place = sentences, place
        self.id = comment_value(sentences[0].comments, "newdoc id") or ""
        self.parts: list[str] = []
        self.length = 0
        self.words: list[tuple[_Row, Token]] = []
        self.extents: list[Sentence] = []
        self.dependencies: list[Annotation] = []
        self.others: list[Annotation] = []

    def slab(self) -> AnySlab:
        for sentence, following in pairwise([*self.sentences, None]):
            assert sentence
            self.read_sentence(sentence, usual_gap(following.comments if following else None))
        text = "".join(self.parts)
        tags = [
            PartOfSpeech(
                at.begin, at.end, row.value(_UPOS, "Upos"), row.value(_XPOS, "Xpos"), row.value(_FEATS, "Feats")
            )
            for row, at in self.words
        ]
        items: list[Annotation] = [*self.extents, *(token for _, token in self.words)]
        if any(tag.tag or tag.fine_tag or tag.features for tag in tags):
            items += tags
        if any(row.cells[_LEMMA] != "_" or "ExactLemma" in row.misc for row, _ in self.words):
            items += [Lemma(at.begin, at.end, row.value(_LEMMA, "Lemma")) for row, at in self.words]
        items += [*self.dependencies, *self.entities(), *self.comments(text), *self.others]
        has_entities = all("NER" in row.misc for row, _ in self.words)
        return with_layers(text, self.id, items, [Sentence, Token, *([Entity] if has_entities else [])])

    def write(self, text: str) -> int:
        self.parts.append(text)
        self.length += len(text)
        return self.length

    def read_sentence(self, sentence: _Sentence, usual_last_gap: str) -> None:
        gaps, first = sentence.gaps_in_text()[0], len(self.words)
        for number, row in enumerate(sentence.written):
            usual = usual_last_gap if row is sentence.written[-1] else " "
            after = gaps[number] if number < len(gaps) else "" if row.misc.get("SpaceAfter") == "No" else usual
            after, before = row.misc.get("SpacesAfter", after), row.misc.get("SpacesBefore", "")
            begin, end = self.write(before), self.write(row.form)
            self.write(after)
            made = spacing(before if begin == len(before) else "", after, usual)
            if row.words:
                kept = "" if row.cells[_MISC] == ("|".join(made) or "_") else row.cells[_MISC]
                self.others.append(MultiwordToken(begin, end, kept, row.value(_FEATS, "Feats")))
            for word, token in zip(row.words or [row], _tokens(row, begin, end), strict=True):
                self.words.append((word, token))
                self.keep_rest(word, token, [] if row.words else made)
        tokens = [token for _, token in self.words[first:]]
        offsets = re.fullmatch(r"(\d+) (\d+)", comment_value(sentence.comments, "offsets") or "")
        self.extents.append(
            Sentence(*map(int, offsets.groups())) if offsets else Sentence(tokens[0].begin, tokens[-1].end)
        )
        if offsets:
            sentence.comments.remove(next(c for c in sentence.comments if c.partition("=")[0].strip() == "offsets"))
        for row, token in self.words[first:]:
            if (head := row.cells[_HEAD]) != "_":
                if not head.isdecimal() or int(head) > len(tokens):
                    self.place.number = row.line
                    raise FormatError(f"The head is {head!r}, but the sentence has {len(tokens)} words.")
                target = tokens[int(head) - 1] if int(head) else None
                self.dependencies.append(Dependency(token.begin, token.end, row.value(_DEPREL, "Deprel"), target))
        for row in sentence.empty_nodes:
            after_word = int(row.cells[_ID].partition(".")[0])
            at = tokens[after_word - 1].end if after_word else tokens[0].begin
            self.others.append(EmptyNode(at, at, tuple(row.cells)))

    def keep_rest(self, row: _Row, token: Token, made: list[str]) -> None:
        label = row.value(_DEPREL, "Deprel") if row.cells[_HEAD] == "_" else ""
        misc = [item for item in row.cells[_MISC].split("|") if item != "_" and not item.startswith(("Exact", "NER="))]
        if label or row.cells[_DEPS] != "_" or misc != made:
            part = getattr(token, "part", 0)
            self.others.append(ConlluColumns(token.begin, token.end, row.cells[_DEPS], row.cells[_MISC], label, part))

    def entities(self) -> list[Entity]:
        found: list[Entity] = []
        open_label = None
        for row, token in self.words:
            tag = row.misc.get("NER", "O")
            prefix, label = (tag[0], tag[2:]) if re.match("[BIESLU]-", tag) else ("I", tag)
            if tag != "O":
                begin = found.pop().begin if prefix in "IEL" and label == open_label else token.begin
                found.append(Entity(begin, token.end, label))
            open_label = label if tag != "O" and prefix in "BI" else None
        return found

    def comments(self, text: str) -> Iterator[ConlluComment]:
        for number, (sentence, at) in enumerate(zip(self.sentences, self.extents, strict=True)):
            own = [comment for comment in sentence.comments if not _starts_document(comment)]
            if own != usual_comments(self.id, number, text[at.begin : at.end]):
                yield from (ConlluComment(at.begin, at.end, comment) for comment in sentence.comments)


def _tokens(row: _Row, begin: int, end: int) -> list[Token]:
    forms = [word.form for word in row.words or [row]]
    if "".join(forms) == row.form:
        return [Token(*edges) for edges in pairwise(accumulate(map(len, forms), initial=begin))]
    return [FusedWord(begin, end, form, part) for part, form in enumerate(forms)]
