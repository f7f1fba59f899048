"""The frame behind trials.csv: a row for each planned trial."""

from collections.abc import Sequence

import pandas as pd

from evalcore.results.cells import CellResults
from evalcore.results.further_scores import column_name, further_scores

_FIRST_COLUMNS = ["cell", "vendor", "task_id", "repeat", "status", "score", "question", "gold", "answer"]
_COUNTS = ["searches", "fetches", "hits", "tokens", "input_tokens", "output_tokens", "model_calls"]


def trials_frame(cells: Sequence[CellResults]) -> pd.DataFrame:
    trials = pd.concat([_trials_of(cell) for cell in cells], ignore_index=True)
    other_columns = [name for name in trials.columns if name not in _FIRST_COLUMNS]
    return trials[_FIRST_COLUMNS + other_columns].astype(dict.fromkeys(_COUNTS, "Int64"))


def _trials_of(cell: CellResults) -> pd.DataFrame:
    trials = pd.concat([cell.attempts, cell.grades.frame, cell.usage], axis=1)
    for grades in cell.judges.values():
        for name, scores in further_scores(cell, grades).items():
            trials[column_name(cell, grades, name, trials.columns)] = scores
    return trials
