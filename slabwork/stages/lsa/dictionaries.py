"""Five ways for workers to agree on one dictionary. All give the same one, and differ in who sends and merges what."""

from collections.abc import Sequence
from functools import partial
from operator import attrgetter
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from slabwork.dsl import Held
from slabwork.slabs import Lexicon, Packed
from slabwork.slabs.arrays import Ints, Rows
from slabwork.stages.lsa.vocabulary import Limits, Vocabulary, by_owner, interleaved, inverse, merged, ranking

DictionaryMethod: TypeAlias = Literal["mapreduce", "n-to-1", "n-to-n", "tree", "round-robin"]
Agreed: TypeAlias = tuple[Vocabulary, Held[Ints]]
"""The dictionary, and on each worker the number that each of its own terms has there, or -1."""
_Pile: TypeAlias = tuple[int, list[Vocabulary]]
"""A worker's number, and what it has still to merge."""


def agree(own: Held[Vocabulary], limits: Limits, method: DictionaryMethod) -> Agreed:
    workers = own.backend.workers
    if method == "mapreduce":
        return _by_owners(own, limits)
    if method == "n-to-n":
        return _everywhere(own, limits)
    if method == "n-to-1":
        rounds = [dict.fromkeys(range(1, workers), 0)]
    elif method == "tree":
        gaps = [1 << level for level in range((workers - 1).bit_length())]
        rounds = [{sender: sender - gap for sender in range(gap, workers, 2 * gap)} for gap in gaps]
    else:
        rounds = [{sender: sender - 1} for sender in reversed(range(1, workers))]
    return _at_one(own, limits, rounds)


def _at_one(own: Held[Vocabulary], limits: Limits, rounds: Sequence[dict[int, int]]) -> Agreed:
    """In each round, some workers merge what they have and hand it on. The result is sent to all."""
    backend = own.backend
    piles: Held[_Pile] = backend.map(
        lambda number, first: (number, [first]), backend.scatter(range(backend.workers)), own
    )
    for receivers in rounds:
        received = backend.exchange(backend.map(partial(_hand_on, receivers, backend.workers), piles))
        piles = backend.map(partial(_pile_up, receivers), piles, received)
    (dictionary,) = filter(None, backend.collect(lambda pile: _ranked(limits, pile[1]) if pile[1] else None, piles))
    return dictionary, backend.map(partial(_looked_up, dictionary.terms), own)


def _hand_on(receivers: dict[int, int], workers: int, pile: _Pile) -> list[Vocabulary | None]:
    number, vocabularies = pile
    parts: list[Vocabulary | None] = [None] * workers
    if number in receivers:
        parts[receivers[number]] = merged(vocabularies)[0] if len(vocabularies) > 1 else vocabularies[0]
    return parts


def _pile_up(receivers: dict[int, int], pile: _Pile, received: list[Vocabulary | None]) -> _Pile:
    return pile[0], [] if pile[0] in receivers else [*pile[1], *filter(None, received)]


def _everywhere(own: Held[Vocabulary], limits: Limits) -> Agreed:
    backend, workers = own.backend, own.backend.workers
    copies = backend.map(partial(_ranked, limits), backend.exchange(backend.map(lambda one: [one] * workers, own)))
    first = backend.map(lambda number, copy: None if number else copy, backend.scatter(range(workers)), copies)
    (dictionary,) = filter(None, backend.collect(lambda copy: copy, first))
    return dictionary, backend.map(lambda copy, one: _looked_up(copy.terms, one), copies, own)


def _ranked(limits: Limits, vocabularies: Sequence[Vocabulary]) -> Vocabulary:
    whole = merged(vocabularies)[0]
    return whole.take(ranking(whole, limits))


def _looked_up(terms: Packed, own: Vocabulary) -> Ints:
    return Lexicon(terms).find(own.terms)


class _Owned(NamedTuple):
    ranked: Vocabulary
    places: list[Ints]
    """For each worker, where the terms that it sent stand in `ranked`, or -1."""


def _by_owners(own: Held[Vocabulary], limits: Limits) -> Agreed:
    """Each term is hashed to an owner, which merges and ranks its share. No worker ever sees the whole dictionary."""
    backend, workers = own.backend, own.backend.workers
    shares = backend.map(lambda one: by_owner(one.terms, workers), own)
    asked = backend.exchange(backend.map(lambda one, numbers: [one.take(share) for share in numbers], own, shares))
    owned = backend.map(partial(_own, limits), asked)
    del asked
    dictionary, numbers = interleaved(backend.collect(attrgetter("ranked"), owned), limits.max_terms)
    answers = backend.exchange(backend.map(_answers, owned, backend.scatter(numbers)))
    return dictionary, backend.map(_table, shares, answers)


def _own(limits: Limits, vocabularies: list[Vocabulary]) -> _Owned:
    whole, numbers = merged(vocabularies)
    order = ranking(whole, limits)
    places = inverse(order, len(whole.totals))
    return _Owned(whole.take(order), [places[own] for own in numbers])


def _answers(owned: _Owned, numbers: Ints) -> list[Ints]:
    padded = np.append(numbers, np.int32(-1))
    return [padded[places] for places in owned.places]


def _table(shares: list[Rows], answers: list[Ints]) -> Ints:
    table = np.empty(sum(map(len, shares)), np.int32)
    table[np.concatenate(shares)] = np.concatenate(answers)
    return table
