"""Several cells' scores side by side as arrays, from which the gaps of any number of pairs come at once."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from evalcore.stats.intervals import Floats

Pairs: TypeAlias = Sequence[tuple[str, str]]
"""Of cells' labels. A gap is the first's score minus the second's."""

TRIAL_COLUMNS = ["cell", "task_label", "repeat", "ran", "score", "lowest", "highest", "doubt"]


class Gaps:
    """`trials` has `TRIAL_COLUMNS`, and `label` and `unlabelled` if a person has labelled any.

    `groups` has the same value for the labels of tasks that count as one. Each result has a row for each
    pair and a column for each group, with NaN where the two share no score.
    """

    def __init__(self, trials: pd.DataFrame, groups: "pd.Series[int] | None" = None) -> None:
        self.trials = trials
        cell_numbers, cells = pd.factorize(trials["cell"])
        task_numbers, tasks = pd.factorize(trials["task_label"])
        self._numbers = {label: number for number, label in enumerate(cells)}
        self._places = (cell_numbers, trials["repeat"].to_numpy(), task_numbers)
        self._shape = (len(cells), int(trials["repeat"].max()) + 1, len(tasks))
        self._groups = None if groups is None or groups.is_unique else groups[tasks].to_numpy()
        self._scores = self._by_task("score")

    @property
    def has_doubt(self) -> bool:
        return bool((self.trials["lowest"] < self.trials["highest"]).any())

    @property
    def has_labels(self) -> bool:
        return "label" in self.trials

    def as_scored(self, pairs: Pairs) -> Floats:
        firsts, seconds = self._rows(pairs)
        return self._by_group(self._scores[firsts] - self._scores[seconds])

    def extremes(self, pairs: Pairs) -> tuple[Floats, Floats]:
        """The lowest and the highest that each gap could be, whatever the doubtful trials had scored."""
        lowest = self._by_trial("lowest")
        highest = self._by_trial("highest")
        ran = self._by_trial("ran") > 0
        firsts, seconds = self._rows(pairs)
        ends = np.empty((2, len(pairs), self._shape[-1]))
        for first in np.unique(firsts):  # a cell at a time, since all pairs' repeats could fill the memory
            others = seconds[firsts == first]
            # What neither cell ran, as when a run stops at its ceiling, only makes the sample smaller.
            counts = np.where(ran[first] | ran[others], 1, np.nan)
            for end, (ours, theirs) in zip(ends, [(lowest, highest), (highest, lowest)], strict=True):
                end[firsts == first] = known_mean(counts * ours[first]) - known_mean(counts * theirs[others])
        return self._by_group(ends[0]), self._by_group(ends[1])

    def as_labelled(self, pairs: Pairs) -> Floats:
        """Where both cells have a label for every trial of the group."""
        labels = self._by_task("label")
        unlabelled = self._by_task("unlabelled")
        firsts, seconds = self._rows(pairs)
        is_whole = self._by_group(unlabelled[firsts] + unlabelled[seconds]) == 0
        return np.where(is_whole, self._by_group(labels[firsts] - labels[seconds]), np.nan)

    def _rows(self, pairs: Pairs) -> "np.ndarray[tuple[int, int], np.dtype[np.int64]]":
        return np.array([(self._numbers[a], self._numbers[b]) for a, b in pairs], dtype=int).reshape(-1, 2).T

    def _by_trial(self, column: str) -> Floats:
        """By cell, repeat and task."""
        values = np.full(self._shape, np.nan)
        values[self._places] = self.trials[column].to_numpy(dtype=float)
        return values

    def _by_task(self, column: str) -> Floats:
        return known_mean(self._by_trial(column))

    def _by_group(self, by_task: Floats) -> Floats:
        """Rounded, so that sums of thirds which are equal count as equal."""
        by_task = by_task.round(12)
        if self._groups is None:
            return by_task
        return pd.DataFrame(by_task.T).groupby(self._groups).mean().round(12).to_numpy().T


def known_mean(values: Floats) -> Floats:
    """Of those that are known along the last axis but one, such as the repeats that have a score."""
    known = np.isfinite(values).sum(axis=-2)
    return np.asarray(np.nansum(values, axis=-2) / np.where(known > 0, known, np.nan))
