"""A finished LSA model, which no longer needs its corpus or its backend."""

import dataclasses
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import repeat
from math import log10
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from slabwork import progress
from slabwork.dsl import Corpus, Stage
from slabwork.dsl.chain import stages_of
from slabwork.dsl.lifting import OnError
from slabwork.dsl.settings import from_json, to_json
from slabwork.errors import InputError, ModelError
from slabwork.slabs import Slab
from slabwork.slabs.arrays import Rows
from slabwork.stages.ingest.reading import text_field_of
from slabwork.stages.lsa import storage, updating
from slabwork.stages.lsa.annotations import Factors
from slabwork.stages.lsa.blocks import Floats
from slabwork.stages.lsa.bm25 import Bm25
from slabwork.stages.lsa.names import Names
from slabwork.stages.lsa.passages import Passage, find_passages
from slabwork.stages.lsa.postings import postings_of
from slabwork.stages.lsa.provenance import texts_again
from slabwork.stages.lsa.queries import check_known, converting, makes_terms, query_terms, split_chain
from slabwork.stages.lsa.ranking import RANKERS, Mode, Ranking, best, by_cosine
from slabwork.stages.lsa.space import Bag, Space, slices, unit, vector_lengths
from slabwork.stages.lsa.updating import Changes

REBUILD_SHARE = 0.2
"""A rebuild is due once the documents changed since the build are more than this share of those that it had."""
_HEADER = (
    "solver", "local_weight", "global_weight", "normalized", "built_documents", "changed_documents", "ignored_terms",
    "text_fields",
)  # fmt: skip
_NAMES = ("terms", "documents", "locations")
_CHAINS = ("reading", "stages")


class Hit(NamedTuple):
    id: str
    score: float
    location: str = ""
    """The document's file, with its row or member if it is one. Empty for a document that came from memory."""
    passage: Passage | None = None
    """Given where it is asked for, and the source still has the text that the model saw."""


class SimilarTerm(NamedTuple):
    term: str
    score: float


