"""The task explorer's data: as many tasks and transcripts as fit, those where vendors disagree first."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from evalcore.records import Task
from evalcore.report.config_text import without_home
from evalcore.report.sweep import Sweep
from evalcore.report.transcript import Step, Transcript, read_transcript
from evalcore.results.cells import CellResults
from evalcore.results.groups import grouped
from evalcore.text import excerpt, plural, printable

LIST_BYTES = 2_500_000
TRANSCRIPT_BYTES = 5_000_000
MAX_CALLS = 6_000  # to read from disk, where one may be far larger than its excerpt
DISAGREEMENT = 0.25
LIST_CHARS, SNIPPET_CHARS, PROSE_CHARS = 200, 300, 4_000


@dataclass
class Explorer:
    """Every text here is JSON that can stand inside a <script> element."""

    sheets: str = "[]"  # one for each set of tasks
    titles: list[str] = field(default_factory=list)
    transcripts: list[str] = field(default_factory=list)  # apart, so that a browser parses one when it opens
    left_out: list[str] = field(default_factory=list)


def explore(sweep: Sweep, boards: Sequence[Sequence[CellResults]]) -> Explorer:
    explorer, sheets = Explorer(), []
    groups = grouped([cell for board in boards for cell in board], lambda cell: cell.entry.tasks)
    for cells in groups:
        sheet = _Sheet(sweep, cells, boards, share=1 / len(groups))
        rows = sheet.rows()
        for row, transcripts in zip(rows, sheet.transcripts(len(rows)), strict=False):
            row["transcripts"] = f"transcripts-{len(explorer.transcripts)}"
            explorer.transcripts.append(transcripts)
        title = cells[0].entry.variants["dataset"]
        explorer.titles.append(title)
        explorer.left_out += [f"{title}: {text}" if len(groups) > 1 else text for text in sheet.left_out]
        names = [{"name": without_home(cell.label), "repeats": cell.entry.repeats} for cell in cells]
        sheets.append({"cells": names, "tasks": rows})
    explorer.sheets = _json(sheets)
    return explorer


class _Sheet:
    """The cells that share their tasks, with a share of the page's room."""

    def __init__(
        self, sweep: Sweep, cells: list[CellResults], boards: Sequence[Sequence[CellResults]], share: float
    ) -> None:
        self.store, self.cells, self.share = sweep.store, cells, share
        self.tasks = cells[0].tasks
        self.private = any(cell.label in sweep.withheld for cell in cells)
        self.left_out: list[str] = []
        self.by_repeat = [cell.by_repeat().to_numpy() for cell in cells]
        scores = pd.DataFrame({cell.label: cell.task_scores().to_numpy() for cell in cells})
        self.scores = scores.round(3).astype(object).where(scores.notna(), None).to_numpy()

        # That no search loses is no disagreement, and neither is that a larger budget wins.
        rivals = [
            [cell.label for cell in board if cell in cells and not cell.is_baseline] for board in boards
        ]
        parts = [scores[labels] for labels in rivals if len(labels) > 1] or [scores]
        gaps = pd.concat([part.max(axis=1) - part.min(axis=1) for part in parts], axis=1).max(axis=1)
        split = pd.concat([part.std(axis=1) for part in parts], axis=1).max(axis=1).fillna(0).round(6)
        self.disagree = (gaps.round(6) >= DISAGREEMENT).to_numpy()
        self.order = np.lexsort((scores.mean(axis=1), -split, ~self.disagree))

    def rows(self) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = []
        room = LIST_BYTES * self.share
        for index in self.order:
            task = self.tasks[index]
            row = {"id": task.id, "scores": list(self.scores[index]), "disagree": bool(self.disagree[index])}
            row |= {} if self.private else _about(task, LIST_CHARS)
            if (room := room - len(_json(row).encode())) < 0:
                self.left_out.append(f"The list holds {len(rows):,} of {plural(len(self.tasks), 'task')}.")
                break
            rows.append(row)
        return rows

    def transcripts(self, listed: int) -> list[str]:
        """Those of the first tasks in the list: all of them whole if they fit, or else excerpts."""
        if self.private:
            self.left_out.append("The dataset is private, so its text and transcripts are left out.")
            return []
        shown_chars = sum(cell.calls["shown_chars"][cell.calls["used"]].sum() for cell in self.cells)
        may_fit = shown_chars < TRANSCRIPT_BYTES * self.share
        if may_fit and len(found := self._fill(listed, brief=False)) == listed:
            return found
        self.left_out.append(
            f"Each hit is cut to {SNIPPET_CHARS} characters, and each answer to {PROSE_CHARS:,}."
        )
        found = self._fill(listed, brief=True)
        if len(found) < listed and any(cell.entry.repeats > 1 for cell in self.cells):
            found = self._fill(listed, brief=True, every_repeat=False)
            self.left_out.append("Only a task's best and worst repeats are shown.")
        if len(found) < len(self.tasks):
            self.left_out.append(
                f"Transcripts are here for {len(found):,} of {plural(len(self.tasks), 'task')}, "
                "starting with those on which vendors disagree most."
            )
        return found

    def _fill(self, listed: int, *, brief: bool, every_repeat: bool = True) -> list[str]:
        found: list[str] = []
        room, calls = TRANSCRIPT_BYTES * self.share, MAX_CALLS * self.share
        for index in self.order[:listed]:
            task, cells = self.tasks[index], []
            for cell, scores in zip(self.cells, self.by_repeat, strict=True):
                repeats = range(cell.entry.repeats) if every_repeat else _extremes(scores[index])
                trials = (cell.slots[repeat * len(self.tasks) + index].trial for repeat in repeats)
                calls -= sum(1 + len(trial.calls) for trial in trials if trial)
                transcripts = (read_transcript(self.store, cell.entry, task, repeat) for repeat in repeats)
                cells.append([_trial(transcript, task, brief) for transcript in transcripts])
            text = _json({**_about(task, PROSE_CHARS if brief else None), "cells": cells})
            room -= len(text.encode()) + 100  # with its element, and its name in the list
            if room < 0 or calls < 0:
                break
            found.append(text)
        return found


