"""The task explorer: a sheet for each set of tasks, and the addresses that lead into it from the tables.

`scripts/address.js` reads those addresses.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

import numpy as np
import pandas as pd
from pydantic_core import to_json

from evalcore.report.findings.analysis import Findings
from evalcore.report.findings.tasks import TaskFlags
from evalcore.report.render.html.transcripts import EXCERPTS, Transcripts, compressed_json, question_and_gold
from evalcore.report.sharing import shareable
from evalcore.report.tables import ReportTable
from evalcore.report.transcript import CAUSE_HEADINGS, FLAG_HEADINGS
from evalcore.results.cells import CellResults
from evalcore.results.rankings import grouped
from evalcore.results.sweep import Sweep
from evalcore.store.manifest import TIE
from evalcore.text import plural

DISAGREEMENT = 0.25
_UNKNOWN_CAUSE = "unknown"  # in an address, an empty cause would mean any
CAUSES = {cause or _UNKNOWN_CAUSE: heading for cause, heading in CAUSE_HEADINGS.items()}
_EXAMPLES = 2  # of each cause and flag in each cell

_CAUSE_BY_HEADING = {heading: cause for cause, heading in CAUSES.items()}
_FLAG_BY_HEADING = {heading: flag for flag, heading in FLAG_HEADINGS.items()}

LIST_BYTES = 2_500_000  # the outcomes as compressed, and then the questions as JSON
_SHORT_QUESTION_CHARS = 200


class Outcomes:
    """Of cells that share their tasks. A task's position is its place in the explorer's list.

    In a race each cell has only the tasks that count for it, as in the tables. One that counts for no cell
    is not listed.
    """

    def __init__(
        self, cells: list[CellResults], boards: Sequence[Sequence[CellResults]], flagged: TaskFlags
    ) -> None:
        self._cells = cells
        planned = cells[0].as_planned
        self._labels = planned.index.labels
        self._ids = [task.id for task in planned.tasks]
        self._flagged = flagged
        self._scores = pd.DataFrame({cell.label: cell.task_scores() for cell in cells}, index=self._labels)
        widest_gap, spread = _disagreement(self._scores, boards)
        self._disagree = (widest_gap >= DISAGREEMENT).to_numpy()
        # The last key decides first: disagreements, then the most even splits, then the hardest tasks.
        order = np.lexsort((self._scores.mean(axis=1), -spread, ~self._disagree))
        is_counted = np.any([self._labels.isin(cell.index.labels) for cell in cells], axis=0)
        self.order = order[is_counted[order]]  # the index of the task at each position

    def of_first(self, count: int) -> dict[str, Any]:
        listed = self.order[:count]
        ids = [self._ids[index] for index in listed]
        cells = []
        for cell in self._cells:
            cells.append(
                {
                    "name": shareable(cell.label),
                    "repeats": cell.entry.repeats,
                    "baseline": cell.is_baseline,
                    "winRate": cell.judge.pairing is not None,
                    "scores": _rounded(self._scores[cell.label].iloc[listed]),
                    "losses": self._losses(cell, self._labels[listed]),
                    "flags": self._flags(cell, ids),
                }
            )
        return {"ids": ids, "disagreements": int(self._disagree[listed].sum()), "cells": cells}

    def _losses(self, cell: CellResults, listed: "pd.Index[str]") -> dict[str, list[int]]:
        """For each cause, its task's position for each trial that was lost to it."""
        grades = cell.trials
        positions = np.tile(listed.get_indexer(cell.index.labels), cell.entry.repeats)
        is_lost = (grades["score"] < (TIE if cell.judge.pairing else 1)).to_numpy() & (positions >= 0)
        causes = grades["cause"].to_numpy()
        losses = {}
        for cause in CAUSE_HEADINGS:
            lost = positions[is_lost & (causes == cause)]
            if len(lost):
                losses[cause or _UNKNOWN_CAUSE] = sorted(lost.tolist())
        return losses

    def _flags(self, cell: CellResults, ids: list[str]) -> dict[str, list[int]]:
        """For each flag, the positions of the tasks that have it."""
        positions = defaultdict(list)
        for position, task_id in enumerate(ids):
            for flag in sorted(self._flagged.get((cell.label, task_id), ())):
                positions[flag].append(position)
        return dict(positions)


