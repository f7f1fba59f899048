"""Grades from format 1 are kept, although answers and question files are read better since."""

from collections.abc import Iterator
from dataclasses import replace

from evalcore.contracts.judge import ModelJudge
from evalcore.contracts.matching import final_answer
from evalcore.plan.cells import Cell
from evalcore.records import Task
from evalcore.store.manifest import CellEntry, JudgeEntry
from evalcore.store.reader import Store
from evalcore.store.schema import TrialRow
from evalcore.store.tasks import tasks_text
from evalcore.text import plural


def without_newly_read_urls(cells: list[Cell], store: Store) -> list[Cell]:
    """Gold URLs are in a verdict's key, and more columns are read as such than format 1 knew.

    A task that a model has graded without them stays so, unless one of the judges needs them.
    """
    if not _has_format_1(store):
        return cells
    result = []
    for cell in cells:
        alike = [other for other in cells if other.entry.options["dataset"] == cell.entry.options["dataset"]]
        graded = _graded_without_urls(alike, store)
        judges = [judge for other in alike for judge in other.judges]
        tasks = []
        for task in cell.tasks:
            as_stored = task.model_copy(update={"urls": ()})
            needs_urls = any(judge.applies(task) and not judge.applies(as_stored) for judge in judges)
            tasks.append(as_stored if (task.id, task.gold) in graded and not needs_urls else task)
        file_name, _ = tasks_text(tasks)
        result.append(replace(cell, tasks=tasks).with_entry(tasks=file_name))
    return result


def reasoning_warning(cells: list[Cell], store: Store) -> str | None:
    """Format 1 showed a judge the whole reply, and a judge whose version is the same is not asked again."""
    if not _has_format_1(store):
        return None
    affected = set()
    for cell in cells:
        for entry, _ in cell.judging():
            for _, trial in _graded_in_format_1(cell.entry, cell.tasks, entry, store):
                if final_answer(trial.answer).strip() != trial.answer.strip():
                    affected.add(trial.key)
    if not affected:
        return None
    return (
        f"An earlier evalcore graded {plural(len(affected), 'answer')} with the model's <think> text in "
        "view, and those grades are kept. To grade the answers alone, rejudge with another judge or "
        "judge.model."
    )


def _has_format_1(store: Store) -> bool:
    return any(trial.format == 1 for trial in store.trial_rows.values())


def _graded_without_urls(cells: list[Cell], store: Store) -> set[tuple[str, tuple[str, ...]]]:
    """The id and gold of each such task of the cells' dataset, by a model judge that they still use."""
    paid_judges = {
        entry.key for cell in cells for entry, judge in cell.judging() if isinstance(judge, ModelJudge)
    }
    graded = set()
    for old in store.manifest.cells:
        if old.options["dataset"] != cells[0].entry.options["dataset"]:
            continue
        without_urls = [task for task in store.tasks(old) if not task.urls]
        for judge in old.judges:
            if judge.key in paid_judges:
                for task, _ in _graded_in_format_1(old, without_urls, judge, store):
                    graded.add((task.id, task.gold))
    return graded


def _graded_in_format_1(
    cell: CellEntry, tasks: list[Task], judge: JudgeEntry, store: Store
) -> Iterator[tuple[Task, TrialRow]]:
    for repeat in range(cell.repeats):
        for task in tasks:
            trial = store.trial_rows.get(cell.trial_key(task, repeat))
            verdict = store.verdict_row(trial, task, judge) if trial else None
            if trial and verdict and verdict.grade and verdict.format == 1:
                yield task, trial
