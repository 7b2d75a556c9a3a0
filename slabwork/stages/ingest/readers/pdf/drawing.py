"""What a page draws besides text: rules, bullets and pictures."""

import ctypes
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

Box = tuple[float, float, float, float]
"""Left, bottom, right and top, in the page's own space."""
_THIN = 2.6
_MOST_PATHS = 6000  # More than any table has: the rest is a figure.
_MOST_SEGMENTS = 2000
_PATHS_IN_OUTLINED_TEXT = 50


@dataclass
class Drawing:
    rules: list[Box] = field(default_factory=list)
    dots: list[Box] = field(default_factory=list)
    paths: int = 0
    picture_share: float = 0

    @property
    def is_photograph(self) -> bool:
        return self.picture_share > 0.5

    @property
    def has_figures(self) -> bool:
        return self.picture_share > 0 or self.paths > _PATHS_IN_OUTLINED_TEXT


def scan(page: pdfium.PdfPage) -> Drawing:
    drawing = Drawing()
    width, height = page.get_size()
    objects = (raw.FPDFPage_GetObject(page, n) for n in range(raw.FPDFPage_CountObjects(page)))
    for item, kind, matrix in _leaves(objects, pdfium.PdfMatrix()):
        if kind == raw.FPDF_PAGEOBJ_IMAGE:
            drawing.picture_share += abs(matrix.a * matrix.d - matrix.b * matrix.c) / max(width * height, 1)
        else:
            drawing.paths += 1
            if drawing.paths <= _MOST_PATHS:
                _trace(item, matrix, drawing)
    return drawing


def _leaves(objects: Iterator[Any], outer: pdfium.PdfMatrix) -> Iterator[tuple[Any, int, pdfium.PdfMatrix]]:
    for item in objects:
        kind = raw.FPDFPageObj_GetType(item)
        if kind in (raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_FORM):
            raw.FPDFPageObj_GetMatrix(item, own := raw.FS_MATRIX())
            matrix = pdfium.PdfMatrix.from_raw(own).multiply(outer)
            if kind == raw.FPDF_PAGEOBJ_FORM:
                inner = (raw.FPDFFormObj_GetObject(item, n) for n in range(raw.FPDFFormObj_CountObjects(item)))
                yield from _leaves(inner, matrix)
            else:
                yield item, kind, matrix


def _trace(path: Any, matrix: pdfium.PdfMatrix, drawing: Drawing) -> None:
    filled, stroked, x, y = ctypes.c_int(), ctypes.c_int(), ctypes.c_float(), ctypes.c_float()
    raw.FPDFPath_GetDrawMode(path, filled, stroked)
    outlines: list[list[tuple[float, float]]] = []
    for number in range(min(raw.FPDFPath_CountSegments(path), _MOST_SEGMENTS)):
        segment = raw.FPDFPath_GetPathSegment(path, number)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        if not outlines or raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_MOVETO:
            outlines.append([])
        outlines[-1].append(matrix.on_point(x.value, y.value))
    for outline in outlines:
        box = _bounds(outline)
        short, long = _sides(box)
        if 1.5 < short <= long < min(7, 1.2 * short):
            drawing.dots.append(box)
            continue
        for part in map(_bounds, pairwise(outline)) if stroked.value else [box] if filled.value else []:
            short, long = _sides(part)
            if short <= _THIN < long:
                drawing.rules.append(part)


def _bounds(points: Any) -> Box:
    xs, ys = zip(*points, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def _sides(box: Box) -> list[float]:
    return sorted((box[2] - box[0], box[3] - box[1]))
