"""`evalcore label`: a sheet of answers for a person to grade blind, and its way back into the folder.

The sheet is written so that a spreadsheet leaves its text alone, and is read however it was saved. Its labels
are stored whole or not at all.
"""

import itertools
import json
import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from evalcore.errors import Refusal
from evalcore.identity import digest
from evalcore.inputs.reader import read_table
from evalcore.records import Label, LabelSheet, Task, Trial
from evalcore.report.render.csv import write_csv
from evalcore.results.cells import CellResults, index_of
from evalcore.results.labels import answer_to_label, has_answers, item_id, question_id
from evalcore.results.rankings import grouped
from evalcore.results.sweep import Sweep
from evalcore.store.folder import inside
from evalcore.store.reader import Store
from evalcore.store.writer import write_labels
from evalcore.text import printable

COLUMNS = ("item", "question", "gold", "answer", "label")

_LONGEST_CELL = 30_000  # characters; Excel holds 32,767
_NO_ANSWER = "(no answer)"
_SAFE_NUMBER = re.compile(r"0|[1-9]\d{0,10}")
_PARTS_OF_A_VALUE = re.compile(
    r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*|[ap]m|[et](?=[-+\d])|[\W\d]", re.IGNORECASE
)

_RIGHT = {"y", "yes", "true", "t", "correct", "right", "pass", "passed", "ok", "✓", "✔", "✅"}
_WRONG = {"n", "no", "false", "f", "incorrect", "wrong", "fail", "failed", "not attempted", "✗", "✘", "❌"}
_SHARE = re.compile(r"(\d+(?:[.,]\d+)?|[.,]\d+) ?(%?)")

_MOST_PROBLEMS = 10

log = logging.getLogger("evalcore")


class Item(NamedTuple):
    id: str
    question: str
    gold: str
    answer: str


class FilledRow(NamedTuple):
    place: str
    item: str
    label: str  # as it was typed
    has_notes: bool  # in a column of the person's own


def write_sheet(path: Path, items: Sequence[Item]) -> None:
    rows = [row for item in items for row in _rows(item)]
    write_csv(path, pd.DataFrame(rows, columns=list(COLUMNS)), for_excel=True)


def read_sheet(path: Path) -> list[FilledRow]:
    """Only `item` and `label` are read, so what a spreadsheet did to the other columns does not matter."""
    table = read_table(path, expected=["item"])
    item = table.require("item")
    label = table.require("label")
    notes = set(table.columns) - set(table.matching(*COLUMNS))
    return [
        FilledRow(
            place=row.place,
            item=str(row.cells.get(item, "")).lower(),
            label=str(row.cells.get(label, "")),
            has_notes=not notes.isdisjoint(row.cells),
        )
        for row in table.rows
    ]


def score_of(label: str) -> float:
    """A yes or a no in its usual spellings, or partial credit. Anything else is refused."""
    word = " ".join(label.casefold().replace("_", " ").split()).strip("'!\ufe0f").removesuffix(".")
    if word in _RIGHT:
        return 1
    if word in _WRONG:
        return 0
    if share := _SHARE.fullmatch(word):
        score = float(share[1].replace(",", "."))
        if share[2]:
            score /= 100
        if score <= 1:
            return score
    raise Refusal(f"cannot read the label {label[:40]!r}")


def _rows(item: Item) -> Iterator[tuple[str, ...]]:
    """Text that is too long for one cell goes on in the next row, under the same item."""
    texts = (item.question, item.gold, item.answer or _NO_ANSWER)
    for parts in zip_longest(*map(_cells, texts), fillvalue=""):
        yield item.id, *parts, ""


def _cells(text: str) -> list[str]:
    text = printable(text)
    parts = [text[start : start + _LONGEST_CELL] for start in range(0, len(text), _LONGEST_CELL)]
    return [f"'{part}" if _would_be_converted(part) else part for part in parts]


def _would_be_converted(text: str) -> bool:
    """Whether a spreadsheet may show it as another number or a date, as it does `007`, `3-4` and `May 5`."""
    if _SAFE_NUMBER.fullmatch(text) or not any(map(str.isdigit, text)):
        return False
    return not _PARTS_OF_A_VALUE.sub("", text)


class Drawn(NamedTuple):
    path: Path
    tasks: int
    answers: int  # on the sheet; those that have a label already are left off


def draw(sweep: Sweep, tasks: int) -> Drawn:
    """So many tasks of each dataset. A larger number keeps the tasks of a smaller one."""
    if all(cell.judge.pairing for cell in sweep.cells):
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
    trials = sum(int(cell.trials["scored"].sum()) for cell in sweep.cells)
    write_labels(sweep.folder, [LabelSheet(items=ids, trials=trials)])
    write_sheet(path, to_label)
    if sweep.withheld:
        log.warning(
            "The sheet holds a private dataset's text, which the reports leave out. Do not publish it."
        )
    return Drawn(path, len(groups), len(to_label))


