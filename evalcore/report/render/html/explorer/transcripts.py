"""As many transcripts as fit in the page."""

from collections.abc import Mapping, Sequence
from typing import cast

import msgspec
import numpy as np

from evalcore.report.render.html.explorer.task_json import EXCERPTS, WHOLE, Lengths, task_data, trial_data
from evalcore.report.transcript import read_transcript
from evalcore.results.cells import CellResults
from evalcore.store.reader import Store
from evalcore.text import plural

TRANSCRIPT_BYTES = 5_000_000  # of the JSON before it is compressed
MAX_CALLS = 6_000  # to read from disk, where one may be far larger than its excerpt
_NOT_IN_RACE = {"problem": "It had left the race before this task"}


class Transcripts:
    """Of cells that share their tasks, with a share of the page's room."""

    def __init__(self, store: Store, cells: list[CellResults], share_of_page: float) -> None:
        self.left_out: list[str] = []
        self._store = store
        self._cells = cells
        self._planned = cells[0].as_planned
        self._share_of_page = share_of_page

    def as_many_as_fit(self, wanted: Mapping[int, int]) -> dict[int, msgspec.Raw]:
        """All of them whole if they fit, or else excerpts of the first.

        `wanted` has each task's index by its position in the list. The result is by position too.
        """
        if self._whole_text_may_fit():
            found = self._read(wanted, WHOLE, every_repeat=True)
            if len(found) == len(wanted):
                return found
        self.left_out.append(
            f"Each hit is cut to {EXCERPTS.snippet} characters, and each answer to {EXCERPTS.prose:,}."
        )
        found = self._read(wanted, EXCERPTS, every_repeat=True)
        if len(found) < len(wanted) and any(cell.entry.repeats > 1 for cell in self._cells):
            found = self._read(wanted, EXCERPTS, every_repeat=False)
            self.left_out.append(
                "Of a task's repeats, only the best, the worst and one for each cause of loss are shown."
            )
        if len(found) < len(wanted):
            self.left_out.append(
                f"Transcripts are here for {len(found):,} of {plural(len(wanted), 'task')}: "
                "examples of each cause and flag, and then those on which vendors disagree most."
            )
        return found

    def _whole_text_may_fit(self) -> bool:
        shown_chars = sum(cell.calls["shown_chars"][cell.calls["used"]].sum() for cell in self._cells)
        return bool(shown_chars < TRANSCRIPT_BYTES * self._share_of_page)

    def _read(
        self, wanted: Mapping[int, int], lengths: Lengths, *, every_repeat: bool
    ) -> dict[int, msgspec.Raw]:
        found = {}
        bytes_left = TRANSCRIPT_BYTES * self._share_of_page
        calls_left = MAX_CALLS * self._share_of_page
        for position, index in wanted.items():
            task = self._planned.tasks[index]
            label = self._planned.index.labels[index]
            trials_by_cell = []
            for cell in self._cells:
                if label not in cell.index.labels:
                    trials_by_cell.append([_NOT_IN_RACE])
                    continue
                own_index = cast(int, cell.index.labels.get_loc(label))
                repeats = range(cell.entry.repeats) if every_repeat else _distinct_repeats(cell, own_index)
                trials = []
                for repeat in repeats:
                    calls_left -= _records_to_read(cell, own_index, repeat)
                    transcript = read_transcript(self._store, cell.entry, task, repeat)
                    trials.append(trial_data(transcript, task, lengths))
                trials_by_cell.append(trials)
            transcripts = msgspec.json.encode({**task_data(task, lengths), "cells": trials_by_cell})
            bytes_left -= len(transcripts)
            if bytes_left < 0 or calls_left < 0:
                break
            found[position] = msgspec.Raw(transcripts)
        return found


def _distinct_repeats(cell: CellResults, task_index: int) -> Sequence[int]:
    """The best and the worst repeat, and one more for each cause of loss or flag that those two lack."""
    of_task = slice(task_index, None, len(cell.tasks))
    grades = cell.grades.frame
    scores = grades["score"].to_numpy()[of_task]
    if np.isnan(scores).all():
        return [0]
    endings = list(
        zip(scores < 1, grades["cause"].array[of_task], grades["flags"].array[of_task], strict=True)
    )
    chosen = {int(np.nanargmax(scores)), int(np.nanargmin(scores))}
    for repeat, ending in enumerate(endings):
        is_new = all(ending != endings[other] for other in chosen)
        if is_new and not np.isnan(scores[repeat]):
            chosen.add(repeat)
    return sorted(chosen)


def _records_to_read(cell: CellResults, task_index: int, repeat: int) -> int:
    trial = cell.trial_rows[repeat * len(cell.tasks) + task_index]
    return 1 + len(trial.calls) if trial else 0