@dataclass(frozen=True, eq=False, repr=False)
class LsaModel(Space):
    """Make one with `LsaModel.of` or `LsaModel.load`. It never changes, and any number of threads may use it."""

    built_documents: int
    changed_documents: int
    """How many have been added, replaced or removed since the build."""
    ignored_terms: Sequence[str]
    """Those that the build left out as too common. They stay out when documents are added."""
    text_fields: Sequence[str]
    """The fields of rows that documents were read from."""
    reading: Sequence[Stage]
    """What turned a file into text."""
    stages: Sequence[Stage]
    """What turns a query into terms."""

    @staticmethod
    def of(slab: Slab[object, Factors], *, stages: Stage | None = None) -> "LsaModel":
        """Copies a finished corpus's results from its workers. `stages` is for documents that came annotated."""
        factors, corpus = slab.one(Factors), slab.content
        weights, dictionary = factors.weights, factors.weights.counts.dictionary
        chain = stages_of(stages) if stages else corpus.stages if isinstance(corpus, Corpus) else ()
        reading, making = split_chain(chain)
        postings = postings_of(weights.counts)
        return LsaModel(
            Names.of(dictionary.terms), dictionary.terms.order().astype(np.int32), Names.of(dictionary.documents),
            *updating.marks_of(dictionary.tallies, len(dictionary.documents)),
            factors.singular_values, factors.document_vectors,
            vector_lengths(factors.document_vectors), factors.document_scales, postings.document_sizes,
            factors.common_term_vectors, weights.global_weights, postings.bounds, postings.documents, postings.counts,
            factors.solver, weights.local_weight, weights.global_weight, factors.normalized,
            built_documents=len(dictionary.documents), changed_documents=0, text_fields=[text_field_of(corpus)],
            ignored_terms=updating.too_common(dictionary), reading=reading,
            stages=making if makes_terms(making) else (),
        )  # fmt: skip

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a folder, whole or not at all. It replaces a model, and nothing else."""
        progress.report("Saving the model")
        parts = {part.name: getattr(self, part.name) for part in fields(self)}
        header = {name: parts.pop(name) for name in _HEADER}
        header |= {name: list(map(to_json, parts.pop(name))) for name in _CHAINS}
        for name in _NAMES:
            parts[f"{name}_points"], parts[f"{name}_bounds"] = attrgetter("points", "bounds")(parts.pop(name))
        storage.write(Path(path), header, parts)

    @staticmethod
    def load(path: str | os.PathLike[str], *, stages: Stage | None = None) -> "LsaModel":
        """Opens a saved model. If stages of your own made its terms, give that whole pipeline as `stages`."""
        manifest, arrays = storage.read(Path(path))
        if missing := sorted({*_HEADER, *_CHAINS} - set(manifest)):
            raise storage.damaged(Path(path), f"its manifest lacks {missing[0]}")
        reading, making = _chains(manifest, stages, os.fspath(path))
        parts: dict[str, Any] = {name: manifest[name] for name in _HEADER}
        parts |= {name: Names(arrays.pop(f"{name}_points"), arrays.pop(f"{name}_bounds")) for name in _NAMES}
        parts |= arrays
        return LsaModel(**parts, reading=reading, stages=making)

    @staticmethod
    def update(
        path: str | os.PathLike[str], change: "Callable[[LsaModel], LsaModel]", *, stages: Stage | None = None
    ) -> "LsaModel":
        """Loads, changes and saves a model. Other writers wait, so no change is lost; readers do not."""
        storage.read_manifest(Path(path))
        with storage.locked(Path(path)):
            model = LsaModel.load(path, stages=stages)
            if (changed := change(model)) is not model:
                changed.save(path)
            return changed

    def __repr__(self) -> str:
        return f"LsaModel({len(self.documents)} documents, {len(self.terms)} terms, rank {self.rank})"

    def search(self, query: str, *, top: int = 10, mode: Mode = "hybrid", passages: bool = False) -> list[Hit]:
        """The best documents for a query, best first. A query with no known word has no hits."""
        return self.search_all([query], top=top, mode=mode, passages=passages)[0]

    def search_all(
        self, queries: Iterable[str], *, top: int = 10, mode: Mode = "hybrid", passages: bool = False
    ) -> list[list[Hit]]:
        """As `search` for each query, and several times faster."""
        if mode not in RANKERS:
            raise ValueError(f"mode must be one of {', '.join(RANKERS)}, not {mode!r}.")
        queries = _listed(queries, "queries")
        bags = self._bags(queries)
        rankings = RANKERS[mode](self, self._bm25, bags, _checked(top))
        return [
            self._hits(ranking, self._passages(query, bag, ranking.numbers) if passages else repeat(None))
            for query, bag, ranking in zip(queries, bags, rankings, strict=True)
        ]

    def transform(self, texts: Iterable[str]) -> Floats:
        """Texts by rank: the vector that each would have as a document."""
        return updating.fold_in(self, self._bags(_listed(texts, "texts")))[0]

    def nearest(self, vector: ArrayLike, *, top: int = 10) -> list[Hit]:
        """The documents nearest to a vector of `rank` numbers, by cosine."""
        (ranking,) = by_cosine(self, np.asarray(vector, np.float32).reshape(1, self.rank), _checked(top))
        return self._hits(ranking, repeat(None))

    def similar(self, id: str, *, top: int = 10, passages: bool = False) -> list[Hit]:
        """The other documents nearest to one, by cosine. A passage is a document's opening."""
        number = self.document_number(id)
        ((numbers, scores),) = by_cosine(self, self.document_vectors[number, None], _checked(top) + 1)
        others = np.flatnonzero(numbers != number)[:top]
        shown = self._passages("", {}, numbers[others]) if passages else repeat(None)
        return self._hits(Ranking(numbers[others], scores[others]), shown)

    def similar_terms(self, word: str, *, top: int = 10, min_documents: int | None = None) -> list[SimilarTerm]:
        """The other terms nearest to a word, by the cosine of their rows of UΣ.

        The rarest terms only echo their documents. By default they need 2 of 1,000 documents, 3 of 10,000, and so on.
        """
        own = list(self._bags([word])[0]) if self.stages else []
        if not own and (number := self.term_number(word)) >= 0:
            own = [number]
        if not own:
            raise InputError(f"The model has no term for {word!r}: it is a stop word, or no document has it.")
        sigma = self.singular_values.astype(np.float32)
        direction = unit(unit(self.term_vectors(np.array(own)) * sigma).sum(axis=0))
        least = min_documents or round(log10(len(self.documents))) - 1
        others = np.setdiff1d(np.flatnonzero(np.diff(self.posting_bounds) >= least), own)
        cosines = np.empty(len(others), np.float32)
        for rows in slices(len(others)):
            cosines[rows] = unit(self.term_vectors(others[rows]) * sigma) @ direction
        numbers, scores = best(cosines.clip(-1, 1), _checked(top), above=0)
        return list(map(SimilarTerm, self.terms.pick(others[numbers]), scores.tolist()))

    def text(self, id: str) -> str | None:
        """A document's text, read from its source. None if that is gone or has changed."""
        return self.texts(np.array([self.document_number(id)]))[0]

    def texts(self, numbers: Rows) -> list[str | None]:
        """As `text`, for the documents at these places in `documents`."""
        stages = [*self.reading, *self.stages[: converting(self.stages)]]
        return texts_again(stages, self.text_fields, self.locations.pick(numbers), self.fingerprints[numbers].tolist())

    def add(
        self,
        documents: Slab[Corpus[Slab[bytes]]] | Slab[Corpus[Slab[str]]],
        *,
        on_error: OnError = "raise",
        replace: bool = False,
    ) -> "tuple[LsaModel, Changes]":
        """A model with these files or texts folded in. Each replaces any document that has its file or its given id.

        A file whose path gives the id of a document from elsewhere is kept beside that one, unless `replace` is set.
        """
        check_known(self.stages)
        corpus = updating.prepared(documents.content, self.reading, self.stages, on_error)
        arrays, changes = updating.with_documents(self, corpus, self.ignored_terms, replace=replace)
        if not arrays:
            return self, changes
        return dataclasses.replace(
            self,
            **arrays,
            changed_documents=self.changed_documents + len(changes.added) + len(changes.replaced),
            text_fields=list(dict.fromkeys([*self.text_fields, text_field_of(documents.content)])),
        ), changes

    def remove(self, ids: Iterable[str]) -> "LsaModel":
        """A model without these documents, or the terms that only they had."""
        numbers = sorted({self.document_number(id) for id in _listed(ids, "ids")})
        if len(numbers) == len(self.documents):
            raise InputError("That would remove every document. Delete the model instead.")
        arrays = updating.without_documents(self, np.array(numbers, np.int64))
        return dataclasses.replace(self, **arrays, changed_documents=self.changed_documents + len(numbers))

    @property
    def rebuild_due(self) -> bool:
        """Whether so much has changed that the dimensions no longer describe the documents well."""
        return self.changed_documents > REBUILD_SHARE * self.built_documents

    @cached_property
    def _bm25(self) -> Bm25:
        return Bm25(self)

    def _bags(self, texts: Sequence[str]) -> list[Bag]:
        lists = query_terms(self.stages, texts)
        distinct = list({term for terms in lists for term in terms})
        numbers = dict(zip(distinct, self.term_numbers(distinct), strict=True))
        return [Counter([numbers[term] for term in terms if numbers[term] >= 0]) for terms in lists]

    def _hits(self, ranking: Ranking, passages: Iterable[Passage | None]) -> list[Hit]:
        numbers, scores = ranking
        columns = self.documents.pick(numbers), scores.tolist(), self.locations.pick(numbers), passages
        return list(map(Hit._make, zip(*columns, strict=False)))

    def _passages(self, query: str, bag: Bag, numbers: Rows) -> Iterator[Passage | None]:
        texts, terms = self.texts(numbers), np.fromiter(bag, np.int64)
        weights = dict(zip(self.terms.pick(terms), self._bm25.rarities(terms).tolist(), strict=True))
        found = iter(find_passages(self.stages, query, weights, [text for text in texts if text is not None]))
        return (None if text is None else next(found) for text in texts)


