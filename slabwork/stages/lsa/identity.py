"""Decides which of a model's documents, if any, each added one is.

An id that the user gave says so. An id that is only a path under some folder does not: two folders may each have
a `notes.txt`.
"""

import logging
import os
from collections.abc import Sequence

from slabwork.stages.ingest.reading import file_of
from slabwork.stages.lsa.names import Names
from slabwork.stages.lsa.provenance import Marks
from slabwork.stages.lsa.space import Space


def identified(space: Space, ids: Sequence[str], marks: Marks, *, replace: bool) -> tuple[list[str], Names]:
    """The ids and locations that the documents are to have. With `replace`, an equal id is enough."""
    ids, locations = list(ids), list(marks.locations)
    folders = list(map(_folder, ids, locations))
    known = _by_location(space, {os.path.normpath(at): n for n, at in enumerate(locations) if folders[n]})
    claimed = set(known.values())
    apart = [n for n, id in enumerate(ids) if id in claimed and n not in known]
    moves, doubtful = set(), {}
    for n, id in enumerate(ids):
        if replace or n in known or id in claimed or not folders[n] or id not in space.document_numbers:
            continue
        before = space.locations[number := space.document_numbers[id]]
        move = None if file_of(before) or not before else (_folder(id, before), folders[n])
        if marks.fingerprints[n] != space.fingerprints[number]:
            if os.path.realpath(before) != os.path.realpath(locations[n]):
                doubtful[n] = move
        elif move:
            moves.add(move)
        elif before:  # A copy. The original is still there.
            locations[n] = before
    # A changed file has moved if it is gone, and an unchanged one went the same way.
    apart += [n for n, move in doubtful.items() if move not in moves]
    if apart:
        logging.getLogger("slabwork").warning(
            f"Another source has the id {ids[apart[0]]!r}, so both are kept. Each new document with a taken id "
            f"({len(apart):,} in all) goes by its location. To replace by id instead, give `--replace`."
        )
    for n, id in (known | {n: os.path.normpath(locations[n]) for n in apart}).items():
        ids[n] = id
    return ids, Names.of(locations)


def _folder(id: str, location: str) -> str:
    """What the id is a path under. Nothing, if it is not a path."""
    if os.path.isabs(id):
        return os.sep if os.path.normpath(id) == os.path.normpath(location) else ""
    folder = location.removesuffix(id.removeprefix("./"))
    return folder if folder != location and folder.endswith(("/", os.sep)) else ""


def _by_location(space: Space, places: dict[str, int]) -> dict[int, str]:
    """A file keeps the id that it has in the model, though it is now named from another folder."""
    pairs = zip(space.documents, space.locations, strict=True) if places else ()
    return {places[path]: id for id, at in pairs if (path := os.path.normpath(at)) in places and _folder(id, at)}
