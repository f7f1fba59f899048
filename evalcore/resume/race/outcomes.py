"""What a race reads from the folder. Every value that its rule is given comes from here."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from evalcore.calls.policy import is_vendor_failure
from evalcore.contracts.matching import final_answer
from evalcore.records import VENDOR_CALLS, Call, Status, Task, Trial
from evalcore.store.manifest import CellEntry
from evalcore.store.rankings import MAX_UNSCORED
from evalcore.store.reader import CallRow, Records
from evalcore.store.schema import TrialRow
from evalcore.store.writer import is_from_run


class Value(NamedTuple):
    """A score, and its range as in `results/trouble.py`. NaN is no score."""

    as_scored: float
    lowest: float
    highest: float


class Outcome(NamedTuple):
    """Of a trial that has ended."""

    value: Value
    is_scored: bool = False
    calls: Sequence[CallRow] = ()


@dataclass(frozen=True)
class Pending:
    """The trials that a run is to make or grade. What earlier runs left of them no longer counts."""

    keys: frozenset[str]
    run: int

    def outdates(self, key: str, record_id: str) -> bool:
        return key in self.keys and not is_from_run(record_id, self.run)


NOTHING_PENDING = Pending(frozenset(), run=0)
_UNSCORED = Outcome(Value(math.nan, 0, 1))


def outcome_of(key: str, cell: CellEntry, task: Task, records: Records, pending: Pending) -> Outcome | None:
    """None for a trial that is still to come."""
    trial = records.trial_rows.get(key)
    if trial is None:
        return None
    if trial.status == Status.UNSCORED:
        return None if pending.outdates(key, trial.id) else _UNSCORED
    verdict = records.verdict_row(trial, task, cell.judges[0])
    if verdict is None or pending.outdates(key, verdict.id):
        return None
    if verdict.grade is None:
        return _UNSCORED

    calls = [records.calls[call_id] for call_id in trial.calls]
    score = verdict.grade.score
    if score is None:  # the task has no gold
        value = Value(math.nan, math.nan, math.nan)
    else:
        value = Value(score, score - verdict.doubtful_points, 1 if is_troubled(trial, calls) else score)
    return Outcome(value, True, calls)


def mean_value(values: Iterable[Value]) -> Value:
    """Of a task's repeats, or of the tasks that count as one."""
    means = []
    for numbers in zip(*values, strict=True):
        known = [number for number in numbers if not math.isnan(number)]
        means.append(fmean(known) if known else math.nan)
    return Value(*means)


class Tally:
    """What an entrant's trials so far show, apart from their scores."""

    def __init__(self) -> None:
        self._trials = 0
        self._unscored = 0
        self._searches = 0
        self._hits = 0
        self._priced_trials = 0
        self._search_usd = 0.0
        self._model_usd = 0.0

    def add(self, outcome: Outcome) -> None:
        self._trials += 1
        if not outcome.is_scored:
            self._unscored += 1
            return
        searches = [call for call in outcome.calls if call.kind == "search"]
        self._searches += len(searches)
        self._hits += sum(call.found_hits for call in searches)
        if not _has_failed_call(outcome.calls):  # one that is not billed must not look like a saving
            self._priced_trials += 1
            self._search_usd += _cost_usd(call for call in outcome.calls if call.kind in VENDOR_CALLS)
            self._model_usd += _cost_usd(call for call in outcome.calls if call.kind not in VENDOR_CALLS)

    @property
    def is_unranked(self) -> bool:
        never_had_a_hit = self._searches > 0 and self._hits == 0
        return never_had_a_hit or self._unscored > MAX_UNSCORED * self._trials

    def usd_per_trial(self, *, search_alone: bool) -> float:
        if not self._priced_trials:
            return math.nan
        usd = self._search_usd if search_alone else self._search_usd + self._model_usd
        return round(usd / self._priced_trials, 12)


def is_troubled(trial: Trial | TrialRow, calls: Sequence[Call | CallRow]) -> bool:
    if trial.status == Status.VENDOR_ERROR or _has_failed_call(calls):
        return True
    if any(call.kind == "search" and call.fault is None and not call.found_hits for call in calls):
        return True
    asked_for_an_answer = any(call.kind in ("chat", "answer") for call in calls)
    return asked_for_an_answer and not trial.output and not final_answer(trial.answer).strip()


def _has_failed_call(calls: Sequence[Call | CallRow]) -> bool:
    return any(is_vendor_failure(call.kind, call.fault) for call in calls)


def _cost_usd(calls: Iterable[CallRow]) -> float:
    """A reused search counts at what it cost when it was bought."""
    costs = [call.original_cost_usd if call.reused_from else call.cost_usd for call in calls]
    return sum(math.nan if usd is None else usd for usd in costs)
