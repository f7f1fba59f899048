"""The page's transcripts, as the JSON that its script reads: as many as fit."""

import base64
import zlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, cast

import numpy as np
from pydantic_core import to_json

from evalcore.records import Hit, Task
from evalcore.report.sharing import without_home
from evalcore.report.transcript import Step, Transcript, read_transcript
from evalcore.results.cells import CellResults
from evalcore.store.reader import Store
from evalcore.text import excerpt, plural, printable

TRANSCRIPT_BYTES = 5_000_000  # of the JSON before it is compressed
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
    )


def _step_data(step: Step, task: Task, length: int | None) -> dict[str, Any]:
    return _without_empty(
        kind=step.kind,
        request=_cut(step.request, length),
        facts=step.facts,
        error=_cut(without_home(step.error), length),
        text=_cut(step.text, length, around=task.gold),
        hits=[_hit_data(hit, task, length) for hit in step.hits],
    )


def _hit_data(hit: Hit, task: Task, length: int | None) -> dict[str, Any]:
    url = hit.url if hit.url.startswith("http") else without_home(hit.url)
    return _without_empty(
        url=printable(url), title=_cut(hit.title, length), text=_cut(hit.text, length, around=task.gold)
    )


def _cut(text: str, length: int | None, around: tuple[str, ...] = ()) -> str:
    return printable(text if length is None else excerpt(text, length, around))


def _without_empty(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


class Transcripts:
    """Of cells that share their tasks, with a share of the page's room."""

    def __init__(self, store: Store, cells: list[CellResults], share_of_page: float) -> None:
        self.left_out: list[str] = []
        self._store = store
        self._cells = cells
        self._planned = cells[0].as_planned
        self._share_of_page = share_of_page

    def as_many_as_fit(self, wanted: Mapping[int, int]) -> dict[int, dict[str, Any]]:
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
    ) -> dict[int, dict[str, Any]]:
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
            transcripts = {**task_data(task, lengths), "cells": trials_by_cell}
            bytes_left -= len(to_json(transcripts))
            if bytes_left < 0 or calls_left < 0:
                break
            found[position] = transcripts
        return found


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


def _records_to_read(cell: CellResults, task_index: int, repeat: int) -> int:
    trial = cell.trials["trial"].iloc[repeat * len(cell.tasks) + task_index]
    return 1 + len(trial.calls) if trial else 0
