"""A stage of your own, after built-in ones."""

from slabwork import Slab, Span, annotator, pipeline
from slabwork.stages.text import Sentence, SplitSentences, Token, Tokenize


class Question(Span):
    words: int


@annotator
def questions(slab: Slab[str, Sentence, Token]) -> Slab[str, Question]:
    asked = (sentence for sentence in slab[Sentence] if slab.text(sentence).endswith("?"))
    return slab.add(Question, (Question(s.begin, s.end, len(slab[Token].covered_by(s))) for s in asked))


find = pipeline(Slab[str]) >> SplitSentences() >> Tokenize() >> questions

if __name__ == "__main__":
    slab = find(Slab[str]("It is late. Is it up?"))
    for question in slab[Question]:
        print(slab.text(question), question.words)
