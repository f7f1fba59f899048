"""One cell's records as frames. Everything else in a report is worked out from these."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from evalcore.records import Status, Verdict
from evalcore.store.manifest import CellEntry, JudgeEntry
from evalcore.store.reader import CallRow, Slot, Store
from evalcore.text import CHARS_PER_TOKEN

MAX_UNSCORED = 0.1
_CALL_TYPES: dict[str, Any] = {
    "id": "str",
    "trial": "str",
    "verdict": "str",
    "kind": "str",
    "started_at": float,
    "latency_ms": float,
    "lag_ms": float,
    "retries": int,
    "cost_usd": float,
    "input_tokens": float,
    "output_tokens": float,
    "fault": "str",
    "hits": int,
    "shown_chars": int,
    "finish_reason": "str",
    "wait_ms": float,
    "possibly_billed_tries": int,
    "possibly_billed_usd": float,
}


def calls_frame(rows: Sequence[CallRow]) -> pd.DataFrame:
    """A row for each call. `account` is the cost column that it belongs to: search, model or judge."""
    calls = pd.DataFrame({name: _column(rows, name, dtype) for name, dtype in _CALL_TYPES.items()})
    cases = [calls["verdict"].notna(), calls["kind"].isin(["search", "fetch", "answer"])]
    accounts = pd.array(["judge", "search", "model"], dtype="str")
    return calls.assign(account=accounts.take(np.select(cases, [0, 1], 2)))


def _column(rows: Sequence[CallRow], name: str, dtype: Any) -> Any:
    """Made with its type given, since pandas takes seconds to infer the types of a large sweep's calls."""
    values = list(map(attrgetter(name), rows))
    return pd.array(values, dtype="str") if dtype == "str" else np.array(values, dtype=dtype)


class Grades:
    """What one judge made of a cell's planned trials. Every frame has a row for each of them."""

    def __init__(self, judge: JudgeEntry, slots: list[Slot], store: Store) -> None:
        self.judge = judge
        self._verdicts = [store.verdict(slot, judge) if slot.finished else None for slot in slots]
        self._grades = [verdict.grade if verdict else None for verdict in self._verdicts]
        pairs = list(zip(slots, self._verdicts, strict=True))
        self.frame = pd.DataFrame(
            {
                "status": [_status(slot, verdict) for slot, verdict in pairs],
                "score": np.array([grade.score if grade else None for grade in self._grades], dtype=float),
                "reason": [grade.reason if grade else "" for grade in self._grades],
                "cause": [(verdict.cause or "") if verdict else "" for verdict in self._verdicts],
                "flags": [" ".join(verdict.flags) if verdict else "" for verdict in self._verdicts],
                "error": [_error(slot, verdict) for slot, verdict in pairs],
            }
        ).astype(dict.fromkeys(["status", "reason", "cause", "flags", "error"], "str"))
        self.scored = self.frame["status"] != Status.UNSCORED
        self.complete = bool((~self.scored).sum() <= MAX_UNSCORED * len(slots))

    @cached_property
    def extras(self) -> pd.DataFrame:
        """The judge's further scores. A vendor's error is a miss in each of them."""
        extras = pd.DataFrame([grade.scores if grade else {} for grade in self._grades], dtype=float)
        missed = (self.frame["status"] == Status.VENDOR_ERROR) & self.frame["score"].notna()
        return extras.mask(missed, 0.0, axis=0) if len(extras.columns) else extras

    @property
    def call_ids(self) -> set[str]:
        return {call for verdict in self._verdicts if verdict for call in verdict.calls}

    @cached_property
    def details(self) -> pd.DataFrame:
        return pd.DataFrame([grade.details if grade else {} for grade in self._grades])


def _status(slot: Slot, verdict: Verdict | None) -> str:
    return (slot.trial.status if slot.trial and verdict and verdict.grade else Status.UNSCORED).value


def _error(slot: Slot, verdict: Verdict | None) -> str:
    return (slot.trial.error if slot.trial else "") or (verdict.error if verdict else "")