def reading_order(outcomes: dict[str, Any]) -> list[int]:
    """The positions, with examples of each cause and flag first, so that no link leads only to scores."""
    examples = set()
    for cell in outcomes["cells"]:
        for positions in [*cell["losses"].values(), *cell["flags"].values()]:
            examples.update(positions[:_EXAMPLES])
    others = [position for position in range(len(outcomes["ids"])) if position not in examples]
    return sorted(examples) + others


def _rounded(scores: "pd.Series[float]") -> list[float]:
    """A score that is neither 0 nor 1 is never rounded to one of them."""
    values = scores.to_numpy()
    is_partial = (values > 0) & (values < 1)
    return list(
        map(float, np.where(is_partial, values.round(2).clip(0.01, 0.99), values))
    )  # JSON has null for NaN


def _disagreement(
    scores: pd.DataFrame, boards: Sequence[Sequence[CellResults]]
) -> "tuple[pd.Series[float], pd.Series[float]]":
    """For each task, the widest gap and the largest SD among the vendors of any one leaderboard.

    That no search loses is no disagreement.
    """
    groups = []
    for board in boards:
        vendors = [cell.label for cell in board if cell.label in scores and not cell.is_baseline]
        if len(vendors) > 1:
            groups.append(scores[vendors])
    if not groups:
        groups = [scores]
    gaps = pd.concat([group.max(axis=1) - group.min(axis=1) for group in groups], axis=1)
    spreads = pd.concat([group.std(axis=1) for group in groups], axis=1)
    return gaps.max(axis=1).round(6), spreads.max(axis=1).fillna(0).round(6)


class Links:
    def __init__(self, sheets: Mapping[str, list[CellResults]], flagged: TaskFlags) -> None:
        self._sheets = sheets
        self._flagged = flagged
        self._title_by_label = {cell.label: title for title, cells in sheets.items() for cell in cells}

    def address(self, table: ReportTable, row_number: int, heading: str) -> str:
        """Of the tasks behind one value of a table. It is empty where there are none."""
        row = table.frame.iloc[row_number]
        if table.kind == "flagged":
            title = self._title_of_task(row["Task"], _FLAG_BY_HEADING[row["Flag"]], row["Question"])
            if heading == "Task":
                return self._address(title, show=_FLAG_BY_HEADING[row["Flag"]], task=row["Task"])
            if heading == "Flag":
                return self._address(title, show=_FLAG_BY_HEADING[row["Flag"]])
            return ""

        if heading == table.headings[0] or not row[heading]:
            return ""
        title = self._title_by_label[row.iloc[0]]
        name = shareable(row.iloc[0])
        if table.kind == "flags":
            return self._address(title, show=_FLAG_BY_HEADING[heading], flagged=name)
        if heading == "Lost":
            return self._address(title, wrong=name)
        return self._address(title, wrong=name, cause=_CAUSE_BY_HEADING[heading])

    def _title_of_task(self, task_id: str, flag: str, question: str) -> str:
        """Datasets may use the same ids, and then the question tells them apart."""
        titles = []
        for title, cells in self._sheets.items():
            if any(flag in self._flagged.get((cell.label, task_id), ()) for cell in cells):
                titles.append(title)
        if len(titles) == 1:
            return titles[0]
        for title in titles:
            cell = self._sheets[title][0]
            if question:
                is_the_task = any(task.id == task_id and task.question == question for task in cell.tasks)
            else:
                is_the_task = cell.entry.private
            if is_the_task:
                return title
        return titles[0]

    def _address(self, title: str, **parts: str) -> str:
        if len(self._sheets) > 1:
            parts = {"dataset": title, **parts}
        return f"#explore?{urlencode(parts)}"


@dataclass(frozen=True)
class Explorer:
    sheets: str  # compressed
    titles: list[str]
    left_out: list[str]
    links: Links
    has_win_rates: bool  # which are neither right nor wrong
    causes = CAUSES
    flags = FLAG_HEADINGS


