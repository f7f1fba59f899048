"""Where to draw score against cost or latency, with labels that never overlap. All lengths are in pixels."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from evalcore.report.render.html.scales import Scale, linear, spanning

Place: TypeAlias = tuple[float, float]

# Labels are set in a monospaced font, so their size is known without a browser.
# This is the size on a phone, where a chart is drawn smaller and so its text is set larger.
_CHAR_WIDTH = 8.5
_LINE_HEIGHT = 17

_DOT_RADIUS = 6
_BESIDE = _DOT_RADIUS + 2  # a label that is further from its dot gets a pointer
_RING_SPACING = 9
_NEAR = 30
_SIDEWAYS = (0, 180)  # in degrees
_ALL_AROUND = (0, 180, 30, 330, 150, 210, 60, 300, 120, 240, 90, 270)  # the easiest to read first

# How far it is worth going to avoid each of these.
_COST_OF_COVERING_A_LINE = 20
_COST_OF_ANOTHER_DOT_AS_CLOSE = 12
_COST_OF_A_CROSSED_POINTER = 400

# In the pixels of the chart's view box.
WIDTH = 440
LEFT = 46
RIGHT = 432
TOP = 12
_INSET = 14  # of the first and last tick from the sides

_LABEL_CHARS = 28
_FEW = 6  # with more dots than this, the chart is taller and only the frontier has intervals


def without_middle(name: str, most_chars: int) -> str:
    if len(name) <= most_chars:
        return name
    half = most_chars // 2
    return f"{name[: half - 1]}…{name[-half:]}"


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, place: Place, radius: float) -> "Box":
        x, y = place
        return cls(x - radius, y - radius, x + radius, y + radius)

    @classmethod
    def spanning(cls, one: Place, other: Place) -> "Box":
        (left, right), (top, bottom) = map(sorted, zip(one, other, strict=True))
        return cls(left, top, right, bottom)

    def touches(self, other: "Box") -> bool:
        overlaps_across = self.left < other.right and other.left < self.right
        overlaps_down = self.top < other.bottom and other.top < self.bottom
        return overlaps_across and overlaps_down

    def nearest_to(self, place: Place) -> Place:
        x, y = place
        return min(max(x, self.left), self.right), min(max(y, self.top), self.bottom)

    def holds(self, place: Place) -> bool:
        x, y = place
        return self.left <= x <= self.right and self.top <= y <= self.bottom


class LabelPlacer:
    """Gives each dot in turn the free place for its label that is the easiest to read."""

    def __init__(self, dots: list[Place], lines: list[Box], plot: Box) -> None:
        self._dots = dots
        self._lines = lines
        self._plot = plot
        self._taken = [Box.around(dot, _DOT_RADIUS) for dot in dots]

    def dots_near(self, place: Place) -> int:
        return len([dot for dot in self._dots if math.dist(place, dot) < _NEAR])

    def place(self, dot: Place, text: str) -> tuple[Box | None, Place | None]:
        """A dot's label, if there is room for it, and the end of its pointer, if it needs one."""
        label = None
        pointer = None
        least_cost = math.inf
        for distance, box in self._boxes_to_try(dot, len(text) * _CHAR_WIDTH):
            if distance >= least_cost:
                break
            if any(map(box.touches, self._taken)):
                continue
            cost = distance + self._clutter(dot, box)
            if cost < least_cost:
                least_cost = cost
                label = box
                pointer = box.nearest_to(dot) if distance > _BESIDE else None
        if label:
            self._taken.append(label)
        if pointer:
            self._taken += [Box.around(place, 2) for place in _places_between(dot, pointer)]
        return label, pointer

    def _clutter(self, dot: Place, label: Box) -> float:
        """What counts against a place."""
        cost = 0
        for line in self._lines:
            if label.touches(line):
                cost += _COST_OF_COVERING_A_LINE
        for other in self._dots:
            if other != dot and math.dist(other, label.nearest_to(other)) < _DOT_RADIUS + 6:
                cost += _COST_OF_ANOTHER_DOT_AS_CLOSE
        end = label.nearest_to(dot)
        pointer = _places_between(dot, end)
        for taken in filter(Box.spanning(dot, end).touches, self._taken):
            if not taken.holds(dot) and any(map(taken.holds, pointer)):
                cost += _COST_OF_A_CROSSED_POINTER
        return cost

    def _boxes_to_try(self, dot: Place, width: float) -> Iterator[tuple[float, Box]]:
        """Places inside the plot: straight beside the dot, and then in rings of growing distance."""
        plot = self._plot
        for distance in range(_BESIDE, int(plot.right), _RING_SPACING):
            for degrees in _SIDEWAYS if distance == _BESIDE else _ALL_AROUND:
                box = _box_at(dot, distance, degrees, width)
                fits_across = box.left > plot.left and box.right <= plot.right
                fits_down = box.top >= plot.top and box.bottom < plot.bottom
                if fits_across and fits_down:
                    yield distance, box


def _box_at(dot: Place, distance: float, degrees: int, width: float) -> Box:
    """A label in that direction from the dot, with its nearer side at that distance."""
    x, y = dot
    across = math.cos(math.radians(degrees))
    down = -math.sin(math.radians(degrees))
    left = x + distance * across
    if degrees in (90, 270):
        left -= width / 2
    elif across < 0:
        left -= width
    top = y + distance * down - _LINE_HEIGHT * (1 - down) / 2
    return Box(left, top, left + width, top + _LINE_HEIGHT)


def _places_between(start: Place, end: Place) -> list[Place]:
    start_x, start_y = start
    end_x, end_y = end
    count = max(int(math.dist(start, end) / 3), 1)  # so close together that no line slips between two
    shares = [step / count for step in range(1, count)]
    return [(start_x + (end_x - start_x) * share, start_y + (end_y - start_y) * share) for share in shares]


class Point(NamedTuple):
    name: str
    x: float
    score: float
    low: float
    high: float
    on_frontier: bool
    is_named: bool = True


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
    x = spanning([point.x for point in points], LEFT + _INSET, RIGHT - _INSET)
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
        if dot.point.is_named:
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
