"""A race as a drawing: a line for each entrant, through its score so far at each look."""

from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from evalcore.report.findings.boards import Board
from evalcore.report.render.html.scales import Scale, linear
from evalcore.report.render.html.scatter import without_middle
from evalcore.stats.race import TASKS_PER_LOOK

# Heights are in pixels. Places across are in percent.
_TOP = 12
_LEAST_HEIGHT = 260
_LABEL_HEIGHT = 17
_MOST_POINTS = 150
_LABEL_CHARS = 20  # a phone has room for no more


class Line(NamedTuple):
    name: str
    status: str
    tasks: int
    score: float
    points: list[tuple[float, float]]
    label_y: float = 0


@dataclass(frozen=True)
class RaceChart:
    x: Scale
    y: Scale
    lines: list[Line]


def race_chart(board: Board) -> RaceChart | None:
    """None for a board that is no race, or has had no look."""
    curves = {}
    for cell in board.cells:
        standing = cell.standing
        if standing and standing.entrant is not None:
            curve = _score_at_each_look(standing.replay.scores[standing.entrant])
            if not curve.empty:
                curves[cell.label, "pick" if cell.label == board.decision.pick else standing.status or ""] = (
                    curve
                )
    if not curves:
        return None

    bottom = _TOP + max(_LEAST_HEIGHT, _LABEL_HEIGHT * len(curves))
    every_point = pd.concat(curves.values())
    x = linear(0, every_point.index.max(), steps=6)
    y = linear(max(every_point.min() - 0.02, 0), min(every_point.max() + 0.02, 1), bottom, _TOP)
    lines = []
    for (label, status), curve in curves.items():
        points = [(x(tasks), y(score)) for tasks, score in zip(curve.index, curve, strict=True)]
        lines.append(
            Line(without_middle(label, _LABEL_CHARS), status, curve.index[-1], curve.iloc[-1], points)
        )
    return RaceChart(x, y, _with_labels_apart(lines, bottom))


def _score_at_each_look(scores: list[float]) -> "pd.Series[float]":
    """Indexed by the number of tasks. A long race is drawn from every few looks."""
    so_far = pd.Series(scores, index=range(1, len(scores) + 1), dtype=float).expanding().mean()
    step = TASKS_PER_LOOK * (1 + len(scores) // (TASKS_PER_LOOK * _MOST_POINTS))
    is_drawn = (so_far.index % step == 0) | (so_far.index == len(scores))
    return so_far[is_drawn].dropna()


def _with_labels_apart(lines: list[Line], bottom: float) -> list[Line]:
    """Each label is as near to the height of its line's end as the others allow."""
    from_the_top = sorted(lines, key=lambda line: line.points[-1][1])
    placed = []
    highest_free = float(_TOP)
    for number, line in enumerate(from_the_top, start=1):
        lowest_free = bottom - _LABEL_HEIGHT * (len(lines) - number)
        label_y = min(max(line.points[-1][1], highest_free), lowest_free)
        placed.append(line._replace(label_y=label_y))
        highest_free = label_y + _LABEL_HEIGHT
    return placed