def _checked(top: int) -> int:
    if top < 1:
        raise ValueError(f"top must be at least 1, not {top}.")
    return top


def _listed(strings: Iterable[str], name: str) -> list[str]:
    if isinstance(strings, str):
        raise TypeError(f"{name} must be a list of strings, not one string.")
    return list(strings)


def _chains(manifest: Mapping[str, Any], given: Stage | None, path: str) -> tuple[Sequence[Stage], Sequence[Stage]]:
    """The stages that read files and those that make terms. Without the first, there are only no passages."""
    reading, making = ([stage for stage in map(from_json, manifest[name]) if stage is not None] for name in _CHAINS)
    recorded = manifest["stages"]
    if len(reading) < len(manifest["reading"]):
        reading = []
    if given is not None:
        given_reading, given_making = split_chain(stages_of(given))
        if recorded and list(map(to_json, given_making)) != recorded:
            raise ModelError(f"The terms of {path} were made by other stages or settings: {recorded}.")
        return given_reading or tuple(reading), given_making
    if len(making) < len(recorded):
        names = " >> ".join(record["stage"] for record in recorded)
        raise ModelError(
            f"The terms of {path} were made by {names}, which has stages that are not built in. "
            "Open it in Python, with that pipeline: LsaModel.load(path, stages=...)."
        )
    return tuple(reading), tuple(making)
