"""Tasks whose scores may say little about search."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TypeAlias

import pandas as pd

from evalcore.contracts.matching import contains_phrase, final_answer
from evalcore.records import Status
from evalcore.results.cells import CellResults
from evalcore.results.rankings import ranking_groups

TaskFlags: TypeAlias = dict[tuple[str, str], set[str]]
"""The flags of each task that has any, by the cell's label and the task's id."""

_GAVE_UP = re.compile(
    r"\b(unknown|unable|unsure|sorry|cannot|no (answer|information|results?)|not (found|sure|available))\b"
    r"|(n't|n’t|not) (know|find|answer|determine|contain|say|mention|provide|specify|have)\b",
    re.IGNORECASE,
)


def find_flags(cells: Sequence[CellResults]) -> TaskFlags:
    flagged: TaskFlags = defaultdict(set)
    for cell in cells:
        for task_id, flag in _stored_flags(cell):
            flagged[cell.label, task_id].add(flag)
    for group in ranking_groups(cells):
        vendors = [cell for cell in group if not cell.is_baseline and not cell.unranked]
        for task_id in _agreed_against_gold(vendors):
            for cell in vendors:
                flagged[cell.label, task_id].add("against_gold")
    return dict(flagged)


def tasks_flagged(cells: Sequence[CellResults], wanted: str) -> set[str]:
    """The ids of the tasks to which a verdict gave this flag, in any cell."""
    return {task_id for cell in cells for task_id, flag in _stored_flags(cell) if flag == wanted}


def _stored_flags(cell: CellResults) -> Iterator[tuple[str, str]]:
    has_flags = cell.trials["flags"] != ""
    task_ids = cell.trials["task_id"][has_flags]
    for task_id, flags in zip(task_ids, cell.trials["flags"][has_flags], strict=True):
        for flag in flags.split():
            yield task_id, flag


def _agreed_against_gold(cells: Sequence[CellResults]) -> list[str]:
    """Tasks to which every cell always gave the same answer, and scored nothing. The gold may be stale."""
    if len(cells) < 2:
        return []
    trials = pd.concat(
        cell.trials[["cell", "task_id", "gold", "answer", "status", "score"]] for cell in cells
    )
    trials = trials[trials["status"] == Status.OK]
    by_task = trials.groupby("task_id")
    never_scored = by_task["score"].transform("max") == 0
    answered_by_all = by_task["cell"].transform("nunique") == len(cells)
    suspects = trials[never_scored & answered_by_all & (trials["gold"] != "")]
    answers: dict[str, set[str]] = defaultdict(set)
    for task_id, answer in zip(suspects["task_id"].tolist(), suspects["answer"].tolist(), strict=True):
        answers[task_id].add(final_answer(answer))
    return [task_id for task_id, given in answers.items() if _agree(given)]


def _agree(answers: set[str]) -> bool:
    shortest = min(sorted(answers), key=len)
    if _GAVE_UP.search(shortest):
        return False
    return all(contains_phrase(answer, shortest) for answer in answers)
