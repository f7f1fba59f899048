"""What one judge made of a cell's planned trials."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from evalcore.records import Status
from evalcore.results.columns import text_column
from evalcore.store.manifest import JudgeEntry
from evalcore.store.rankings import MAX_UNSCORED
from evalcore.store.schema import TrialRow, VerdictRow


class Grades:
    """Every frame has a row for each planned trial."""

    def __init__(
        self, judge: JudgeEntry, trials: Sequence[TrialRow | None], verdicts: Sequence[VerdictRow | None]
    ) -> None:
        self.judge = judge
        self._verdicts = verdicts
        self._grades = [verdict.grade if verdict else None for verdict in verdicts]
        columns = {
            "status": text_column(map(_status, trials, verdicts)),
            "score": np.array([grade.score if grade else None for grade in self._grades], dtype=float),
            "reason": text_column(grade.reason if grade else "" for grade in self._grades),
            "cause": text_column(verdict.cause if verdict and verdict.cause else "" for verdict in verdicts),
            "flags": text_column(" ".join(verdict.flags) if verdict else "" for verdict in verdicts),
            "error": text_column(map(_error, trials, verdicts)),
        }
        self.frame = pd.DataFrame(columns, copy=False)
        self.scored = self.frame["status"] != Status.UNSCORED
        self.complete = bool((~self.scored).sum() <= MAX_UNSCORED * len(trials))

    @cached_property
    def extras(self) -> pd.DataFrame:
        """The judge's further scores. A vendor's error is a miss in each of them."""
        scores = [grade.scores if grade else {} for grade in self._grades]
        if not any(scores):
            return pd.DataFrame(index=self.frame.index)
        extras = pd.DataFrame(scores, dtype=float)
        missed = (self.frame["status"] == Status.VENDOR_ERROR) & self.frame["score"].notna()
        return extras.mask(missed, 0.0, axis=0)

    @property
    def doubtful_points(self) -> "pd.Series[float]":
        """The part of each win rate that was taken from opponents who met trouble."""
        return pd.Series(
            [verdict.doubtful_points if verdict else 0 for verdict in self._verdicts], dtype=float
        )

    def opponents(self, slot: int) -> list[str]:
        """The keys of the trials that a planned trial's win rate rests on."""
        verdict = self._verdicts[slot]
        return list(verdict.opponents or ()) if verdict else []

    @property
    def call_ids(self) -> set[str]:
        return {call for verdict in self._verdicts if verdict for call in verdict.calls}

    @cached_property
    def details(self) -> pd.DataFrame:
        return pd.DataFrame([grade.details if grade else {} for grade in self._grades])


def _status(trial: TrialRow | None, verdict: VerdictRow | None) -> Status:
    if trial and verdict and verdict.grade:
        return trial.status
    return Status.UNSCORED


def _error(trial: TrialRow | None, verdict: VerdictRow | None) -> str:
    if trial and trial.error:
        return trial.error
    return verdict.error if verdict else ""
