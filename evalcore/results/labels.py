"""A person's labels, laid over a cell's trials.

A label belongs to an *item*: one answer to one question with its gold. So it holds for every cell that gave
that answer, under any judge, and is void once the answer or the gold has changed.

Labels on a random sample correct the scores and the gaps. That needs a number of tasks that was fixed
beforehand, so a race has no correction.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from evalcore.contracts.matching import final_answer
from evalcore.identity import digest
from evalcore.inputs.task_groups import what_is_asked
from evalcore.records import Status, Task, Trial
from evalcore.results.cells import CellResults, once_per_cell
from evalcore.results.gaps import Gaps, Pairs
from evalcore.stats.correction import corrected_comparison, corrected_estimate
from evalcore.stats.intervals import FixedSize, Method

PASS_MARK = 0.5  # a score or a label with partial credit passes from here up

_MOST_CHANGED = 0.1

_CRITICAL_Z = 3.3  # which chance passes once in a thousand

NO_CORRECTED_GAP: dict[str, Any] = {
    "labelled_tasks": 0,
    "corrected_diff": np.nan,
    "corrected_ci_low": np.nan,
    "corrected_ci_high": np.nan,
    "corrected_verdict": "",
}
_NO_CORRECTED_SCORE = {
    "labelled_tasks": 0,
    "corrected_score": np.nan,
    "corrected_ci_low": np.nan,
    "corrected_ci_high": np.nan,
}


def question_id(task: Task) -> str:
    return digest(what_is_asked(task))[:12]


def item_id(task: Task, answer: str) -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number."""
    return "x" + digest(what_is_asked(task), task.gold, task.expected, answer)[:12]


def answer_to_label(trial: Trial | None) -> str | None:
    """What the judge was shown. It is empty where the vendor failed, and None for an unfinished trial."""
    if trial is None or trial.status == Status.UNSCORED:
        return None
    return final_answer(trial.answer).strip() if trial.status == Status.OK else ""


def has_answers(cell: CellResults) -> bool:
    """A solver that only retrieves gives nothing to label, and a label cannot check a win rate."""
    return not cell.judge.pairing and any(map(answer_to_label, cell.trials["trial"]))


class CellLabels:
    """Each series has a row for each planned trial."""

    def __init__(self, cell: CellResults) -> None:
        stored = cell.store.labels
        drawn = stored.started() if has_answers(cell) else {}
        trials = cell.trials
        items: list[str | None] = []
        is_new = []
        for task, trial in zip(trials["task"], trials["trial"], strict=True):
            at_first = drawn.get(question_id(task))
            answer = answer_to_label(trial) if at_first else None
            item = None if answer is None else item_id(task, answer)
            items.append(item)
            is_new.append(item is not None and item not in (at_first or ()))

        self.items = pd.Series(items, trials.index, dtype=object)  # None outside the tasks that have labels
        self._is_new = pd.Series(is_new, trials.index, dtype=bool)
        self._vendor_failed = trials["status"] == Status.VENDOR_ERROR
        self._is_scored = trials["score"].notna()
        self._groups = cell.groups
        self._given = self.items.map(stored.scores).astype(float)

    @cached_property
    def scores(self) -> "pd.Series[float]":
        """The label of each trial that the judge scored. A vendor's error stays a miss."""
        return self._given.mask(self._vendor_failed, 0).where(self._given.notna() & self._is_scored)

    @cached_property
    def missing(self) -> "pd.Series[float]":
        """1 for a scored trial that has no label, and 0 for one that has."""
        return self._given.isna().astype(float).where(self._is_scored)

    @cached_property
    def is_outdated(self) -> bool:
        """Whether many answers are newer than the sheet, and have no label.

        The rest are then no random sample, but the answers that stayed the same or that another cell gave.
        """
        started = self._groups[self.items.notna()].nunique()
        changed = self._groups[self._is_new & self._given.isna() & self._is_scored].nunique()
        return changed > _MOST_CHANGED * started

    def beside(self, judged: "pd.Series[float]") -> pd.DataFrame:
        """Whether the person and a judge passed each answer. An answer that was graded alike stands once."""
        has_both = self._given.notna() & judged.notna() & ~self._vendor_failed
        passes = {"item": self.items, "label": self._given >= PASS_MARK, "judge": judged >= PASS_MARK}
        return pd.DataFrame(passes)[has_both].drop_duplicates()


