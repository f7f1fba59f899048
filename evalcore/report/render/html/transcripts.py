"""The page's transcripts, as the JSON that its script reads: as many as fit."""

import base64
import zlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np
from pydantic_core import to_json

from evalcore.records import Hit, Task
from evalcore.report.sharing import without_home
from evalcore.report.transcript import Step, Transcript, read_transcript
from evalcore.results.cells import CellResults
from evalcore.store.reader import Store
from evalcore.text import excerpt, plural, printable

TRANSCRIPT_BYTES = 5_000_000  # as compressed on the page
LEAST_TRANSCRIPT_BYTES = 1_000_000
_BYTES_PER_SHOWN_CHAR = 0.2  # which keeps a folder smaller than what its vendors sent
MAX_CALLS = 6_000  # to read from disk, where one may be far larger than its excerpt
_NOT_IN_RACE = {"problem": "It had left the race before this task"}


class Lengths(NamedTuple):
    """The characters to which texts are cut. None leaves them whole."""

    prose: int | None  # questions, answers and reasons
    snippet: int | None  # hits, requests and errors


WHOLE = Lengths(prose=None, snippet=None)
EXCERPTS = Lengths(prose=4_000, snippet=300)


def compressed_json(value: Any) -> str:
    """For a <script> element. It is in Base64, so no text in it can end the element or become markup."""
    return base64.b64encode(zlib.compress(to_json(value, inf_nan_mode="null"), level=3)).decode()


def question_and_gold(task: Task, length: int | None) -> dict[str, str]:
    return {"question": _cut(task.question, length), "gold": _cut(" | ".join(task.gold), length)}


def task_data(task: Task, lengths: Lengths) -> dict[str, Any]:
    """Each accepted answer stands apart, to be highlighted in the hits."""
    golds = [_cut(gold, lengths.prose) for gold in task.gold]
    return {"question": _cut(task.question, lengths.prose), "golds": golds}


def trial_data(transcript: Transcript, task: Task, lengths: Lengths) -> dict[str, Any]:
    verdicts = []
    for verdict in transcript.verdicts:
        reason = _cut(without_home(verdict.reason), lengths.prose)
        verdicts.append(_without_empty(judge=verdict.judge, outcome=verdict.outcome, reason=reason))
    return _without_empty(
        repeat=transcript.repeat,
        problem=transcript.problem,
        error=_cut(without_home(transcript.error), lengths.snippet),
        answer=_cut(transcript.answer, lengths.prose),
        verdicts=verdicts,
        steps=[_step_data(step, task, lengths.snippet) for step in transcript.steps],
        cut=_is_cut(transcript, lengths)
        and f"To fit this page, hits are cut to {lengths.snippet} characters.",
    )


def _is_cut(transcript: Transcript, lengths: Lengths) -> bool:
    if lengths.snippet is None or lengths.prose is None:
        return False
    texts = [text for step in transcript.steps for text in (step.text, *(hit.text for hit in step.hits))]
    return len(transcript.answer) > lengths.prose or any(len(text) > lengths.snippet for text in texts)


def _step_data(step: Step, task: Task, length: int | None) -> dict[str, Any]:
    return _without_empty(
        kind=step.kind,
        request=_cut(step.request, length),
        facts=step.facts,
        error=_cut(without_home(step.error), length),
        text=_cut(step.text, length, around=task.gold),
        hits=[_hit_data(hit, task, length) for hit in step.hits],
        cutAway=[_hit_data(hit, task, None) for hit in step.cut_away],
    )


def _hit_data(hit: Hit, task: Task, length: int | None) -> dict[str, Any]:
    url = hit.url if hit.url.startswith("http") else without_home(hit.url)
    return _without_empty(
        url=printable(url),
        published=str(hit.published or ""),
        title=_cut(hit.title, length),
        text=_cut(hit.text, length, around=task.gold),
    )


def _cut(text: str, length: int | None, around: tuple[str, ...] = ()) -> str:
    return printable(text if length is None else excerpt(text, length, around))