def _draw_groups(sweep: Sweep, cells: Sequence[CellResults], count: int) -> Iterator[dict[str, list[Item]]]:
    """The items of each drawn group, by question. Groups that have labels are drawn again, to complete them.

    A task's answers stay together, so that a sheet that is filled from the top holds whole tasks.
    """
    index = index_of(cells)
    group_of = dict(zip(index.labels, index.groups.tolist(), strict=True))
    trials_by_group: dict[int, list[tuple[Task, Trial]]] = defaultdict(list)
    for cell in cells:
        graded = cell.trials.dropna(subset="score")
        for label, task, trial in graded[["task_label", "task", "trial"]].itertuples(index=False):
            trials_by_group[group_of[label]].append((task, trial))

    started = sweep.store.labels.started()
    shuffled = sorted(trials_by_group, key=lambda group: digest(sweep.manifest.id, index.labels[group]))
    for place, group in enumerate(shuffled):
        trials = trials_by_group[group]
        if place < count or (started and any(question_id(task) in started for task, _ in trials)):
            yield _items(trials)


def _items(trials: Sequence[tuple[Task, Trial]]) -> dict[str, list[Item]]:
    """Each distinct answer once. Its id is a digest, so their order tells nothing about the cells."""
    by_question: dict[str, dict[str, Item]] = defaultdict(dict)
    for task, trial in trials:
        answer = answer_to_label(trial) or ""
        question = _with_data(task.question, task.inputs)
        gold = _with_data(" | ".join(task.gold), task.expected)
        item = Item(item_id(task, answer), question, gold, answer)
        by_question[question_id(task)].setdefault(item.id, item)
    return {question: sorted(items.values()) for question, items in by_question.items()}


def _with_data(text: str, data: dict[str, object]) -> str:
    if not data:
        return text
    return f"{text}\n{json.dumps(data, ensure_ascii=False, default=str)}".strip()


def _free_path(sweep: Sweep) -> Path:
    """`labels.csv`, or else `labels-2.csv` and so on. A sheet with any writing in it is kept."""
    numbered = (f"labels-{number}.csv" for number in itertools.count(2))
    paths = (inside(sweep.folder, name) for name in itertools.chain(["labels.csv"], numbered))
    return next(path for path in paths if not path.exists() or _is_untouched(path, sweep))


def _is_untouched(path: Path, sweep: Sweep) -> bool:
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


class Read(NamedTuple):
    labels: int
    changed: int  # of those, how many replace another label
    blank: int  # answers on the sheet that still have none


def store_labels(store: Store, path: Path) -> Read:
    """A blank leaves an earlier label as it is."""
    rows = read_sheet(path)
    scores = _scores(rows, store, path)
    before = store.labels.scores
    fresh = {item: score for item, score in scores.items() if before.get(item) != score}
    write_labels(store.folder, [Label(item=item, score=fresh[item]) for item in fresh])
    on_the_sheet = {row.item for row in rows} & store.labels.drawn_items()
    blank = on_the_sheet - scores.keys() - before.keys()
    return Read(len(scores), len(fresh.keys() & before.keys()), len(blank))


def _scores(rows: list[FilledRow], store: Store, path: Path) -> dict[str, float]:
    drawn = store.labels.drawn_items()
    if not any(row.item in drawn for row in rows):
        raise Refusal(
            f"{path} is no sheet of {store.folder}: none of its items was drawn there. "
            f"Check both paths, or draw one with: evalcore label {store.folder}"
        )
    scores: dict[str, float] = {}
    places: dict[str, str] = {}
    problems = []
    for row in rows:
        if not row.label:
            continue
        try:
            score = score_of(row.label)
        except Refusal as refusal:
            problems.append(f"{row.place}: {refusal}. Write y or n, or a share from 0 to 1.")
            continue
        if row.item not in drawn:
            problems.append(f"{row.place}: the item {row.item[:40]!r} was never drawn. Restore that cell.")
        elif scores.setdefault(row.item, score) != score:
            problems.append(f"{row.place}: {places[row.item]} gives the same item another label. Keep one.")
        places.setdefault(row.item, row.place)
    if problems:
        raise _refusal(path, problems)
    if not scores:
        raise Refusal(f"{path} holds no label. Write y or n in its column 'label', and save it.")
    return scores


def _refusal(path: Path, problems: list[str]) -> Refusal:
    lines = [f"{path.name}, {problem}" for problem in problems[:_MOST_PROBLEMS]]
    if len(problems) > _MOST_PROBLEMS:
        lines.append(f"And {len(problems) - _MOST_PROBLEMS:,} more rows.")
    lines.append("Nothing was stored, and the file is as you left it. Fix it and read it again.")
    return Refusal("\n".join(lines))