@once_per_cell
def labels_of(cell: CellResults) -> CellLabels:
    return CellLabels(cell)


def void_labels(cells: Sequence[CellResults]) -> int:
    """How many stored labels are of no trial's present answer and gold."""
    present = {item for cell in cells for item in labels_of(cell).items.dropna()}
    return len(cells[0].store.labels.scores.keys() - present)


@once_per_cell
def is_labelled_selectively(cell: CellResults) -> bool:
    """Whether the answers that have labels differ from the blank ones, in their text or their grades.

    A sheet that was sorted by its answers and then filled from the top is no random sample.
    """
    drawn = _drawn_answers(cell)
    by_rank = drawn.assign(answer=drawn["answer"].str.casefold().rank(), score=drawn["score"].rank())
    groups = by_rank.groupby("group").mean()
    return any(_go_together(groups["is_labelled"], groups[name]) for name in ("answer", "score"))


def _drawn_answers(cell: CellResults) -> pd.DataFrame:
    """A row for each scored trial whose answer was on a sheet."""
    stored = cell.store.labels
    items = stored.drawn_items()
    graded = cell.trials.assign(group=cell.groups).dropna(subset="score")
    rows = []
    for task, trial, group, score in graded[["task", "trial", "group", "score"]].itertuples(index=False):
        answer = answer_to_label(trial) or ""
        item = item_id(task, answer)
        if item in items:
            rows.append((group, answer, score, item in stored.scores))
    frame = pd.DataFrame(rows, columns=["group", "answer", "score", "is_labelled"])
    return frame.astype({"answer": "str", "score": float, "is_labelled": float})


def _go_together(is_labelled: "pd.Series[float]", ranks: "pd.Series[float]") -> bool:
    """The rank-sum test, written as a correlation."""
    if is_labelled.nunique() < 2 or ranks.nunique() < 2:
        return False
    return bool(abs(is_labelled.corr(ranks)) * math.sqrt(len(ranks) - 1) > _CRITICAL_Z)


def corrected_score_columns(cell: CellResults) -> dict[str, Any]:
    if not cell.store.labels.scores:
        return _NO_CORRECTED_SCORE
    labels = labels_of(cell)
    is_labelled = cell.group_scores(labels.missing) == 0
    if not _has_a_random_sample(cell) or not isinstance(cell.method, FixedSize):
        return _NO_CORRECTED_SCORE | {"labelled_tasks": int(is_labelled.sum())}
    score = corrected_estimate(
        cell.group_scores(), cell.group_scores(labels.scores).where(is_labelled), cell.method
    )
    return {
        "labelled_tasks": int(score.tasks),
        "corrected_score": round(float(score.mean), 12),
        "corrected_ci_low": round(float(score.low), 12),
        "corrected_ci_high": round(float(score.high), 12),
    }


def is_corrected(cell: CellResults) -> bool:
    return not np.isnan(corrected_score_columns(cell)["corrected_score"])


def label_columns(cell: CellResults) -> "dict[str, pd.Series[float] | float]":
    """For `Gaps`. Labels that are no random sample count as none."""
    labels = labels_of(cell)
    return {"label": labels.scores, "unlabelled": labels.missing if _has_a_random_sample(cell) else 1.0}


def corrected_gap_columns(gaps: Gaps, pairs: Pairs, margin: float, method: Method) -> dict[str, Any]:
    """For one family of comparisons. Each gap is fitted itself, and is not that of two corrected scores."""
    if not gaps.has_labels or not isinstance(method, FixedSize):
        return NO_CORRECTED_GAP
    result = corrected_comparison(gaps.as_scored(pairs), gaps.as_labelled(pairs), margin, method)
    return {
        "labelled_tasks": result.tasks,
        "corrected_diff": result.diff.round(10),
        "corrected_ci_low": result.ci_low,
        "corrected_ci_high": result.ci_high,
        "corrected_verdict": np.where(np.isnan(result.diff), "", result.verdict),
    }


def _has_a_random_sample(cell: CellResults) -> bool:
    return not labels_of(cell).is_outdated and not is_labelled_selectively(cell)
