"""The change in each cell's score, with its test."""

from collections.abc import Callable, Sequence

import pandas as pd

from evalcore.report.changes.matching import MatchedCell, Usable, WatchedCell
from evalcore.report.formats import Format, interval_ends, p_value, percent, points, signed_interval
from evalcore.report.table import ReportTable
from evalcore.stats.betting import strictest
from evalcore.stats.intervals import compare

_FORMATS: dict[str, Format] = {
    "Before": percent,
    "After": percent,
    "Change": points,
    "95% interval": signed_interval,
    "Adjusted p": p_value,
}


class ScoreChange:
    """A task's `before` is its mean over the earlier sweeps that can be used."""

    def __init__(self, cell: WatchedCell, why_not: Callable[[MatchedCell], str]) -> None:
        self.cell = cell
        self.usable: Usable = cell.usable(why_not)
        shown = self.usable.matches or cell.matches[-1:]
        by_task = pd.concat(match.scores for match in shown).groupby(level=0, sort=False).mean()
        self.scores = cell.index.group_means(by_task)


def score_changes_table(changes: Sequence[ScoreChange], margin: float) -> ReportTable:
    frame = pd.DataFrame(
        {
            "Cell": [change.cell.label for change in changes],
            "Tasks": [len(change.scores) for change in changes],
            "Before": [change.scores["before"].mean() for change in changes],
            "After": [change.scores["after"].mean() for change in changes],
        }
    )
    tests = _tests(changes, margin).reindex(frame.index)
    frame["Change"] = frame["After"] - frame["Before"]
    frame["95% interval"] = interval_ends(tests)
    frame["Adjusted p"] = tests["p_adjusted"]
    frame["Verdict"] = tests["verdict"].fillna("not tested")
    note = f"On the tasks scored before and after. Changes are in points, and the margin is {100 * margin:g}."
    return ReportTable("change", "Change in score", frame, note, _FORMATS)


def _tests(changes: Sequence[ScoreChange], margin: float) -> pd.DataFrame:
    """One family of tests, so that more cells do not mean more false alarms. Indexed by cell."""
    testable = [number for number, change in enumerate(changes) if change.usable.matches]
    if not testable:
        return pd.DataFrame(columns=["ci_low", "ci_high", "p_adjusted", "verdict"])
    gaps = pd.DataFrame({number: _gaps(changes[number]) for number in testable})
    method = strictest(change.cell.method for change in changes)
    return pd.DataFrame(compare(gaps.T, margin, method)._asdict(), index=testable)


def _gaps(change: ScoreChange) -> "pd.Series[float]":
    """Rounded, so that sums of thirds which are equal count as equal."""
    return (change.scores["after"] - change.scores["before"]).round(12)
