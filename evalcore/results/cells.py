"""One cell's records as frames. Everything else in a report is worked out from these."""

from collections.abc import Callable, Iterable
from functools import cached_property, wraps
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.records import AnyTask, Status
from evalcore.results.calls import calls_of_trials
from evalcore.results.columns import text_column
from evalcore.results.grades import Grades
from evalcore.results.own_model import has_unseen_model
from evalcore.results.own_prices import own_costs
from evalcore.results.standing import Standing
from evalcore.results.task_index import TaskIndex, shared_index
from evalcore.results.usage import MODEL_COLUMNS, usage_columns
from evalcore.stats.intervals import FIRST_LOOK, Method
from evalcore.store.labels import StoredLabels
from evalcore.store.manifest import CellEntry, JudgeEntry
from evalcore.store.reader import Slot, Store
from evalcore.store.upgrade import is_baseline

T = TypeVar("T")


class CellResults:
    """A cell's planned trials, repeat by repeat, with their calls and grades.

    A cell with a `standing` in a race has only the tasks that count there.
    """

    def __init__(self, entry: CellEntry, store: Store, standing: Standing | None = None) -> None:
        self.entry = entry
        self.label = entry.label
        self.is_baseline = is_baseline(entry)
        self.tasks = store.tasks_file(entry)  # a pass over a long one is slow, so make few
        self.standing = standing
        self.method: Method = FIRST_LOOK  # the test that is valid for it; `read_cells` chooses
        self._store = store
        if standing:
            # One that was withdrawn may have none of the race's tasks.
            self.tasks = self.tasks.only(standing.counted_ids()) or self.tasks
        tasks = list(self.tasks.bare())
        self.index = TaskIndex(tasks) if standing else shared_index(store, entry, tasks)

        # Each of these has an item for each planned trial.
        self.keys = entry.trial_keys(tasks)
        self.trial_rows = list(map(store.trial_rows.get, self.keys))

        self.judges = {judge.label: self._grades_by(judge, tasks) for judge in entry.judges}
        self.grades = self.judges[entry.judges[0].label]

    @property
    def as_planned(self) -> "CellResults":
        """With all of its tasks, whether or not a race counts them."""
        return self._without_race if self.standing else self

    @cached_property
    def _without_race(self) -> "CellResults":
        return CellResults(self.entry, self._store)

    def _grades_by(self, judge: JudgeEntry, tasks: list[AnyTask]) -> Grades:
        verdicts = []
        for task, trial in zip(tasks * self.entry.repeats, self.trial_rows, strict=True):
            if trial and trial.status != Status.UNSCORED:
                verdicts.append(self._store.verdict_row(trial, task, judge))
            else:
                verdicts.append(None)
        return Grades(judge, self.trial_rows, verdicts)

    def _task_columns(self, *fields: str) -> dict[str, list[Any]]:
        """These fields of each planned trial's task, from one pass over the tasks."""
        columns: dict[str, list[Any]] = {name: [] for name in fields}
        for task in self.tasks:
            for name, column in columns.items():
                column.append(getattr(task, name))
        return {name: column * self.entry.repeats for name, column in columns.items()}

    @cached_property
    def slots(self) -> list[Slot]:
        """The planned trials as public records. For a large sweep, `trial_rows` is far cheaper."""
        return list(self._store.slots(self.entry, self.tasks))

    @cached_property
    def calls(self) -> pd.DataFrame:
        """All that was paid for. `used` marks the calls of the trials as they stand."""
        frame = calls_of_trials(self._store, self.keys)
        return frame.assign(own_cost_usd=own_costs(self.entry, frame))

    @cached_property
    def call_ids(self) -> "pd.Series[str]":
        """For each of `calls`. They stand apart because they are slow to make, and a summary needs none."""
        ids = self._store.calls.ids
        return pd.Series(text_column(ids[position] for position in self.calls["position"].tolist()))

    @property
    def timed_kind(self) -> str:
        """The kind of call that its latency is taken from."""
        return "search" if (self.calls["kind"] == "search").any() else "answer"

    @cached_property
    def timed(self) -> pd.DataFrame:
        """The times that a vendor's latency is taken from: of searches that succeeded, or else answers."""
        worked = (self.calls["kind"] == self.timed_kind) & self.calls["fault"].isna()
        return self.calls.loc[worked, ["slot", "used", "latency_ms", "wait_ms", "lag_ms", "hits"]]

    @cached_property
    def attempts(self) -> pd.DataFrame:
        """What was asked and answered in each planned trial."""
        of_tasks = self._task_columns("id", "question", "gold")
        columns = {
            "cell": self.label,
            "vendor": self.entry.names["vendor"],
            "task_id": of_tasks["id"],
            "repeat": np.repeat(np.arange(self.entry.repeats), len(self.tasks)),
            "question": of_tasks["question"],
            "gold": [" | ".join(gold) for gold in of_tasks["gold"]],
            "answer": [trial.answer if trial else "" for trial in self.trial_rows],
        }
        return pd.DataFrame(columns).astype({name: "str" for name in columns if name != "repeat"})

    @cached_property
    def usage(self) -> pd.DataFrame:
        """What each trial used. It is unknown for one that never ran."""
        usage = usage_columns(self.calls, self.timed, len(self.keys))
        for name in MODEL_COLUMNS:
            usage[name] = usage[name].mask(self.has_unseen_model)
        ran = pd.Series([trial is not None for trial in self.trial_rows], dtype=bool)
        return pd.DataFrame(usage, copy=False).where(ran, axis=0)

    @cached_property
    def has_unseen_model(self) -> NDArray[np.bool_]:
        return has_unseen_model(self.entry, self.trial_rows, self.calls)

    @property
    def stored_labels(self) -> StoredLabels:
        """The whole folder's. `labels.py` finds those that apply to this cell."""
        return self._store.labels

    @property
    def is_raced(self) -> bool:
        return self.standing is not None

    def judged(self, label: str) -> pd.DataFrame:
        """The frame that a judge's `columns` and `tables` are given: a row for each scored trial."""
        grades = self.judges[label]
        of_tasks = self._task_columns("row", "expected", "inputs", "metadata")
        whole = {
            "budget": self.entry.names["budget"],
            "row": of_tasks["row"],
            "output": [trial.output if trial else {} for trial in self.trial_rows],
            "expected": of_tasks["expected"],
            "inputs": of_tasks["inputs"],
            "metadata": of_tasks["metadata"],
            "complete": grades.complete,
        }
        verdicts = grades.frame[["status", "score", "reason"]]
        parts = [self.attempts, verdicts, self.usage, pd.DataFrame(whole), grades.extras, grades.details]
        frame = pd.concat(parts, axis=1)
        return frame.loc[grades.scored, ~frame.columns.duplicated()].reset_index(drop=True)

    def by_repeat(self, scores: "pd.Series[float] | None" = None) -> pd.DataFrame:
        """Scores of the planned trials, the first judge's by default, with a row for each task."""
        if scores is None:
            scores = self.grades.frame["score"]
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


def index_of(cells: Iterable[CellResults]) -> TaskIndex:
    """Of cells that are compared. Tasks that count as one in any of them do so in all."""
    by_file = {(cell.entry.tasks, len(cell.tasks)): cell for cell in cells}
    if len(by_file) == 1:
        return by_file.popitem()[1].index
    return TaskIndex([task for cell in by_file.values() for task in cell.tasks.bare()])


def group_gaps(a: CellResults, b: CellResults) -> "pd.Series[float]":
    """`a` minus `b`, for each group of tasks that both scored."""
    return index_of([a, b]).group_means(a.task_scores() - b.task_scores()).dropna()