def _without_empty(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


class _Trial(NamedTuple):
    transcript: Transcript
    is_lost: bool


_Columns: TypeAlias = list[list[_Trial]]
"""Of one task: each cell's trials, the worst first. A cell that had left the race has none."""


class Transcripts:
    """Of cells that share their tasks, with a share of the page's room."""

    def __init__(self, store: Store, cells: list[CellResults], share_of_page: float) -> None:
        self.left_out: list[str] = []
        self._store = store
        self._cells = cells
        self._planned = cells[0].as_planned
        self._most_calls = MAX_CALLS * share_of_page
        shown_chars = sum(cell.calls["shown_chars"][cell.calls["used"]].sum() for cell in cells)
        room = max(_BYTES_PER_SHOWN_CHAR * shown_chars, LEAST_TRANSCRIPT_BYTES * share_of_page)
        self._room = min(room, TRANSCRIPT_BYTES * share_of_page)

    def as_many_as_fit(self, wanted: Mapping[int, int]) -> dict[int, dict[str, Any]]:
        """`wanted` has each task's index by its position in the list. The result is by position too."""
        found = self._fit(wanted, every_repeat=True)
        if len(found) < len(wanted) and any(cell.entry.repeats > 1 for cell in self._cells):
            found = self._fit(wanted, every_repeat=False)
            self.left_out.append(
                "Of a task's repeats, only the best, the worst and one for each cause of loss are shown."
            )
        if len(found) < len(wanted):
            self.left_out.append(
                f"Transcripts are here for {len(found):,} of {plural(len(wanted), 'task')}: "
                "examples of each cause and flag, and then those on which vendors disagree most."
            )
        return found

    def _fit(self, wanted: Mapping[int, int], *, every_repeat: bool) -> dict[int, dict[str, Any]]:
        """Lost trials come whole and the others as excerpts. Any room that is left makes those whole too."""
        found: dict[int, dict[str, Any]] = {}
        with_excerpts = []
        room = self._room
        calls_left = self._most_calls
        for position, index in wanted.items():
            task = self._planned.tasks[index]
            columns = [self._trials(cell, index, every_repeat=every_repeat) for cell in self._cells]
            calls_left -= sum(2 + len(trial.transcript.steps) for trials in columns for trial in trials)
            data = _task_with_trials(task, columns, lost=WHOLE, won=EXCERPTS)
            size = len(compressed_json(data))
            if size > room:
                data = _task_with_trials(task, columns, lost=EXCERPTS, won=EXCERPTS)
                size = len(compressed_json(data))
            if size > room or calls_left < 0:
                return found
            room -= size
            found[position] = data
            if any("cut" in trial for trials in data["cells"] for trial in trials):
                with_excerpts.append((position, task, columns, size))
        for position, task, columns, size in with_excerpts:
            data = _task_with_trials(task, columns, lost=WHOLE, won=WHOLE)
            room -= len(compressed_json(data)) - size
            if room < 0:
                break
            found[position] = data
        return found

    def _trials(self, cell: CellResults, index: int, *, every_repeat: bool) -> list[_Trial]:
        label = self._planned.index.labels[index]
        if label not in cell.index.labels:
            return []
        own_index = cast(int, cell.index.labels.get_loc(label))
        scores = np.nan_to_num(cell.scores_by_repeat[own_index], nan=0)
        repeats = range(cell.entry.repeats) if every_repeat else _distinct_repeats(cell, own_index)
        task = self._planned.tasks[index]
        return [
            _Trial(read_transcript(self._store, cell.entry, task, repeat), bool(scores[repeat] < 1))
            for repeat in sorted(repeats, key=lambda repeat: scores[repeat])
        ]


def _task_with_trials(task: Task, columns: _Columns, *, lost: Lengths, won: Lengths) -> dict[str, Any]:
    cells = []
    for trials in columns:
        data = [trial_data(transcript, task, lost if is_lost else won) for transcript, is_lost in trials]
        cells.append(data or [_NOT_IN_RACE])
    return {**task_data(task, lost), "cells": cells}


def _distinct_repeats(cell: CellResults, task_index: int) -> Sequence[int]:
    """The best and the worst repeat, and one more for each cause of loss or flag that those two lack."""
    of_task = slice(task_index, None, len(cell.tasks))
    grades = cell.trials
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
