"""What happened in a trial, in the order a person reads it: queries, hits, answer, verdicts."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from evalcore.records import Call, Hit, Status, Task, Verdict
from evalcore.report.wording import CAUSES, FLAGS
from evalcore.store.manifest import CellEntry
from evalcore.store.reader import Slot, Store
from evalcore.text import plural


@dataclass(frozen=True)
class Step:
    """One call. `kind` is search, fetch, answer, tool, or model for what the model said on the way."""

    kind: str
    request: str = ""
    facts: str = ""  # such as "8 hits, 412 ms"
    hits: tuple[Hit, ...] = ()  # as the budget cut them
    text: str = ""
    error: str = ""


@dataclass(frozen=True)
class Ruling:
    judge: str
    outcome: str  # the score, with the cause of a loss and any flags
    reason: str


@dataclass(frozen=True)
class Transcript:
    repeat: int  # counted from 1
    problem: str = ""  # why the trial did not end well, if it did not
    error: str = ""
    steps: tuple[Step, ...] = ()
    answer: str = ""
    rulings: tuple[Ruling, ...] = ()


def read_transcript(store: Store, cell: CellEntry, task: Task, repeat: int) -> Transcript:
    """The transcript of one planned trial, whose `repeat` counts from 0."""
    key = cell.trial_key(task, repeat)
    if not (trial := store.trials.get(key)):
        return Transcript(repeat + 1, problem="Not run")
    slot = Slot(task, repeat, key, trial)
    verdicts = ((judge.label, store.verdict(slot, judge)) for judge in cell.judges)
    problems = {Status.VENDOR_ERROR: "Vendor error", Status.UNSCORED: "Unscored"}
    return Transcript(
        repeat + 1,
        problem=problems.get(trial.status, "Ran out of budget" if trial.out_of_budget else ""),
        error=trial.error,
        steps=tuple(_steps(store.read_calls(trial.calls), trial.answer)),
        answer=trial.answer,
        rulings=tuple(_ruling(judge, verdict) for judge, verdict in verdicts if verdict),
    )


def _steps(calls: list[Call], answer: str) -> Iterator[Step]:
    for call in calls:
        error = f"{call.fault}: {call.error}" if call.fault else ""
        if call.kind == "chat":
            said = str((call.message or {}).get("content") or "").strip()
            if error or said not in ("", answer.strip()):
                yield Step("model", text=said, error=error)
        elif call.kind == "tool":
            yield Step("tool", _request(call), text=call.shown, error=error)
        else:
            yield Step(call.kind, _request(call), _facts(call), tuple(call.seen), call.answer, error)


def _request(call: Call) -> str:
    """A query, a URL with the objective for it, or a tool's name with its arguments."""
    parts = (part for part in call.request.values() if part)
    return "\n".join(
        part if isinstance(part, str) else json.dumps(part, ensure_ascii=False) for part in parts
    )


def _facts(call: Call) -> str:
    facts = [f"{call.latency_ms:,.0f} ms"]
    if call.kind == "search" and not call.fault:
        found, kept = len(call.hits), len(call.hits[: call.kept_hits])
        facts.insert(0, f"{kept} of {found} hits kept" if kept < found else plural(found, "hit"))
    if call.retries:
        facts.append(f"{call.retries + 1} tries")
    return ", ".join(facts)


def _ruling(judge: str, verdict: Verdict) -> Ruling:
    if not verdict.grade:
        return Ruling(judge, "unscored", verdict.error)
    score = "nothing to grade against" if verdict.grade.score is None else f"{verdict.grade.score:.0%}"
    notes = ([CAUSES[verdict.cause]] if verdict.cause else []) + [FLAGS[flag] for flag in verdict.flags]
    return Ruling(judge, f"{score} ({'; '.join(notes).lower()})" if notes else score, verdict.grade.reason)
