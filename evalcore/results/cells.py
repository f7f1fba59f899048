"""One cell's rows of the two frames, and its scores task by task."""

import math
from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from functools import cached_property, wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from evalcore.errors import Fault
from evalcore.inputs.task_groups import task_groups
from evalcore.records import Task
from evalcore.results.frames import USAGE_COLUMNS, Frames, further_scores, grades_of, is_among, task_label
from evalcore.results.race import Standing
from evalcore.results.rankings import is_enough_to_rank
from evalcore.stats.intervals import FIRST_LOOK, Floats, Method
from evalcore.store.cells import PlannedCell
from evalcore.store.reader import Store

T = TypeVar("T")
ByTask = TypeVar("ByTask", "pd.Series[float]", pd.DataFrame)

# Latency is in doubt when, in over 5% of searches, our own delay may be 20 ms and a fifth of the reading.
_MAX_SHARE_DELAYED = 0.05
_DELAY_MS = 20
_DELAY_SHARE_OF_READING = 0.2


class Unranked(StrEnum):
    """Why a cell is neither ranked nor tested against another."""

    INCOMPLETE = "incomplete"
    NO_HITS = "no hits"
    WITHDRAWN = "withdrawn"


class TaskIndex:
    """Tasks as the index of a frame. They may come from several cells, and so hold one twice."""

    def __init__(self, tasks: Sequence[Task]) -> None:
        self.labels: pd.Index[str] = pd.Index([task_label(task) for task in tasks], dtype="str")
        self.groups = np.array(task_groups(tasks), dtype=int)  # for each task, where its group starts
        self.group_count = int((self.groups == np.arange(len(tasks))).sum())

    def group_means(self, by_task: ByTask) -> ByTask:
        """A row for each group, under its first task's label. Tests and counts are made on these.

        Take the differences between two cells first, so that they stay paired within a group. The means are
        rounded, so that sums of thirds which are equal count as equal.
        """
        if self.group_count == len(self.labels):
            return by_task
        return self.by_group(by_task).groupby(level=0, sort=False).mean().round(12)

    def group_numbers(self) -> "pd.Series[int]":
        """By each task's label."""
        return pd.Series(self.groups, self.labels)[~self.labels.duplicated()]

    def by_group(self, by_task: ByTask) -> ByTask:
        """The same rows, each under the label of its group's first task."""
        if self.group_count == len(self.labels):
            return by_task
        group_of = pd.Series(self.labels[self.groups], index=self.labels)
        group_of = group_of[~self.labels.duplicated()]
        return by_task.set_axis(pd.Index(group_of.reindex(by_task.index)))


