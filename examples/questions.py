"""A stage of your own, between built-in ones."""

from slabwork import Slab, Span, annotator, pipeline
from slabwork.stages.text import Token, Tokenize


class Question(Span):
    words: int


@annotator
def questions(slab: Slab[str, Token]) -> Slab[str, Question]:
    """Marks each line that ends in a question mark."""
    found, begin = [], 0
    for line in slab.content.splitlines(keepends=True):
        span = Span(begin, begin + len(line.rstrip()))
        if slab.text(span).endswith("?"):
            found.append(Question(span.begin, span.end, words=len(slab[Token].covered_by(span))))
        begin += len(line)
    return slab.add(Question, found)


find = pipeline(Slab[str]) >> Tokenize() >> questions
slab = find(Slab[str]("It is late.\nIs it up?"))
for question in slab[Question]:
    print(slab.text(question), question.words)
