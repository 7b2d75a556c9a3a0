"""LSA as a scikit-learn transformer. It needs the `sklearn` extra."""

from collections.abc import Collection, Iterable
from contextlib import closing
from typing import Any, Literal, Self

from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from slabwork.dsl import Corpus, Local, each
from slabwork.slabs import Slab
from slabwork.stages.lsa.blocks import Floats
from slabwork.stages.lsa.counting import BuildDictionary, CountTerms
from slabwork.stages.lsa.defaults import term_pipeline
from slabwork.stages.lsa.model import LsaModel
from slabwork.stages.lsa.svd import TruncatedSvd
from slabwork.stages.lsa.weighting import Weighting, weighting


class LsaTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """From texts to their rows of VΣ, with the defaults of `slabwork lsa build`. `model_` is the fitted `LsaModel`."""

    def __init__(
        self,
        rank: int = 200,
        *,
        weighting: Weighting = "log-entropy",
        stem: bool = True,
        language: str = "english",
        stop_words: Collection[str] | None = None,
        ngrams: int = 1,
        min_documents: int = 1,
        max_share: float = 1.0,
        max_terms: int | None = None,
        normalize: bool = True,
        solver: Literal["auto", "primme", "arpack"] = "auto",
        workers: int | None = None,
    ) -> None:
        self.rank = rank
        self.weighting = weighting
        self.stem = stem
        self.language = language
        self.stop_words = stop_words
        self.ngrams = ngrams
        self.min_documents = min_documents
        self.max_share = max_share
        self.max_terms = max_terms
        self.normalize = normalize
        self.solver = solver
        self.workers = workers

    def fit(self, X: Iterable[str], y: object = None) -> Self:  # noqa: N803
        words = term_pipeline(stem=self.stem, language=self.language, stop_words=self.stop_words, ngrams=self.ngrams)
        dictionary = BuildDictionary(
            min_documents=self.min_documents, max_share=self.max_share, max_terms=self.max_terms
        )
        svd = TruncatedSvd(rank=self.rank, normalize=self.normalize, solver=self.solver)
        lsa = each(words) >> dictionary >> CountTerms() >> weighting(self.weighting) >> svd
        with closing(Local(self.workers)) as backend:
            self.model_ = LsaModel.of(lsa(Corpus.of(map(Slab[str], _texts(X)), backend=backend)))
        self.singular_values_ = self.model_.singular_values
        self._n_features_out = self.model_.rank
        return self

    def transform(self, X: Iterable[str]) -> Floats:  # noqa: N803
        check_is_fitted(self)
        return self.model_.transform(_texts(X))

    def fit_transform(self, X: Iterable[str], y: object = None) -> Floats:  # noqa: N803
        # The stored vectors are right only to the solver's tolerance. Training and later texts must be treated alike.
        texts = _texts(X)
        return self.fit(texts).model_.transform(texts)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.transformer_tags.preserves_dtype = []
        return tags


def _texts(given: Iterable[str]) -> list[str]:
    if isinstance(given, str | bytes):
        raise ValueError("Give a list of texts, not one text.")
    if len(shape := getattr(given, "shape", ())) > 1:
        raise ValueError(f"Give one column of texts, not a table of the shape {shape}.")
    texts = list(given)
    for number, text in enumerate(texts):
        if not isinstance(text, str):
            raise ValueError(f"Document {number} is {type(text).__name__}, not text.")
    return list(map(str, texts))