class CellResults(PlannedCell):
    """A cell with a `standing` in a race has only the tasks that count there."""

    def __init__(
        self, planned: PlannedCell, store: Store, frames: Frames, standing: Standing | None = None
    ) -> None:
        super().__init__(planned.entry, planned.tasks)
        self.store = store
        self.trials, self.calls = frames
        self.standing = standing
        self.method: Method = FIRST_LOOK  # the test that is valid for it; the sweep chooses
        self.as_planned = self  # with all of its tasks, whether or not a race counts them
        self.judges = {judge.label: judge for judge in self.entry.judges}
        self.judge = self.entry.judges[0]  # which gives `score`

    def in_race(self, standing: Standing) -> "CellResults":
        counted = self.only(standing.counted_ids())
        if not counted.tasks:  # one that was withdrawn may have none of the race's tasks
            counted = self
        trials = self.trials[is_among(self.trials["task_id"], {task.id for task in counted.tasks})]
        calls = self.calls[self.calls["slot"].isin(trials.index)]
        raced = CellResults(counted, self.store, Frames(trials, calls), standing)
        raced.as_planned = self
        return raced

    @cached_property
    def index(self) -> TaskIndex:
        return TaskIndex(self.tasks)

    @property
    def groups(self) -> "pd.Series[int]":
        """For each trial, a number that it shares with those whose tasks count as one."""
        return pd.Series(np.tile(self.index.groups, self.entry.repeats), self.trials.index)

    @cached_property
    def grades(self) -> dict[str, pd.DataFrame]:
        """What each judge made of the trials, by its label."""
        grades = {self.judge.label: self.trials}
        for judge in self.entry.judges[1:]:
            grades[judge.label] = grades_of(self.store, self.trials, [judge] * len(self.trials))
        return grades

    def is_complete(self, judge: str | None = None) -> bool:
        """Whether a judge, by default the first, has graded enough of its trials for it to be ranked."""
        scored = self.grades[judge or self.judge.label]["scored"]
        return is_enough_to_rank(int(scored.sum()), len(scored))

    @cached_property
    def unranked(self) -> Unranked | None:
        if self.standing and self.standing.status == "withdrawn":
            return Unranked.WITHDRAWN
        is_search = self.calls["kind"].array == "search"
        found_nothing = is_search.any() and not self.calls["found_hits"].to_numpy()[is_search].any()
        if found_nothing and (self.calls["fault"][is_search].fillna(Fault.EMPTY) == Fault.EMPTY).any():
            return Unranked.NO_HITS
        if not self.is_complete():  # as with a rejected API key, which is a better explanation than no hits
            return Unranked.INCOMPLETE
        return Unranked.NO_HITS if found_nothing else None

    @property
    def is_finished(self) -> bool:
        """Whether the sweep wants nothing more of it. A settled race can do without its unscored trials."""
        graded = [self.grades[judge.label]["scored"] for judge in self.entry.judges if judge.active]
        standing = self.standing
        if standing and standing.status == "withdrawn":
            return True
        if standing and not standing.replay.race.is_over:
            return False
        if standing and standing.entrant is not None and standing.replay.race.pick is not None:
            return all(scored[self.trials["scored"]].all() for scored in graded)
        return all(scored.all() for scored in graded)

    @cached_property
    def latencies_ms(self) -> "pd.Series[float]":
        return self.calls["latency_ms"][self.calls["is_timed"].to_numpy()]

    @cached_property
    def is_latency_trusted(self) -> bool:
        latency_ms = self.latencies_ms.to_numpy()
        own_delay_ms = np.minimum(self.calls["lag_ms"].to_numpy()[self.calls["is_timed"]], latency_ms)
        delayed = (own_delay_ms > _DELAY_MS) & (own_delay_ms > _DELAY_SHARE_OF_READING * latency_ms)
        return bool(delayed.sum() <= _MAX_SHARE_DELAYED * len(latency_ms))

    def calls_by(self, judges: Iterable[str]) -> "pd.Series[bool]":
        """For each of its calls, whether a present verdict of one of these judges made it."""
        verdicts = (verdict for judge in judges for verdict in self.grades[judge]["verdict"] if verdict)
        return is_among(self.calls["id"], {call_id for verdict in verdicts for call_id in verdict.calls})

    def usd_per_added_task(self) -> float:
        """What one more task would cost, with all its repeats and with the judges that a resume would run.

        Tasks that count as one are priced together.
        """
        scored = int(self.trials["scored"].sum())
        if not scored or self.trials["has_unseen_model"].any():
            return math.nan
        by_judges = self.calls_by(judge.label for judge in self.entry.judges if judge.active)
        counted = self.calls["scored"] & (self.calls["used"] | by_judges)
        usd_per_trial = self.calls["price_usd"][counted].sum(skipna=False) / scored
        return float(usd_per_trial * len(self.trials) / self.index.group_count)

    def judged(self, label: str) -> pd.DataFrame:
        """The frame that a judge's `columns` and `tables` are given: a row for each scored trial."""
        grades = self.grades[label]
        trials = self.trials[grades["scored"]]
        grades = grades[grades["scored"]]
        whole = {
            "budget": self.entry.names["budget"],
            "row": [task.row for task in trials["task"]],
            "output": [trial.output for trial in trials["trial"]],
            "expected": [task.expected for task in trials["task"]],
            "inputs": [task.inputs for task in trials["task"]],
            "metadata": [task.metadata for task in trials["task"]],
            "complete": self.is_complete(label),
        }
        parts = [
            trials[["cell", "vendor", "task_id", "repeat", "question", "gold", "answer"]],
            grades[["status", "score", "reason"]],
            trials[USAGE_COLUMNS],
            pd.DataFrame(whole, trials.index),
            further_scores(grades),
            pd.DataFrame([verdict.grade.details for verdict in grades["verdict"]], trials.index),
        ]
        frame = pd.concat(parts, axis=1)
        return frame.loc[:, ~frame.columns.duplicated()].reset_index(drop=True)

    @cached_property
    def scores_by_repeat(self) -> Floats:
        """The first judge's, with a row for each task."""
        return self.by_repeat().to_numpy()

    def by_repeat(self, scores: "pd.Series[float] | None" = None) -> pd.DataFrame:
        """Scores of the planned trials, the first judge's by default, with a row for each task."""
        if scores is None:
            scores = self.trials["score"]
        repeat_by_task = scores.to_numpy(dtype=float).reshape(self.entry.repeats, len(self.tasks))
        return pd.DataFrame(repeat_by_task.T, index=self.index.labels)

    def task_scores(self, scores: "pd.Series[float] | None" = None) -> "pd.Series[float]":
        """Each task's mean over its repeats. Two cells' series line up on the tasks that they share."""
        return self.by_repeat(scores).mean(axis=1)

    def group_scores(self, scores: "pd.Series[float] | None" = None) -> "pd.Series[float]":
        """The same with one value for the tasks that count as one. A cell's score is their mean."""
        return self.index.group_means(self.task_scores(scores))


def once_per_cell(compute: Callable[[CellResults], T]) -> Callable[[CellResults], T]:
    """Keep a function's result for as long as its cell lives, since many parts of a report ask for it."""
    results: WeakKeyDictionary[CellResults, T] = WeakKeyDictionary()

    @wraps(compute)
    def cached(cell: CellResults) -> T:
        if cell not in results:
            results[cell] = compute(cell)
        return results[cell]

    return cached


def candidates(cells: Sequence[CellResults]) -> list[CellResults]:
    """The cells that a user might choose. The no-search baseline is one only where no cell searches."""
    searching = [cell for cell in cells if not cell.is_baseline]
    return searching or list(cells)


def index_of(cells: Iterable[CellResults]) -> TaskIndex:
    """Of cells that are compared. Tasks that count as one in any of them do so in all."""
    by_file = {(cell.entry.tasks, len(cell.tasks)): cell for cell in cells}
    if len(by_file) == 1:
        return by_file.popitem()[1].index
    return TaskIndex([task for cell in by_file.values() for task in cell.tasks])


def group_gaps(a: CellResults, b: CellResults) -> "pd.Series[float]":
    """`a` minus `b`, for each group of tasks that both scored."""
    return index_of([a, b]).group_means(a.task_scores() - b.task_scores()).dropna()
