"""Words to show for stems. A model keeps none, so they are looked up in a few of its documents."""

from collections import Counter

import numpy as np

from slabwork.slabs.arrays import Rows, owners
from slabwork.stages.lsa.model import LsaModel
from slabwork.stages.lsa.names import runs
from slabwork.stages.lsa.queries import spanned_terms
from slabwork.stages.text import Stem

_MOST_DOCUMENTS = 64
_MOST_CHARACTERS = 100_000


def spellings(model: LsaModel, terms: Rows) -> dict[int, str]:
    """Each term's commonest word in those documents, or else the term itself."""
    stems = model.terms.pick(terms := np.unique(terms))
    seen = {stem: Counter[str]() for stem in stems}
    if stems and any(isinstance(stage, Stem) for stage in model.stages):
        texts = [text[:_MOST_CHARACTERS] for text in model.texts(_holders(model, terms)) if text]
        for text, found in zip(texts, spanned_terms(model.stages, texts), strict=True):
            for begin, end, stem in found:
                if stem in seen:
                    seen[stem][" ".join(text[begin:end].lower().split())] += 1
    words = (words.most_common(1)[0][0] if words else stem for stem, words in seen.items())
    return dict(zip(terms.tolist(), words, strict=True))


def _holders(model: LsaModel, terms: Rows) -> Rows:
    """Few and short documents that have the terms between them."""
    entries, bounds = runs(model.posting_bounds, terms)
    documents, held = model.posting_documents[entries], owners(bounds)
    costs = np.sqrt(model.document_sizes + 100)
    chosen: list[int] = []
    while len(documents) and len(chosen) < _MOST_DOCUMENTS:
        chosen.append(int(np.argmax(np.bincount(documents, minlength=len(costs)) / costs)))
        left = ~np.isin(held, held[documents == chosen[-1]])
        documents, held = documents[left], held[left]
    return np.array(chosen, np.int64)
