"""Draws a chain: its stages from top to bottom, with the layers that each reads and adds."""

from collections.abc import Iterator, Sequence

from slabwork.dsl.signature import Kinds, Signature, describe
from slabwork.dsl.stage import Converter, Stage


def diagram(stages: Sequence[Stage], signature: Signature) -> str:
    rows = list(_rows(stages, "  "))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True) if width) for row in rows]
    return "\n".join([str(signature.needs), *map(str.rstrip, lines), "  ▼", str(signature.gives)])


def _rows(stages: Sequence[Stage], margin: str) -> Iterator[tuple[str, str, str]]:
    for stage in stages:
        if inner := getattr(stage, "lifted", None):
            yield f"{margin}├─ each document", "", ""
            yield from _rows(inner, f"{margin}│    ")
            continue
        needs, gives = stage.signature()
        if isinstance(stage, Converter):
            effect = f"{describe(needs.content)} → {describe(gives.content)} {_listed('with', gives.layers)}"
        else:
            added = tuple(kind for kind in gives.layers if kind not in needs.layers)
            effect = _listed("adds", added) or _listed("edits", gives.layers)
        yield f"{margin}├─ {stage.stage_name}", _listed("reads", needs.layers), effect


def _listed(verb: str, kinds: Kinds) -> str:
    return f"{verb} {', '.join(kind.__name__ for kind in kinds)}" if kinds else ""
