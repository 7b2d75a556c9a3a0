"""Folds documents into a model, and takes them out, while its dimensions stay as they are."""

from collections.abc import Sequence
from itertools import chain, pairwise
from operator import add, attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from slabwork.dsl import Corpus, Held, Stage
from slabwork.dsl.lifting import OnError
from slabwork.dsl.running import Step
from slabwork.errors import InputError
from slabwork.slabs import Lexicon, Packed, SlabOf
from slabwork.slabs.arrays import Mask, Rows, bounds_of, owners
from slabwork.stages.ingest import ExtractText
from slabwork.stages.lsa.annotations import Counts, Dictionary
from slabwork.stages.lsa.blocks import Floats, Matrix, sparse
from slabwork.stages.lsa.counting import BuildDictionary, CountTerms
from slabwork.stages.lsa.identity import identified
from slabwork.stages.lsa.names import Names
from slabwork.stages.lsa.postings import narrowest
from slabwork.stages.lsa.provenance import UNKNOWN, Marks, in_input_order
from slabwork.stages.lsa.queries import split_chain
from slabwork.stages.lsa.space import Bag, Space, inverses, slices, vector_lengths
from slabwork.stages.lsa.tally import Tally, tally
from slabwork.stages.lsa.weighting import LOCAL_WEIGHTS, global_weights

Arrays = dict[str, Any]
"""New values for the fields of a `Space`."""


class Changes(NamedTuple):
    """What `LsaModel.add` did with each document."""

    added: list[str]
    replaced: list[str]
    unchanged: list[str]
    corpus: Corpus[Any]
    """What was read, with its `failures` and the files that were `skipped`."""


def marks_of(tallies: Held[Tally], documents: int) -> Marks:
    shares = tallies.backend.collect(attrgetter("places", "marks"), tallies)
    return in_input_order(shares, documents)


def too_common(dictionary: Dictionary) -> list[str]:
    """The terms that were left out though more documents have them than have any that was kept."""
    backend, most = dictionary.tallies.backend, dictionary.document_frequencies.max()
    if sum(backend.collect(lambda own: own.vocabulary.totals.sum(), dictionary.tallies)) <= dictionary.totals.sum():
        return []
    share = most / len(dictionary.documents)

    def frequent(own: Tally) -> list[str]:
        terms, _, frequencies = own.vocabulary
        return terms.take(np.flatnonzero(frequencies > share * len(own.ids))).tolist()

    def holders(own: Tally) -> NDArray[Any]:
        numbers = Lexicon(suspects).find(own.vocabulary.terms)
        return np.bincount(numbers + 1, own.vocabulary.document_frequencies, len(suspects) + 1)[1:]

    suspects = sorted(set(chain.from_iterable(backend.collect(frequent, dictionary.tallies))))
    found = np.flatnonzero(backend.reduce(holders, add, dictionary.tallies) > most) if suspects else ()
    return [suspects[number] for number in found]


def fold_in(space: Space, bags: Sequence[Bag], weights: Floats | None = None) -> tuple[Floats, Floats]:
    """The vectors and the scales of new documents. `weights` are the global ones, where they have new terms too."""
    weights = space.global_weights if weights is None else weights
    local, known = LOCAL_WEIGHTS[space.local_weight], len(space.terms)
    vectors = np.empty((len(bags), space.rank), np.float32)
    for rows in slices(len(bags)):
        vectors[rows] = space.place([{t: count for t, count in bag.items() if t < known} for bag in bags[rows]])
    if not space.normalized:
        return vectors, np.ones(len(bags))
    scales = inverses(np.array([np.linalg.norm(local(np.array(list(b.values()))) * weights[list(b)]) for b in bags]))
    vectors *= scales[:, None]
    return vectors, scales


def with_documents(
    space: Space, corpus: Corpus[Any], ignored: Sequence[str], *, replace: bool
) -> tuple[Arrays, Changes]:
    """A replaced document keeps its place, and new ones come last. There are no arrays if nothing changes."""
    tallies, old = corpus.fold(tally), len(space.documents)
    ids, words, by_term = _counted(corpus, tallies)
    marks = marks_of(tallies, len(ids))
    (ids, locations), fingerprints = identified(space, ids, marks, replace=replace), marks.fingerprints
    numbers = np.array([space.document_numbers.get(id, -1) for id in ids])
    new = numbers < 0
    same = ~new & (space.fingerprints[numbers] == fingerprints) & (fingerprints != UNKNOWN)
    added, replaced, unchanged = ([ids[n] for n in np.flatnonzero(which)] for which in (new, ~new & ~same, same))
    changes = Changes(added, replaced, unchanged, corpus)
    if same.all() and space.locations.pick(numbers) == locations:
        return {}, changes

    numbers[new] = np.arange(old, total := old + len(added))
    fresh = np.flatnonzero(~same)
    wanted = np.flatnonzero(Lexicon(ignored).find(words) < 0)
    words, by_term = words.take(wanted), by_term[wanted][:, fresh]
    terms = np.array(space.term_numbers(words), np.int64)
    unknown = np.flatnonzero(terms < 0)
    terms[unknown] = np.arange(len(space.terms), len(space.terms) + len(unknown))
    weights = np.concatenate([space.global_weights, global_weights(space.global_weight, by_term[unknown], total)])

    rows = by_term.T.tocsr()
    own_terms, own_counts = terms[rows.indices].tolist(), rows.data.tolist()
    bags = [dict(zip(own_terms[a:b], own_counts[a:b], strict=True)) for a, b in pairwise(rows.indptr.tolist())]
    vectors, scales = fold_in(space, bags, weights)

    def merged(before: Any, own: Any, places: Rows = numbers[fresh]) -> Any:
        after = np.empty((total, *before.shape[1:]), before.dtype)
        after[:old], after[places] = before, own
        return after

    all_vectors = merged(space.document_vectors, vectors)
    location_rows = merged(np.arange(old), old + np.arange(len(ids)), numbers)
    arrays = {
        "documents": Names.concatenate([space.documents, Names.of(added)]),
        "locations": Names.concatenate([space.locations, locations]).take(location_rows),
        "fingerprints": merged(space.fingerprints, fingerprints[fresh]),
        "document_vectors": all_vectors,
        "vector_lengths": vector_lengths(all_vectors),
        "document_scales": merged(space.document_scales, scales),
        "document_sizes": merged(space.document_sizes, rows.sum(axis=1)),
    }
    stays = merged(np.ones(old, np.bool_), False)[:old]
    postings: Any = _postings_of(space, stays, np.arange(old))
    postings.resize((len(weights), total))
    own = (
        rows.data.astype(narrowest(rows.data)),
        (terms[rows.indices], numbers[fresh][owners(rows.indptr.astype(np.int64))]),
    )
    all_terms = Names.concatenate([space.terms, Names.of(words.take(unknown))])
    return arrays | _term_arrays(space, all_terms, weights, postings + _matrix(own, postings.shape)), changes


