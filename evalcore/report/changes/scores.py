"""The change in each cell's score, with its test."""

from collections.abc import Sequence

import pandas as pd

from evalcore.report.changes.matching import MatchedCell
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


def score_changes_table(matches: Sequence[MatchedCell], margin: float) -> ReportTable:
    frame = pd.DataFrame(
        {
            "Cell": [match.label for match in matches],
            "Tasks": [len(match.group_scores) for match in matches],
            "Before": [match.group_scores["before"].mean() for match in matches],
            "After": [match.group_scores["after"].mean() for match in matches],
        }
    )
    tests = _tests(matches, margin).reindex(frame.index)
    frame["Change"] = frame["After"] - frame["Before"]
    frame["95% interval"] = interval_ends(tests)
    frame["Adjusted p"] = tests["p_adjusted"]
    frame["Verdict"] = tests["verdict"].fillna("not tested")
    note = f"On the tasks that both sweeps scored. Changes are in points, and the margin is {100 * margin:g}."
    return ReportTable("change", "Change in score", frame, note, _FORMATS)


def _tests(matches: Sequence[MatchedCell], margin: float) -> pd.DataFrame:
    """One family of tests, so that more cells do not mean more false alarms. Indexed by match."""
    testable = [number for number, match in enumerate(matches) if not match.untested_reason]
    if not testable:
        return pd.DataFrame(columns=["ci_low", "ci_high", "p_adjusted", "verdict"])
    changes = pd.DataFrame({number: _changes(matches[number]) for number in testable})
    method = strictest(cell.method for match in matches for cell in (match.old, match.new))
    return pd.DataFrame(compare(changes.T, margin, method)._asdict(), index=testable)


def _changes(match: MatchedCell) -> "pd.Series[float]":
    """Rounded, so that sums of thirds which are equal count as equal."""
    return (match.group_scores["after"] - match.group_scores["before"]).round(12)
