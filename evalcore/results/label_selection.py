"""Whether a partly filled sheet is still a random sample.

One that was sorted by its answers and then filled from the top is not, and would correct a score wrongly.
"""

import math

import numpy as np
import pandas as pd

from evalcore.results.cells import CellResults, once_per_cell
from evalcore.results.labels import answer_to_label, item_id, question_id

_CRITICAL_Z = 3.3  # which chance passes once in a thousand


@once_per_cell
def is_labelled_selectively(cell: CellResults) -> bool:
    """Whether the answers that have labels differ from the blank ones, in their text or their grades."""
    drawn = _drawn_answers(cell)
    by_rank = drawn.assign(answer=drawn["answer"].str.casefold().rank(), score=drawn["score"].rank())
    groups = by_rank.groupby("group").mean()
    return any(_go_together(groups["is_labelled"], groups[name]) for name in ("answer", "score"))


def _drawn_answers(cell: CellResults) -> pd.DataFrame:
    """A row for each scored trial whose answer was on a sheet."""
    stored = cell.stored_labels
    questions = {question for sheet in stored.sheets for question in sheet.items}
    items = stored.drawn_items()
    tasks = {place: task for place, task in enumerate(cell.tasks) if question_id(task) in questions}
    rows = []
    scores = cell.grades.frame["score"].to_numpy()
    for slot in np.flatnonzero(~np.isnan(scores)).tolist():
        place = slot % len(cell.tasks)
        if place not in tasks:
            continue
        answer = answer_to_label(cell.trial_rows[slot]) or ""
        item = item_id(tasks[place], answer)
        if item in items:
            rows.append((cell.index.groups[place], answer, scores[slot], item in stored.scores))
    frame = pd.DataFrame(rows, columns=["group", "answer", "score", "is_labelled"])
    return frame.astype({"answer": "str", "score": float, "is_labelled": float})


def _go_together(is_labelled: "pd.Series[float]", ranks: "pd.Series[float]") -> bool:
    """The rank-sum test, written as a correlation."""
    if is_labelled.nunique() < 2 or ranks.nunique() < 2:
        return False
    return bool(abs(is_labelled.corr(ranks)) * math.sqrt(len(ranks) - 1) > _CRITICAL_Z)
