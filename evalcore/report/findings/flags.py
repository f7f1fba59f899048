"""Tasks whose scores may say little about search."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import TypeAlias

import pandas as pd

from evalcore.contracts.matching import contains_phrase
from evalcore.records import Status
from evalcore.report.tables import Table
from evalcore.report.wording import FLAGS
from evalcore.results.cells import CellResults
from evalcore.results.groups import contests

Flagged: TypeAlias = dict[tuple[str, str], set[str]]
"""The flags of each task that has any, by the cell's label and the task's id."""

_GAVE_UP = re.compile(
    r"\b(unknown|unable|unsure|sorry|cannot|no (answer|information|results?)|not (found|sure|available))\b"
    r"|(n't|n’t|not) (know|find|answer|determine|contain|say|mention|provide|specify|have)\b",
    re.IGNORECASE,
)


def find_flags(cells: Sequence[CellResults]) -> Flagged:
    flagged: Flagged = defaultdict(set)
    for cell in cells:
        for slot, flags in zip(cell.slots, cell.grades.frame["flags"].tolist(), strict=True):
            if flags:
                flagged[cell.label, slot.task.id].update(flags.split())
    for contest in contests(cells):
        vendors = [cell for cell in contest if not cell.is_baseline and cell.grades.complete]
        for task_id in _against_gold(vendors) if len(vendors) > 1 else ():
            for cell in vendors:
                flagged[cell.label, task_id].add("against_gold")
    return dict(flagged)


def _against_gold(cells: Sequence[CellResults]) -> list[str]:
    """Tasks to which every cell always gave the same answer, and scored nothing. The gold may be stale."""
    trials = pd.concat(
        cell.attempts.join(cell.grades.frame[["status", "score"]]).query(f"status == '{Status.OK}'")
        for cell in cells
    )
    by_task = trials.groupby("task_id")
    lost = (by_task["score"].transform("max") == 0) & (by_task["cell"].transform("nunique") == len(cells))
    suspects = trials[lost & (trials["gold"] != "")]
    answers: dict[str, set[str]] = defaultdict(set)
    for task_id, answer in zip(suspects["task_id"].tolist(), suspects["answer"].tolist(), strict=True):
        answers[task_id].add(answer)
    return [task_id for task_id, given in answers.items() if _agree(given)]


def _agree(answers: set[str]) -> bool:
    shortest = min(sorted(answers), key=len)
    return not _GAVE_UP.search(shortest) and all(contains_phrase(answer, shortest) for answer in answers)


def flag_counts(cells: Sequence[CellResults], flagged: Flagged) -> Table:
    rows = [(label, FLAGS[flag]) for (label, _), flags in flagged.items() for flag in flags]
    counts = pd.DataFrame(rows, columns=["Cell", "flag"]).value_counts().unstack(fill_value=0)
    shown = [heading for heading in FLAGS.values() if heading in counts]
    frame = counts.reindex([cell.label for cell in cells if cell.label in counts.index])[shown].reset_index()
    return Table("flags", "Flags", frame, "Counts of tasks. They stay in the score.")


def flagged_tasks(cells: Sequence[CellResults], flagged: Flagged, withheld: set[str]) -> Table:
    """The tasks worth reading. Those answered without search are only counted, since they can be many."""
    found: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for cell in cells:
        for task in cell.tasks:
            for flag in sorted(flagged.get((cell.label, task.id), set()) - {"no_search"}):
                text = ("", "") if cell.label in withheld else (task.question, " | ".join(task.gold))
                found[(task.id, FLAGS[flag], *text)].append(cell.label)
    rows = [(*task, len(labels)) for task, labels in found.items()]
    frame = pd.DataFrame(rows, columns=["Task", "Flag", "Question", "Gold", "Cells"])
    return Table("flagged", "Flagged tasks", frame, "Read one with: evalcore show FOLDER TASK")
