"""The task explorer's data: as many tasks and transcripts as fit, those where vendors disagree first."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from evalcore.report.local_paths import without_home
from evalcore.report.render.html.task_json import (
    EXCERPTS,
    WHOLE,
    Lengths,
    compressed_json,
    question_and_gold,
    trial_data,
)
from evalcore.report.sweep import Sweep
from evalcore.report.transcript import read_transcript
from evalcore.results.cells import CellResults
from evalcore.results.groups import grouped
from evalcore.text import plural

# Both are of the JSON before it is compressed.
LIST_BYTES = 2_500_000
TRANSCRIPT_BYTES = 5_000_000
MAX_CALLS = 6_000  # to read from disk, where one may be far larger than its excerpt
DISAGREEMENT = 0.25
_LIST_CHARS = 200


@dataclass
class Explorer:
    sheets: str = ""  # compressed; one for each set of tasks
    titles: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)


def explore(sweep: Sweep, boards: Sequence[Sequence[CellResults]]) -> Explorer:
    explorer = Explorer()
    sheets = []
    all_cells = [cell for board in boards for cell in board]
    groups = grouped(all_cells, lambda cell: cell.entry.tasks)
    for cells in groups:
        sheet = _Sheet(sweep, cells, boards, share_of_page=1 / len(groups))
        rows = sheet.rows()
        for position, transcripts in enumerate(sheet.transcripts(len(rows))):
            rows[position]["transcripts"] = transcripts
        title = cells[0].entry.variants["dataset"]
        explorer.titles.append(title)
        prefix = f"{title}: " if len(groups) > 1 else ""
        explorer.left_out += [prefix + text for text in sheet.left_out]
        names = [{"name": without_home(cell.label), "repeats": cell.entry.repeats} for cell in cells]
        sheets.append({"cells": names, "tasks": rows})
    explorer.sheets = compressed_json(sheets)
    return explorer


class _Sheet:
    """The cells that share their tasks, with a share of the page's room."""

    def __init__(
        self,
        sweep: Sweep,
        cells: list[CellResults],
        boards: Sequence[Sequence[CellResults]],
        share_of_page: float,
    ) -> None:
        self.left_out: list[str] = []
        self._store = sweep.store
        self._cells = cells
        self._tasks = cells[0].tasks
        self._share_of_page = share_of_page
        self._private = any(cell.label in sweep.withheld for cell in cells)
        self._by_repeat = {cell.label: cell.by_repeat().to_numpy() for cell in cells}
        scores = pd.DataFrame({cell.label: cell.task_scores().to_numpy() for cell in cells})
        self._scores = scores.round(3).astype(object).where(scores.notna(), None).to_numpy()

        widest_gap, spread = _disagreement(scores, boards)
        self._disagree = (widest_gap >= DISAGREEMENT).to_numpy()
        # The last key decides first: disagreements, then the most even splits, then the hardest tasks.
        self._order = np.lexsort((scores.mean(axis=1), -spread, ~self._disagree))

    def rows(self) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = []
        bytes_left = LIST_BYTES * self._share_of_page
        for index in self._order:
            task = self._tasks[index]
            row = {
                "id": task.id,
                "scores": list(self._scores[index]),
                "disagree": bool(self._disagree[index]),
            }
            if not self._private:
                row |= question_and_gold(task, _LIST_CHARS)
            bytes_left -= len(msgspec.json.encode(row))
            if bytes_left < 0:
                self.left_out.append(f"The list holds {len(rows):,} of {plural(len(self._tasks), 'task')}.")
                break
            rows.append(row)
        return rows

    def transcripts(self, listed: int) -> list[msgspec.Raw]:
        """Those of the first tasks in the list: all of them whole if they fit, or else excerpts."""
        if self._private:
            self.left_out.append("The dataset is private, so its text and transcripts are left out.")
            return []
        if self._whole_text_may_fit():
            found = self._as_many_as_fit(listed, WHOLE, every_repeat=True)
            if len(found) == listed:
                return found
        self.left_out.append(
            f"Each hit is cut to {EXCERPTS.snippet} characters, and each answer to {EXCERPTS.prose:,}."
        )
        found = self._as_many_as_fit(listed, EXCERPTS, every_repeat=True)
        if len(found) < listed and any(cell.entry.repeats > 1 for cell in self._cells):
            found = self._as_many_as_fit(listed, EXCERPTS, every_repeat=False)
            self.left_out.append("Only a task's best and worst repeats are shown.")
        if len(found) < len(self._tasks):
            self.left_out.append(
                f"Transcripts are here for {len(found):,} of {plural(len(self._tasks), 'task')}, "
                "starting with those on which vendors disagree most."
            )
        return found

    def _whole_text_may_fit(self) -> bool:
        shown_chars = sum(cell.calls["shown_chars"][cell.calls["used"]].sum() for cell in self._cells)
        return bool(shown_chars < TRANSCRIPT_BYTES * self._share_of_page)

    def _as_many_as_fit(self, listed: int, lengths: Lengths, *, every_repeat: bool) -> list[msgspec.Raw]:
        found = []
        bytes_left = TRANSCRIPT_BYTES * self._share_of_page
        calls_left = MAX_CALLS * self._share_of_page
        for index in self._order[:listed]:
            task = self._tasks[index]
            trials_by_cell = []
            for cell in self._cells:
                scores = self._by_repeat[cell.label][index]
                repeats = range(cell.entry.repeats) if every_repeat else _best_and_worst(scores)
                trials = []
                for repeat in repeats:
                    calls_left -= _records_to_read(cell, index, repeat)
                    transcript = read_transcript(self._store, cell.entry, task, repeat)
                    trials.append(trial_data(transcript, task, lengths))
                trials_by_cell.append(trials)
            transcripts = msgspec.json.encode(
                {**question_and_gold(task, lengths.prose), "cells": trials_by_cell}
            )
            bytes_left -= len(transcripts)
            if bytes_left < 0 or calls_left < 0:
                break
            found.append(msgspec.Raw(transcripts))
        return found


def _disagreement(
    scores: pd.DataFrame, boards: Sequence[Sequence[CellResults]]
) -> "tuple[pd.Series[float], pd.Series[float]]":
    """For each task, the widest gap and the largest SD among the vendors of any one leaderboard.

    That no search loses is no disagreement, and neither is that a larger budget wins.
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


def _best_and_worst(scores: Any) -> Sequence[int]:
    """The best and the worst repeat, which are one if all scored alike."""
    if np.isnan(scores).all():
        return [0]
    return sorted({int(np.nanargmax(scores)), int(np.nanargmin(scores))})


def _records_to_read(cell: CellResults, task_index: int, repeat: int) -> int:
    trial = cell.trial_rows[repeat * len(cell.tasks) + task_index]
    return 1 + len(trial.calls) if trial else 0
