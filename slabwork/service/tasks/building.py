"""The job that builds a collection's model."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError, field_validator

from slabwork import Annotator, Batch, Corpus, Slab, each
from slabwork.service import disk
from slabwork.service.folder import MODEL, TEXTS
from slabwork.service.records import Outcome
from slabwork.service.texts import Texts
from slabwork.stages import lsa
from slabwork.stages.ingest import read
from slabwork.stages.lsa.names import Names
from slabwork.stages.text import Stem, Term

_LOSSES_NAMED = 100


class BuildOptions(BaseModel, frozen=True, extra="forbid"):
    rank: int = Field(default=200, ge=1, le=1000, description="dimensions to keep")
    stem: bool = True
    language: str = Field(default="english", max_length=30, description="the stemmer's")
    text_field: str = Field(default="text", max_length=200, description="in rows of CSV, JSON Lines and Parquet")
    id_field: str = Field(default="id", max_length=200)

    @field_validator("language")
    @classmethod
    def _has_stemmer(cls, language: str) -> str:
        try:
            return Stem(language=language).language
        except ValidationError as error:
            raise ValueError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None


def own_id(files: Path, id: str) -> str:
    """A document whose id is taken goes by its location, of which clients may see only their own part.

    That part alone can be the very id that was taken, so it comes after "./".
    """
    return f".{id.removeprefix(str(files))}" if id.startswith(f"{files}/") else id


class _KeepTexts(Annotator[Slab[str, Term], Slab[str, Term]]):
    def __init__(self, texts: Texts, files: Path) -> None:
        self._texts, self._files = texts, files

    def annotate_batch(self, batch: Batch[Slab[str, Term]]) -> Batch[Slab[str, Term]]:
        self._texts.add([own_id(self._files, id) for id in batch.ids], batch.contents())
        return batch


def outcome_of(corpus: Corpus[Any], files: Path, documents: int) -> Outcome:
    named = [*corpus.failures, *corpus.skipped][:_LOSSES_NAMED]
    return {
        "documents": documents,
        "failed": len(corpus.failures),
        "skipped": len(corpus.skipped),
        "losses": [{"document": loss.document.removeprefix(f"{files}/"), "reason": loss.reason} for loss in named],
    }


def build_model(options: BuildOptions, files: Path, out: Path) -> Outcome:
    texts = Texts(out / TEXTS, create=True)
    words = lsa.words_pipeline(lsa.term_pipeline(stem=options.stem, language=options.language))
    documents = read(files, text_field=options.text_field, id_field=options.id_field)
    counts = each(words, on_error="skip") >> each(_KeepTexts(texts, files)) >> lsa.BuildDictionary() >> lsa.CountTerms()
    done = (counts >> lsa.LogEntropy() >> lsa.TruncatedSvd(rank=options.rank))(documents)
    model = lsa.LsaModel.of(done, stages=words)
    replace(model, documents=Names.of([own_id(files, id) for id in model.documents])).save(out / MODEL)
    disk.sync(out / MODEL)
    texts.finish()
    return outcome_of(done.content, files, len(model.documents))
