"""Marks the matches of a regular expression."""

import re
from typing import Annotated, TypeAlias

import numpy as np
from pydantic import AfterValidator

from slabwork.dsl import Annotator, Settings
from slabwork.slabs import Batch, Column, Slab, Strings, Table
from slabwork.slabs.arrays import bounds_of, owners
from slabwork.stages.text.annotations import PatternMatch


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"this is not a regular expression: {error}") from None
    return pattern


Regex: TypeAlias = Annotated[str, AfterValidator(_compiles)]
"""In the syntax of `re`. Flags go inside, as in `(?i)`."""


class MatchPattern(Settings, Annotator[Slab[str], Slab[str, PatternMatch]], frozen=True):
    """Adds the matches of a regular expression to those of earlier matchers. Empty matches are left out."""

    pattern: Regex
    label: str = ""

    def annotate_batch(self, batch: Batch[Slab[str]]) -> Batch[Slab[str, PatternMatch]]:
        find = re.compile(self.pattern).finditer
        found = [[match.span() for match in find(text) if match[0]] for text in batch.contents()]
        begins, ends = np.array([span for spans in found for span in spans], np.int32).reshape(-1, 2).T
        columns: dict[str, Column] = {"begin": begins, "end": ends, "label": Strings.repeat(self.label, len(begins))}
        new = unmarked(batch, Table(PatternMatch, columns, bounds_of([len(spans) for spans in found])))
        return batch.add_columns(PatternMatch, new.bounds, **new.columns)


def unmarked(batch: Batch[Slab[str]], matches: Table) -> Table:
    """The matches that the batch does not have yet, so that a matcher given twice adds nothing."""

    def rows(table: Table) -> list[tuple[object, ...]]:
        fields = [table.columns[name].tolist() for name in matches.columns]
        return list(zip(owners(table.bounds).tolist(), *fields, strict=True))

    if (earlier := batch.get(matches.kind)) is None:
        return matches
    known = set(rows(earlier.table))
    return matches.keep(np.array([row not in known for row in rows(matches)], np.bool_))