def _extremes(scores: Any) -> Sequence[int]:
    """The best and the worst repeat, which are one if all scored alike."""
    return [0] if np.isnan(scores).all() else sorted({int(np.nanargmax(scores)), int(np.nanargmin(scores))})


def _about(task: Task, length: int | None) -> dict[str, str]:
    return {"question": _cut(task.question, length), "gold": _cut(" | ".join(task.gold), length)}


def _trial(transcript: Transcript, task: Task, brief: bool) -> dict[str, Any]:
    prose, snippet = (PROSE_CHARS, SNIPPET_CHARS) if brief else (None, None)
    return _present(
        repeat=transcript.repeat,
        problem=transcript.problem,
        error=_cut(without_home(transcript.error), snippet),
        answer=_cut(transcript.answer, prose),
        rulings=[
            _present(
                judge=ruling.judge, outcome=ruling.outcome, reason=_cut(without_home(ruling.reason), prose)
            )
            for ruling in transcript.rulings
        ],
        steps=[_step(step, task, snippet) for step in transcript.steps],
    )


def _step(step: Step, task: Task, length: int | None) -> dict[str, Any]:
    return _present(
        kind=step.kind,
        request=_cut(step.request, length),
        facts=step.facts,
        error=_cut(without_home(step.error), length),
        text=_cut(step.text, length, task.gold),
        hits=[
            _present(
                url=printable(hit.url if hit.url.startswith("http") else without_home(hit.url)),
                title=_cut(hit.title, length),
                text=_cut(hit.text, length, task.gold),
            )
            for hit in step.hits
        ],
    )


def _cut(text: str, length: int | None, around: tuple[str, ...] = ()) -> str:
    return printable(text if length is None else excerpt(text, length, around))


def _present(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def _json(value: object) -> str:
    # With no "<" left, neither "</script>" nor "<!--" can end or derail the element.
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
