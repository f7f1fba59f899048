"""The explorer's data: a sheet for each set of tasks, with as much text as fits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from evalcore.report.findings.flags import TaskFlags
from evalcore.report.headings import FLAG_HEADINGS
from evalcore.report.local_paths import shareable
from evalcore.report.render.html.explorer.links import Links
from evalcore.report.render.html.explorer.outcomes import CAUSES, Outcomes, reading_order
from evalcore.report.render.html.explorer.task_json import EXCERPTS, compressed_json, question_and_gold
from evalcore.report.render.html.explorer.transcripts import Transcripts
from evalcore.report.sweep import Sweep
from evalcore.results.cells import CellResults
from evalcore.store.rankings import grouped
from evalcore.text import plural

LIST_BYTES = 2_500_000  # the outcomes as compressed, and then the questions as JSON
_SHORT_QUESTION_CHARS = 200


@dataclass(frozen=True)
class Explorer:
    sheets: str  # compressed
    titles: list[str]
    left_out: list[str]
    links: Links
    has_win_rates: bool  # which are neither right nor wrong
    causes = CAUSES
    flags = FLAG_HEADINGS


def explore(sweep: Sweep) -> Explorer:
    boards = [board.cells for board in sweep.findings.boards]
    flagged = sweep.findings.flagged
    groups = _by_title(grouped([cell for board in boards for cell in board], lambda cell: cell.entry.tasks))
    sheets = []
    left_out = []
    for title, cells in groups.items():
        sheet = _Sheet(sweep, cells, share_of_page=1 / len(groups))
        sheets.append({"title": title, **sheet.data(boards, flagged)})
        prefix = f"{title}: " if len(groups) > 1 else ""
        left_out += [prefix + text for text in sheet.left_out]
    has_win_rates = any(cell.grades.judge.pairing for cell in sweep.cells)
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

    def _texts(self, listed: list[int]) -> list[msgspec.Raw]:
        """The question and gold of the first tasks in the list."""
        texts = self._texts_that_fit(listed, EXCERPTS.prose)
        if len(texts) == len(listed):
            return texts
        if any(len(task.question) > _SHORT_QUESTION_CHARS for task in self._tasks.bare()):
            self.left_out.append(f"Search reads a question's first {_SHORT_QUESTION_CHARS} characters.")
        texts = self._texts_that_fit(listed, _SHORT_QUESTION_CHARS)
        if len(texts) < len(listed):
            self.left_out.append(
                f"Questions are here for {len(texts):,} of {plural(len(listed), 'task')}. "
                "The others are listed, and searched, by id alone."
            )
        return texts

    def _texts_that_fit(self, listed: list[int], length: int | None) -> list[msgspec.Raw]:
        texts = []
        bytes_left = self._bytes_left
        for index in listed:
            text = msgspec.json.encode(question_and_gold(self._tasks[index], length))
            bytes_left -= len(text)
            if bytes_left < 0:
                break
            texts.append(msgspec.Raw(text))
        return texts
