"""Checks a stage of your own, and scores it against the annotations that you want."""

from pydantic import Field

from slabwork import Annotator, Settings, Slab, Span, pipeline
from slabwork.stages.text import Token, Tokenize
from slabwork.testing import check_stage, score


class Acronym(Span): ...


class FindAcronyms(Settings, Annotator[Slab[str, Token], Slab[str, Acronym]], frozen=True):
    """Marks words in capitals. Single letters are left out: most are list markers."""

    min_length: int = Field(default=2, ge=1)

    def annotate(self, slab: Slab[str, Token]) -> Slab[str, Acronym]:
        long = (token for token in slab[Token] if token.end - token.begin >= self.min_length)
        return slab.put(Acronym, (Acronym(token.begin, token.end) for token in long if slab.text(token).isupper()))


text = "The API is NOT covered by the SLA."
check_stage(FindAcronyms(), [text])

found = (pipeline(Slab[str]) >> Tokenize() >> FindAcronyms())(Slab[str](text))[Acronym]
print(score(found, [Acronym(4, 7), Acronym(30, 33)]))