def without_documents(space: Space, numbers: Rows) -> Arrays:
    stays = np.ones(len(space.documents), np.bool_)
    stays[numbers] = False
    kept = np.flatnonzero(stays)
    arrays: Arrays = {name: getattr(space, name).take(kept) for name in ("documents", "locations")}
    for name in ("fingerprints", "document_vectors", "document_scales", "document_sizes"):
        arrays[name] = getattr(space, name)[kept]
    arrays["vector_lengths"] = space.vector_lengths[:, kept]
    postings = _postings_of(space, stays, np.cumsum(stays) - 1)
    return arrays | _term_arrays(space, space.terms, space.global_weights, postings)


def prepared(corpus: Corpus[Any], reading: Sequence[Stage], making: Sequence[Stage], on_error: OnError) -> Corpus[Any]:
    """The corpus with a model's stages, less those that read files if it holds text."""
    entries = iter(corpus.source.entries())
    first = next(entries, None)
    if isinstance(first, SlabOf) and not all(slab.id for slab in chain([first], entries)):
        raise InputError('A document that is added needs an id. Give it one: Slab(text, id="...").')
    is_text = split_chain(corpus.stages)[0] or (isinstance(first, SlabOf) and isinstance(first.content, str))
    stages = making if is_text else [*(reading or [ExtractText()]), *making]
    return corpus.then([Step(stage, on_error == "skip") for stage in stages], stages[0].signature().needs)


def _counted(corpus: Corpus[Any], tallies: Held[Tally]) -> tuple[Sequence[str], Packed, Matrix]:
    """Ids, terms, and counts by term. Unlike a whole corpus, what is added need have no term."""
    if not any(tallies.backend.collect(lambda own: len(own.counts), tallies)):
        shares = tallies.backend.collect(lambda own: list(zip(own.places, own.ids, strict=True)), tallies)
        if ids := list(dict.fromkeys(id for _, id in sorted(chain.from_iterable(shares)))):
            if len(ids) < sum(map(len, shares)):
                raise InputError("Two of the documents have the same id, so a hit could not tell them apart.")
            return ids, Packed.of([]), sparse(np.empty(0, np.uint8), np.empty(0, np.int32), bounds_of([]), len(ids))
    counts = CountTerms().annotate(BuildDictionary().after_pass(SlabOf(corpus), tallies)).one(Counts)
    return counts.dictionary.documents, counts.dictionary.terms, counts.by_term()


def _postings_of(space: Space, stays: Mask, new_numbers: Rows) -> Matrix:
    kept = stays[space.posting_documents]
    bounds = space.posting_bounds - np.searchsorted(np.flatnonzero(~kept), space.posting_bounds)
    documents = new_numbers.astype(np.int32)[space.posting_documents[kept]]
    return sparse(space.posting_counts[kept], documents, bounds, len(space.documents))


def _matrix(entries: Any, shape: tuple[int, int]) -> Matrix:
    from scipy.sparse import csr_array

    values, (rows, columns) = entries
    return csr_array((values, (rows.astype(np.int32), columns.astype(np.int32))), shape=shape)


def _term_arrays(space: Space, terms: Names, weights: Floats, postings: Matrix) -> Arrays:
    """Terms that no document has any longer are dropped."""
    frequencies = np.diff(postings.indptr)
    kept = np.flatnonzero(frequencies)
    if not len(kept):
        raise InputError("That would leave no document with a term. Delete the model instead.")
    terms = terms.take(kept)
    return {
        "terms": terms,
        "term_order": terms.order(),
        "global_weights": weights[kept],
        "common_term_vectors": space.common_term_vectors[kept[kept < len(space.common_term_vectors)]],
        "posting_bounds": bounds_of(frequencies[kept]),
        "posting_documents": postings.indices.astype(np.int32, copy=False),
        "posting_counts": postings.data,
    }
