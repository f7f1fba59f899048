"""The tasks that went from right to wrong, or from wrong to right."""

import pandas as pd

from evalcore.inputs.task_groups import what_is_asked
from evalcore.report.changes.matching import MatchedCell
from evalcore.report.formats import percent
from evalcore.report.table import ReportTable

FLIP = 0.5  # with repeats or partial credit, a task has flipped when its score moved this far

_HEADINGS = {"id": "Task", "before": "Before", "after": "After", "question": "Question"}


def flips_table(match: MatchedCell, most: int) -> ReportTable:
    """Up to so many flipped tasks, shared fairly between losses and gains."""
    flipped = _flipped(match)
    lost = flipped["change"] < 0
    place_among_its_kind = flipped.groupby(lost).cumcount()
    in_turns = place_among_its_kind.argsort(kind="stable")
    shown = flipped.iloc[in_turns[:most]].sort_values("change", kind="stable")

    frame = shown[list(_HEADINGS)].rename(columns=_HEADINGS)
    if match.private:  # this may be printed in a public CI log
        frame = frame.drop(columns="Question")
    title = f"Flipped in {match.label}: {lost.sum():,} lost, {(~lost).sum():,} gained"
    left_out = len(flipped) - len(shown)
    note = f"And {left_out:,} more. Raise --flips to list them." if left_out else ""
    return ReportTable("flips", title, frame, note, {"Before": percent, "After": percent})


def _flipped(match: MatchedCell) -> pd.DataFrame:
    """The worst drop first. Copies of a question are averaged, and listed once."""
    ids = [task.id for task in match.new.tasks]
    questions = [task.question for task in match.new.tasks]
    asked = [what_is_asked(task) for task in match.new.tasks]
    about = pd.DataFrame({"id": ids, "question": questions, "asked": asked}, index=match.new.index.labels)
    copies = match.scores.join(about).groupby("asked", sort=False)
    tasks = copies.agg({"id": "first", "question": "first", "before": "mean", "after": "mean"})
    tasks["change"] = (tasks["after"] - tasks["before"]).round(10)
    return tasks[tasks["change"].abs() >= FLIP].sort_values("change", kind="stable")