class CellResults:
    """A cell's planned trials, repeat by repeat, with their calls and grades."""

    def __init__(self, entry: CellEntry, store: Store, calls: Mapping[str, list[CallRow]]) -> None:
        self.entry = entry
        self.label = entry.label
        self.is_baseline = entry.config["vendor"].get("backend") == "none"
        self.tasks = store.tasks(entry)
        self.slots = list(store.slots(entry, self.tasks))
        self.judges = {judge.label: Grades(judge, self.slots, store) for judge in entry.judges}
        self.grades = self.judges[entry.judges[0].label]
        self._calls = [calls.get(slot.key, []) for slot in self.slots]

    @cached_property
    def calls(self) -> pd.DataFrame:
        """All that was paid for. `used` marks the calls of the trials as they stand."""
        rows = [row for made in self._calls for row in made]
        used = {call for slot in self.slots if slot.trial for call in slot.trial.calls}
        return calls_frame(rows).assign(
            slot=np.repeat(np.arange(len(self.slots)), [len(made) for made in self._calls]),
            used=np.array([row.id in used for row in rows], dtype=bool),
        )

    @cached_property
    def timed(self) -> pd.DataFrame:
        """The calls that a vendor's latency is taken from: searches that succeeded, or else answers."""
        kind = "search" if (self.calls["kind"] == "search").any() else "answer"
        return self.calls[(self.calls["kind"] == kind) & self.calls["fault"].isna()]

    @cached_property
    def attempts(self) -> pd.DataFrame:
        """What was asked and answered in each planned trial."""
        columns = {
            "cell": self.label,
            "vendor": self.entry.names["vendor"],
            "task_id": [slot.task.id for slot in self.slots],
            "repeat": [slot.repeat for slot in self.slots],
            "question": [slot.task.question for slot in self.slots],
            "gold": [" | ".join(slot.task.gold) for slot in self.slots],
            "answer": [slot.trial.answer if slot.trial else "" for slot in self.slots],
        }
        return pd.DataFrame(columns).astype({name: "str" for name in columns if name != "repeat"})

    @cached_property
    def usage(self) -> pd.DataFrame:
        """What each trial used. It is unknown for one that never ran."""
        calls = self.calls[self.calls["used"]]
        kind, worked = calls["kind"], calls["fault"].isna()
        chats, timed = (kind == "chat") & worked, calls.index.isin(self.timed.index)

        def total(where: ArrayLike, values: Any = 1.0) -> "pd.Series[float]":
            sums = np.bincount(calls["slot"], np.where(where, values, 0.0), len(self.slots))
            return pd.Series(sums, dtype=float)  # one unknown part makes a sum unknown

        tokens = {name: total(chats, calls[name]) for name in ("input_tokens", "output_tokens")}
        usage = {
            "searches": total(kind == "search"),
            "fetches": total(kind == "fetch"),
            "hits": total(timed, calls["hits"]),
            "search_ms": total(timed, calls["latency_ms"]) / total(timed),
            "search_ms_total": total(timed, calls["latency_ms"]),
            "tokens": tokens["input_tokens"] + tokens["output_tokens"],
            **tokens,
            "model_calls": total(kind == "chat"),
            "retrieved_tokens": total(worked & (calls["account"] == "search"), calls["shown_chars"])
            / CHARS_PER_TOKEN,
            "search_cost_usd": total(calls["account"] == "search", calls["cost_usd"]).round(12),
            "model_cost_usd": total(calls["account"] == "model", calls["cost_usd"]).round(12),
            "seconds": total(True, calls["latency_ms"]) / 1000,
        }
        ran = pd.Series([slot.trial is not None for slot in self.slots], dtype=bool)
        return pd.DataFrame(usage).where(ran, axis=0)

    def judged(self, label: str) -> pd.DataFrame:
        """The frame that a judge's `columns` and `tables` are given: a row for each scored trial."""
        grades = self.judges[label]
        whole = {
            "budget": self.entry.names["budget"],
            "row": [slot.task.row for slot in self.slots],
            "output": [slot.trial.output if slot.trial else {} for slot in self.slots],
            "expected": [slot.task.expected for slot in self.slots],
            "inputs": [slot.task.inputs for slot in self.slots],
            "metadata": [slot.task.metadata for slot in self.slots],
            "complete": grades.complete,
        }
        verdicts = grades.frame[["status", "score", "reason"]]
        parts = [self.attempts, verdicts, self.usage, pd.DataFrame(whole), grades.extras, grades.details]
        frame = pd.concat(parts, axis=1)
        return frame.loc[grades.scored, ~frame.columns.duplicated()].reset_index(drop=True)

    def by_repeat(self, scores: "pd.Series[float] | None" = None) -> pd.DataFrame:
        """Scores of the planned trials, the first judge's by default, with a row for each task."""
        values = (self.grades.frame["score"] if scores is None else scores).to_numpy(dtype=float)
        return pd.DataFrame(values.reshape(self.entry.repeats, len(self.tasks)).T, index=self._task_keys)

    def task_scores(self, scores: "pd.Series[float] | None" = None) -> "pd.Series[float]":
        """Each task's mean over its repeats. Two cells' series line up on the tasks that they share."""
        return self.by_repeat(scores).mean(axis=1)

    @cached_property
    def _task_keys(self) -> "pd.Index[str]":
        return pd.Index([f"{task.id}\n{task.question}" for task in self.tasks], dtype="str")