def explore(findings: Findings) -> Explorer:
    sweep = findings.sweep
    boards = [board.cells for board in findings.boards]
    flagged = findings.flagged
    groups = _by_title(grouped([cell for board in boards for cell in board], lambda cell: cell.entry.tasks))
    sheets = []
    left_out = []
    for title, cells in groups.items():
        sheet = _Sheet(sweep, cells, share_of_page=1 / len(groups))
        sheets.append({"title": title, **sheet.data(boards, flagged)})
        prefix = f"{title}: " if len(groups) > 1 else ""
        left_out += [prefix + text for text in sheet.left_out]
    has_win_rates = any(cell.judge.pairing for cell in sweep.cells)
    return Explorer(compressed_json(sheets), list(groups), left_out, Links(groups, flagged), has_win_rates)


def _by_title(groups: Sequence[list[CellResults]]) -> dict[str, list[CellResults]]:
    """An address names a sheet by its title, so no two have the same."""
    by_title: dict[str, list[CellResults]] = {}
    for cells in groups:
        title = shareable(cells[0].entry.variants["dataset"])
        if title in by_title:
            title = f"{title} ({len(by_title) + 1})"
        by_title[title] = cells
    return by_title


class _Sheet:
    """The cells that share their tasks, with a share of the page's room."""

    def __init__(self, sweep: Sweep, cells: list[CellResults], share_of_page: float) -> None:
        self.left_out: list[str] = []
        self._sweep = sweep
        self._cells = cells
        self._tasks = cells[0].as_planned.tasks
        self._share_of_page = share_of_page
        self._bytes_left = LIST_BYTES * share_of_page

    def data(self, boards: Sequence[Sequence[CellResults]], flagged: TaskFlags) -> dict[str, Any]:
        outcomes = Outcomes(self._cells, boards, flagged)
        data = self._outcomes_that_fit(outcomes)
        if any(cell.label in self._sweep.withheld for cell in self._cells):
            self.left_out.append("The dataset is private, so its text and transcripts are left out.")
            return data | {"texts": [], "transcripts": {}}

        listed = outcomes.order[: len(data["ids"])]
        texts = self._texts(listed.tolist())
        transcripts = Transcripts(self._sweep.store, self._cells, self._share_of_page)
        wanted = {position: listed[position] for position in reading_order(data)}
        embedded = transcripts.as_many_as_fit(wanted)
        self.left_out += transcripts.left_out
        return data | {"texts": texts, "transcripts": embedded}

    def _outcomes_that_fit(self, outcomes: Outcomes) -> dict[str, Any]:
        count = len(outcomes.order)
        while True:
            data = outcomes.of_first(count)
            size = len(compressed_json(data))
            if size <= self._bytes_left or count == 0:
                break
            count = count * 3 // 4
        self._bytes_left -= size
        if count < len(outcomes.order):
            self.left_out.append(
                f"The list and its filters hold {count:,} of {plural(len(outcomes.order), 'task')}."
            )
        return data

    def _texts(self, listed: list[int]) -> list[dict[str, str]]:
        """The question and gold of the first tasks in the list."""
        texts = self._texts_that_fit(listed, EXCERPTS.prose)
        if len(texts) == len(listed):
            return texts
        if any(len(task.question) > _SHORT_QUESTION_CHARS for task in self._tasks):
            self.left_out.append(f"Search reads a question's first {_SHORT_QUESTION_CHARS} characters.")
        texts = self._texts_that_fit(listed, _SHORT_QUESTION_CHARS)
        if len(texts) < len(listed):
            self.left_out.append(
                f"Questions are here for {len(texts):,} of {plural(len(listed), 'task')}. "
                "The others are listed, and searched, by id alone."
            )
        return texts

    def _texts_that_fit(self, listed: list[int], length: int | None) -> list[dict[str, str]]:
        texts = []
        bytes_left = self._bytes_left
        for index in listed:
            text = question_and_gold(self._tasks[index], length)
            bytes_left -= len(to_json(text))
            if bytes_left < 0:
                break
            texts.append(text)
        return texts
