"""Precision, recall and F1 of one layer against another."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields

from slabwork.errors import SlabError
from slabwork.slabs import Annotation


@dataclass(frozen=True)
class Score:
    """Scores add up, so `sum(scores, Score())` is the micro-average over a corpus."""

    right: int = 0
    found: int = 0
    wanted: int = 0

    @property
    def precision(self) -> float:
        return self._share(self.right, self.found)

    @property
    def recall(self) -> float:
        return self._share(self.right, self.wanted)

    @property
    def f1(self) -> float:
        return self._share(2 * self.right, self.found + self.wanted)

    def _share(self, part: int, whole: int) -> float:
        """To find nothing is perfect only where nothing was wanted."""
        return part / whole if whole else float(self.found == self.wanted)

    def __add__(self, other: "Score") -> "Score":
        return Score(self.right + other.right, self.found + other.found, self.wanted + other.wanted)

    def __str__(self) -> str:
        return f"precision {self.precision:.3f}, recall {self.recall:.3f}, F1 {self.f1:.3f}"


def score(found: Iterable[Annotation], wanted: Iterable[Annotation], *, on: Sequence[str] | None = None) -> Score:
    """Scores one document's annotations. Each wanted one can be matched once.

    Two match when they agree `on` these fields. By default, on every field that all the annotations have.
    """
    sides = list(found), list(wanted)
    kinds = {type(item) for side in sides for item in side}
    if on is None:
        compared = [{field.name for field in fields(kind) if field.compare} for kind in kinds]
        on = sorted(set.intersection(*compared)) if compared else ()
    for kind in kinds:
        if absent := [name for name in on if name not in kind._field_names]:
            raise SlabError(f"{kind.__name__} has no field {absent[0]!r}. It has: {', '.join(kind._field_names)}.")
    if not on and len(kinds) > 1:
        raise SlabError(f"{' and '.join(sorted(kind.__name__ for kind in kinds))} have no field in common.")
    ours, theirs = (Counter(_hashable([getattr(item, name) for name in on]) for item in side) for side in sides)
    return Score((ours & theirs).total(), ours.total(), theirs.total())


def _hashable(value: object) -> object:
    if isinstance(value, dict):
        return frozenset(map(_hashable, value.items()))
    if isinstance(value, set):
        return frozenset(value)
    return tuple(map(_hashable, value)) if isinstance(value, list | tuple) else value
