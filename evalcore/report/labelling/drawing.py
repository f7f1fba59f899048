"""Drawing tasks at random, and writing the sheet of their answers."""

import itertools
import json
import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from evalcore.errors import Refusal
from evalcore.identity import digest
from evalcore.records import Task
from evalcore.report.labelling.sheet import Item, read_sheet, write_sheet
from evalcore.results.cells import CellResults, index_of
from evalcore.results.labels import answer_to_label, has_answers, item_id, question_id
from evalcore.results.sweep import SweepResults
from evalcore.store.labels import write_labels
from evalcore.store.paths import inside
from evalcore.store.rankings import grouped
from evalcore.store.schema import FORMAT, LabelSheetRow

log = logging.getLogger("evalcore")


class Drawn(NamedTuple):
    path: Path
    tasks: int
    answers: int  # on the sheet; those that have a label already are left off


def draw(sweep: SweepResults, tasks: int) -> Drawn:
    """So many tasks of each dataset. A larger number keeps the tasks of a smaller one."""
    if all(cell.grades.judge.pairing for cell in sweep.cells):
        raise Refusal(
            f"The scores of {sweep.folder} are win rates, which a label of right or wrong cannot check. "
            "Read the judge's reasons with evalcore show, or first grade each answer by itself, as with: "
            f"evalcore rejudge {sweep.folder} judge=supported"
        )
    cells = [cell for cell in sweep.cells if has_answers(cell)]
    by_dataset = grouped(cells, lambda cell: cell.entry.variants["dataset"])
    groups = [group for on_dataset in by_dataset for group in _draw_groups(sweep, on_dataset, tasks)]
    if not groups:
        raise Refusal(
            f"{sweep.folder} has no scored answers to label. Labels check how answers were graded, "
            "so the solver must give answers and the judge must score them."
        )

    items = {question: found for group in groups for question, found in group.items()}
    labelled = sweep.store.labels.scores
    to_label = [item for found in items.values() for item in found if item.id not in labelled]
    if not to_label:
        raise Refusal("Every answer to those tasks has a label already. Raise --tasks to draw more.")
    path = _free_path(sweep)
    ids = {question: tuple(item.id for item in found) for question, found in items.items()}
    trials = sum(int(cell.grades.scored.sum()) for cell in sweep.cells)
    write_labels(sweep.folder, [LabelSheetRow(format=FORMAT, items=ids, trials=trials)])
    write_sheet(path, to_label)
    if sweep.withheld:
        log.warning(
            "The sheet holds a private dataset's text, which the reports leave out. Do not publish it."
        )
    return Drawn(path, len(groups), len(to_label))


def _draw_groups(
    sweep: SweepResults, cells: Sequence[CellResults], count: int
) -> Iterator[dict[str, list[Item]]]:
    """The items of each drawn group, by question. Groups that have labels are drawn again, to complete them.

    A task's answers stay together, so that a sheet that is filled from the top holds whole tasks.
    """
    index = index_of(cells)
    group_of = dict(zip(index.labels, index.groups.tolist(), strict=True))
    trials_by_group: dict[int, list[tuple[CellResults, int]]] = defaultdict(list)
    for cell in cells:
        groups = [group_of[label] for label in cell.index.labels]
        for slot in cell.grades.frame["score"].dropna().index:
            trials_by_group[groups[slot % len(groups)]].append((cell, slot))

    started = sweep.store.labels.started()
    shuffled = sorted(trials_by_group, key=lambda group: digest(sweep.manifest.id, index.labels[group]))
    for place, group in enumerate(shuffled):
        trials = trials_by_group[group]
        if place < count or (started and any(question_id(_task(*trial)) in started for trial in trials)):
            yield _items(trials)


def _task(cell: CellResults, slot: int) -> Task:
    return cell.tasks[slot % len(cell.tasks)]


def _items(trials: Sequence[tuple[CellResults, int]]) -> dict[str, list[Item]]:
    """Each distinct answer once. Its id is a digest, so their order tells nothing about the cells."""
    by_question: dict[str, dict[str, Item]] = defaultdict(dict)
    for cell, slot in trials:
        task = _task(cell, slot)
        answer = answer_to_label(cell.trial_rows[slot]) or ""
        question = _with_data(task.question, task.inputs)
        gold = _with_data(" | ".join(task.gold), task.expected)
        item = Item(item_id(task, answer), question, gold, answer)
        by_question[question_id(task)].setdefault(item.id, item)
    return {question: sorted(items.values()) for question, items in by_question.items()}


def _with_data(text: str, data: dict[str, object]) -> str:
    if not data:
        return text
    return f"{text}\n{json.dumps(data, ensure_ascii=False, default=str)}".strip()


def _free_path(sweep: SweepResults) -> Path:
    """`labels.csv`, or else `labels-2.csv` and so on. A sheet with any writing in it is kept."""
    numbered = (f"labels-{number}.csv" for number in itertools.count(2))
    paths = (inside(sweep.folder, name) for name in itertools.chain(["labels.csv"], numbered))
    return next(path for path in paths if not path.exists() or _is_untouched(path, sweep))


def _is_untouched(path: Path, sweep: SweepResults) -> bool:
    """Refuses a sheet whose labels are not stored yet, as the new one would ask for them again."""
    try:
        rows = read_sheet(path)
    except Refusal:
        return False
    stored = sweep.store.labels
    drawn = stored.drawn_items()
    if any(row.label and row.item in drawn and row.item not in stored.scores for row in rows):
        raise Refusal(
            f"{path} holds labels that are not stored yet, so no new sheet was drawn. "
            f"Store them first: evalcore label {sweep.folder} --read {path}"
        )
    return all(row.item in drawn and not row.label and not row.has_notes for row in rows)
