"""Ready pipelines, by name. Each takes `Slab[str]`, and imports its stages only when it is made."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from slabwork.errors import PipelineError

if TYPE_CHECKING:
    from slabwork.dsl import Conversion, Pipeline


def _text() -> Any:
    """Only the text and its layout."""
    from slabwork import Slab, pipeline

    return pipeline(Slab[str])


def _sentences() -> Any:
    """Sentences."""
    from slabwork.stages.text import SplitSentences

    return _text() >> SplitSentences()


def _tokens() -> Any:
    """Sentences and words."""
    from slabwork.stages.text import Tokenize

    return _sentences() >> Tokenize()


def _terms() -> Any:
    """Sentences, words, and stemmed terms without stop words."""
    from slabwork.stages.text import DropStopWords, FoldCase, MakeTerms, Stem

    return _tokens() >> MakeTerms() >> FoldCase() >> DropStopWords() >> Stem()


def _spacy_tokens() -> Any:
    from slabwork.stages.nlp import TokenizeWithSpacy

    return _sentences() >> TokenizeWithSpacy()


def _tags() -> Any:
    """Sentences, and spaCy's tokens, parts of speech and lemmas."""
    from slabwork.stages.nlp import Lemmatize, TagPartsOfSpeech

    return _spacy_tokens() >> TagPartsOfSpeech() >> Lemmatize()


def _entities() -> Any:
    """Sentences, and spaCy's tokens and named entities."""
    from slabwork.stages.nlp import FindEntities

    return _spacy_tokens() >> FindEntities()


def _parse() -> Any:
    """As tags, with named entities, dependencies and noun phrases."""
    from slabwork.stages.nlp import FindEntities, FindNounPhrases, ParseDependencies

    return _tags() >> FindEntities() >> ParseDependencies() >> FindNounPhrases()


def _sla() -> Any:
    """The clauses and facts of a service level agreement."""
    from slabwork.stages.sla import find_facts

    return find_facts()


PIPELINES: Mapping[str, Callable[[], Any]] = {
    make.__name__.lstrip("_"): make for make in (_text, _sentences, _tokens, _terms, _tags, _entities, _parse, _sla)
}
"""The first line of each function's docstring says what it gives."""


def named_pipeline(name: str) -> "Pipeline[Any, str, Any]":
    """Never imports anything by the name, so it is safe on a stranger's input."""
    if name not in PIPELINES:
        raise PipelineError(f"There is no pipeline {name!r}. Use one of: {', '.join(PIPELINES)}.")
    made: Pipeline[Any, str, Any] = PIPELINES[name]()
    return made


def on_files(stage: Any) -> "Conversion[Any, Any, Any]":
    """A chain that takes what `read` gives: the stage, after `ExtractText` unless it takes bytes itself."""
    from slabwork import Slab, pipeline
    from slabwork.stages.ingest import ExtractText

    start: Any = pipeline(Slab[bytes])
    chain: Conversion[Any, Any, Any] = (
        start if stage.signature().needs.content is bytes else start >> ExtractText()
    ) >> stage
    return chain
