"""Where to draw score against cost or latency, with labels that never overlap."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from evalcore.report.render.html.scales import Scale, linear, positive

WIDTH, LEFT, RIGHT, TOP = 440, 42, 432, 12
# Labels are set in a monospaced font, so their size is known without a browser.
CHAR_WIDTH, LINE_HEIGHT = 6.7, 14
LABEL_CHARS = 28
DOT = 6
FEW = 6  # with more dots than this, the chart is taller and only the frontier has intervals


class Point(NamedTuple):
    name: str
    x: float
    score: float
    low: float
    high: float
    on_frontier: bool


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def touches(self, other: "Box") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.top < other.bottom and other.top < self.bottom

    def nearest(self, x: float, y: float) -> tuple[float, float]:
        return min(max(x, self.left), self.right), min(max(y, self.top), self.bottom)


@dataclass(frozen=True)
class Dot:
    point: Point
    x: float
    y: float
    interval: tuple[float, float] | None
    text: str
    label: Box | None = None  # None where the chart has no room left
    pointer: tuple[float, float] | None = None  # the end of a line to a label that is not beside its dot


@dataclass(frozen=True)
class Scatter:
    x: Scale
    y: Scale
    dots: list[Dot]
    frontier: list[tuple[float, float]]


def scatter(points: list[Point]) -> Scatter:
    few = len(points) <= FEW
    ranges = {p: (p.low, p.high) for p in points if few or p.on_frontier}
    scores = [end for p in points for end in ranges.get(p, (max(p.score - 0.01, 0), min(p.score + 0.01, 1)))]
    x = positive([point.x for point in points], LEFT + 14, RIGHT - 14)
    y = linear(min(scores), max(scores), 230 if few else 360, TOP, steps=6 if few else 8)
    dots = [
        Dot(p, x(p.x), y(p.score), (y(p.high), y(p.low)) if p in ranges else None, _without_middle(p.name))
        for p in points
    ]
    steps = _staircase(sorted((dot.x, dot.y) for dot in dots if dot.point.on_frontier))
    lines = [Box(d.x - 1, d.interval[0], d.x + 1, d.interval[1]) for d in dots if d.interval]
    lines += [Box(a[0] - 1, b[1] - 1, b[0] + 1, a[1] + 1) for a, b in pairwise(steps)]
    labeller = _Labeller(dots, lines, y.start)
    # Those in a crowd have the fewest places to choose from, so they choose first.
    dots.sort(key=lambda dot: -sum(math.dist((dot.x, dot.y), place) < 30 for place in labeller.places))
    return Scatter(x, y, [labeller.labelled(dot) for dot in dots], steps)


def _without_middle(name: str) -> str:
    half = LABEL_CHARS // 2
    return name if len(name) <= LABEL_CHARS else f"{name[: half - 1]}…{name[-half:]}"


def _staircase(places: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """The best score to be had at each price. A slope would suggest vendors that do not exist."""
    steps = places[:1]
    for x, y in places[1:]:
        steps += [(x, steps[-1][1]), (x, y)]
    return steps


class _Labeller:
    """Gives each dot in turn the free place for its label that is the easiest to read."""

    def __init__(self, dots: list[Dot], lines: list[Box], bottom: float) -> None:
        self.places = [(dot.x, dot.y) for dot in dots]
        self._taken = [Box(x - DOT, y - DOT, x + DOT, y + DOT) for x, y in self.places]
        self._lines, self._bottom = lines, bottom

    def labelled(self, dot: Dot) -> Dot:
        least, best = math.inf, dot
        for gap, box in self._candidates(dot):
            if gap >= least:
                break
            if not any(map(box.touches, self._taken)) and (cost := gap + self._clutter(dot, box)) < least:
                pointer = box.nearest(dot.x, dot.y) if gap > DOT + 2 else None
                least, best = cost, replace(dot, label=box, pointer=pointer)
        if best.label:
            self._taken.append(best.label)
        if best.pointer:
            self._taken += [Box(x - 1, y - 1, x + 1, y + 1) for x, y in _between(dot, best.pointer)]
        return best

    def _clutter(self, dot: Dot, label: Box) -> float:
        """What counts against a place, in pixels of distance that it is worth going to avoid it."""
        here = dot.x, dot.y
        # A label that is as close to another dot may be read as that dot's.
        rivals = sum(math.dist(p, label.nearest(*p)) < DOT + 6 for p in self.places if p != here)
        path = _between(dot, label.nearest(*here))
        others = (box for box in self._taken if box.nearest(*here) != here)
        crossed = sum(any(box.nearest(*place) == place for place in path) for box in others)
        return 20 * sum(map(label.touches, self._lines)) + 12 * rivals + 40 * crossed

    def _candidates(self, dot: Dot) -> Iterator[tuple[float, Box]]:
        """Places inside the plot: straight beside the dot, and then in rings of growing distance."""
        width = len(dot.text) * CHAR_WIDTH
        ring = (0, 180, 30, 330, 150, 210, 60, 300, 120, 240, 90, 270)
        for gap in range(DOT + 2, WIDTH, 9):
            for degrees in ring if gap > DOT + 2 else ring[:2]:
                dx, dy = math.cos(math.radians(degrees)), -math.sin(math.radians(degrees))
                left = dot.x + gap * dx - width * (0.5 if degrees in (90, 270) else dx < 0)
                top = dot.y + gap * dy - LINE_HEIGHT * (1 - dy) / 2
                box = Box(left, top, left + width, top + LINE_HEIGHT)
                if box.left > LEFT and box.right <= WIDTH and box.top >= 0 and box.bottom < self._bottom + 8:
                    yield gap, box


def _between(dot: Dot, end: tuple[float, float]) -> list[tuple[float, float]]:
    return [
        (dot.x + (end[0] - dot.x) * step / 6, dot.y + (end[1] - dot.y) * step / 6) for step in range(1, 6)
    ]
