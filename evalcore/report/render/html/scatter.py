"""Where to draw score against cost or latency."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from evalcore.report.render.html.labels import Box, LabelPlacer, Place, without_middle
from evalcore.report.render.html.scales import Scale, linear, positive

# In the pixels of the chart's view box.
WIDTH = 440
LEFT = 46
RIGHT = 432
TOP = 12
_INSET = 14  # of the first and last tick from the sides

_LABEL_CHARS = 28
_FEW = 6  # with more dots than this, the chart is taller and only the frontier has intervals


class Point(NamedTuple):
    name: str
    x: float
    score: float
    low: float
    high: float
    on_frontier: bool


@dataclass
class Dot:
    """A point in pixels."""

    point: Point
    x: float
    y: float
    text: str
    interval: tuple[float, float] | None = None  # its top and bottom
    label: Box | None = None  # None where the chart has no room left
    pointer: Place | None = None  # the end of a line to a label that is not beside its dot


@dataclass(frozen=True)
class Scatter:
    x: Scale
    y: Scale
    dots: list[Dot]
    frontier: list[Place]


def scatter(points: list[Point]) -> Scatter:
    are_few = len(points) <= _FEW
    with_interval = [point for point in points if are_few or point.on_frontier]
    x = positive([point.x for point in points], LEFT + _INSET, RIGHT - _INSET)
    y = _score_scale(points, with_interval, are_few)
    dots = []
    for point in points:
        dot = Dot(point, x(point.x), y(point.score), without_middle(point.name, _LABEL_CHARS))
        if point in with_interval:
            dot.interval = (y(point.high), y(point.low))
        dots.append(dot)
    frontier = _staircase(sorted((dot.x, dot.y) for dot in dots if dot.point.on_frontier))

    plot = Box(LEFT, 0, WIDTH, y.start + 8)
    placer = LabelPlacer([(dot.x, dot.y) for dot in dots], _lines(dots, frontier), plot)
    # Those in a crowd have the fewest places to choose from, so they choose first.
    dots.sort(key=lambda dot: placer.dots_near((dot.x, dot.y)), reverse=True)
    for dot in dots:
        dot.label, dot.pointer = placer.place((dot.x, dot.y), dot.text)
    return Scatter(x, y, dots, frontier)


def _score_scale(points: list[Point], with_interval: list[Point], are_few: bool) -> Scale:
    ends = []
    for point in points:
        if point in with_interval:
            ends += [point.low, point.high]
        else:
            ends += [max(point.score - 0.01, 0), min(point.score + 0.01, 1)]
    if are_few:
        return linear(min(ends), max(ends), start=230, end=TOP, steps=6)
    return linear(min(ends), max(ends), start=360, end=TOP, steps=8)


def _staircase(places: list[Place]) -> list[Place]:
    """The best score to be had at each price. A slope would suggest vendors that do not exist."""
    corners = places[:1]
    for (_, earlier_y), (x, y) in pairwise(places):
        corners += [(x, earlier_y), (x, y)]
    return corners


def _lines(dots: list[Dot], frontier: list[Place]) -> list[Box]:
    """The interval bars and the frontier, as thin boxes."""
    lines = []
    for dot in dots:
        if dot.interval:
            top, bottom = dot.interval
            lines.append(Box(dot.x - 1, top, dot.x + 1, bottom))
    for (left, bottom), (right, top) in pairwise(frontier):
        lines.append(Box(left - 1, top - 1, right + 1, bottom + 1))
    return lines
