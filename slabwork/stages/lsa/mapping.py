"""One self-contained page: the documents in two dimensions, and the singular values."""

from base64 import b64encode
from collections.abc import Sequence
from colorsys import hls_to_rgb
from hashlib import sha256
from html import escape
from importlib.resources import files
from string import Template

import numpy as np

from slabwork.stages.lsa.blocks import Floats
from slabwork.stages.lsa.layout import layout
from slabwork.stages.lsa.model import LsaModel
from slabwork.stages.lsa.space import Space
from slabwork.stages.lsa.themes import Cluster, clusters, sample, tapered

_SIDE = 1000
_PLOT_LEFT, _PLOT_TOP, _PLOT_WIDTH, _PLOT_HEIGHT = 50, 10, 430, 200


def map_page(
    model: LsaModel, *, title: str = "Map", cluster_count: int | None = None, max_documents: int = 10_000
) -> str:
    """HTML that needs no network. Of more than `max_documents`, it shows a random sample, and says so."""
    if max_documents < 1:
        raise ValueError(f"max_documents must be at least 1, not {max_documents}.")
    found = clusters(model, cluster_count)
    placed = np.flatnonzero(model.vector_lengths[0])
    shown = sample(placed, max_documents, np.random.default_rng(0))
    points = _SIDE * layout(tapered(model, shown)) if len(shown) else np.empty((0, 2))
    summary = f"{len(model.documents):,} documents, {len(model.terms):,} terms, rank {model.rank}."
    if len(shown) < len(placed):
        summary += f" A random {len(shown):,} are shown."
    if len(model.unplaced):
        summary += f" Not shown, for having no vector: {len(model.unplaced):,}."
    script = _asset("map.js")
    page = Template(_asset("map.html")).substitute(
        title=escape(title),
        summary=summary,
        points=_points(found, dict(zip(model.documents.pick(shown), points, strict=True))),
        legend="".join(map(_legend_entry, found)),
        values=_plot(model.singular_values, "", "Singular value by dimension"),
        shares=_plot(_kept_percent(model), "%", "Share of the matrix kept, by rank"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )
    return page.encode(errors="replace").decode()  # A file's name need not be valid Unicode.


def _asset(name: str) -> str:
    return files("slabwork.stages.lsa").joinpath(name).read_text("utf-8")


def _colour(cluster: Cluster) -> str:
    """Hues a golden angle apart, in three shades."""
    channels = hls_to_rgb((0.58 + 0.381966 * (cluster.number - 1)) % 1, (0.56, 0.42, 0.3)[cluster.number % 3], 0.7)
    return "#" + bytes(round(255 * channel) for channel in channels).hex()


def _points(found: Sequence[Cluster], points: dict[str, Floats]) -> str:
    radius = np.clip(200 / np.sqrt(len(points) + 1), 2.2, 10)
    dots, labels = [], []
    taken: list[Floats] = []
    for cluster in found:
        own = {id: points[id] for id in cluster.documents if id in points}
        circles = "".join(
            f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius:.1f}"><title>{escape(id)}</title></circle>'
            for id, (x, y) in own.items()
        )
        dots.append(f'<g class="cluster" data-cluster="{cluster.number}" fill="{_colour(cluster)}">{circles}</g>')
        if own:
            spot = (_densest(np.array(list(own.values()))) - [0, 2 * radius]).clip([100, -4], [_SIDE - 100, _SIDE])
            while any((np.abs(spot - other) < [230, 22]).all() for other in taken):
                spot[1] += 6
            taken.append(spot)
            place = f'x="{spot[0]:.0f}" y="{spot[1]:.0f}" data-cluster="{cluster.number}"'
            labels.append(f"<text {place}>{escape(cluster.label[:40])}</text>")
    return "".join(dots + labels)


def _densest(points: Floats) -> Floats:
    """A cluster may lie in several islands, with its mean in none."""
    some = points[:: len(points) // 500 + 1]
    return np.asarray(some[(np.linalg.norm(some[:, None] - some, axis=2) < _SIDE / 16).sum(axis=1).argmax()])


def _legend_entry(cluster: Cluster) -> str:
    return (
        f'<li><button type="button" aria-pressed="false" data-cluster="{cluster.number}">'
        f'<i style="background:{_colour(cluster)}"></i><span>{escape(", ".join(cluster.terms[:5]))}</span>'
        f"<small>{len(cluster.documents):,}</small></button></li>"
    )


def _kept_percent(model: Space) -> Floats:
    """Of the squared norm of the weights, the part that each rank keeps."""
    whole = np.square(model.weights_by_term().data).sum(dtype=np.float64)
    kept = np.cumsum(sum(np.square(part).sum(axis=0) for part in np.array_split(model.document_vectors, 64)))
    return np.asarray(np.minimum(100 * kept / (whole or 1), 100))


def _plot(values: Floats, unit: str, name: str) -> str:
    ticks = _ticks(float(values.max()) or 1)

    def x(dimension: float) -> float:
        return _PLOT_LEFT + _PLOT_WIDTH * dimension / len(values)

    def y(value: float) -> float:
        return _PLOT_TOP + _PLOT_HEIGHT * (1 - value / ticks[-1])

    parts = [
        f'<path d="M{_PLOT_LEFT} {y(tick):.1f}h{_PLOT_WIDTH}"/>'
        f'<text x="{_PLOT_LEFT - 6}" y="{y(tick) + 4:.1f}" text-anchor="end">{tick:g}{unit}</text>'
        for tick in ticks
    ]
    parts += [
        f'<text x="{x(tick):.1f}" y="{y(0) + 18:.1f}" text-anchor="middle">{tick:g}</text>'
        for tick in _ticks(max(len(values), 5))
        if 0 < tick <= len(values)
    ]
    dots = [(f"{x(number):.1f}", f"{y(value):.1f}", f"{number}: {value:.3g}") for number, value in enumerate(values, 1)]
    parts.append(f'<polyline points="{" ".join(f"{left},{top}" for left, top, _ in dots)}"/>')
    parts += [f'<circle cx="{left}" cy="{top}" r="2"><title>{tip}{unit}</title></circle>' for left, top, tip in dots]
    picture = f'<svg class="plot" viewBox="0 0 500 235" role="img" aria-label="{name}">{"".join(parts)}</svg>'
    return f"<figure><figcaption>{name}</figcaption>{picture}</figure>"


def _ticks(largest: float) -> list[float]:
    """Round numbers from 0 to at least `largest`."""
    power = 10 ** np.floor(np.log10(largest / 5))
    step = next(float(factor * power) for factor in (1, 2, 5, 10) if 5 * factor * power >= largest)
    return [step * number for number in range(int(np.ceil(largest / step)) + 1)]
