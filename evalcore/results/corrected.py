"""The columns that labels add to the summary and to the comparisons.

A correction needs a number of tasks that was fixed beforehand, so a race has none.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from evalcore.results.cells import CellResults, index_of
from evalcore.results.label_selection import is_labelled_selectively
from evalcore.results.labels import labels_of
from evalcore.stats.correction import corrected_comparison, corrected_estimate
from evalcore.stats.intervals import FixedSize, Method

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


def corrected_score_columns(cell: CellResults) -> dict[str, Any]:
    if not cell.stored_labels.scores:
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


def corrected_gap_columns(
    pairs: Sequence[tuple[CellResults, CellResults]], margin: float, method: Method
) -> dict[str, Any]:
    """For one family of comparisons. Each gap is fitted itself, and is not that of two corrected scores."""
    if not pairs[0][0].stored_labels.scores or not isinstance(method, FixedSize):
        return NO_CORRECTED_GAP
    gaps = [_gaps_by_group(a, b) for a, b in pairs]
    judged = pd.concat([gap["judged"] for gap in gaps], axis=1)
    labelled = pd.concat([gap["labelled"] for gap in gaps], axis=1)
    result = corrected_comparison(judged.T, labelled.T, margin, method)
    return {
        "labelled_tasks": result.tasks,
        "corrected_diff": result.diff.round(10),
        "corrected_ci_low": result.ci_low,
        "corrected_ci_high": result.ci_high,
        "corrected_verdict": np.where(np.isnan(result.diff), "", result.verdict),
    }


def _gaps_by_group(a: CellResults, b: CellResults) -> pd.DataFrame:
    """By the judge, and by the labels where both cells have them for the whole group."""
    a_labels = labels_of(a)
    b_labels = labels_of(b)
    by_task = {
        "judged": a.task_scores() - b.task_scores(),
        "labelled": a.task_scores(a_labels.scores) - b.task_scores(b_labels.scores),
        "missing": a.task_scores(a_labels.missing) + b.task_scores(b_labels.missing),
    }
    gaps = index_of([a, b]).group_means(pd.DataFrame(by_task)).round(12)
    if not (_has_a_random_sample(a) and _has_a_random_sample(b)):
        return gaps.assign(labelled=np.nan)
    return gaps.assign(labelled=gaps["labelled"].where(gaps["missing"] == 0))


def _has_a_random_sample(cell: CellResults) -> bool:
    return not labels_of(cell).is_outdated and not is_labelled_selectively(cell)
