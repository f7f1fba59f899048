"""What happened in a trial, in the order a person reads it: queries, hits, answer, verdicts."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from evalcore.records import Call, Hit, Status, Task, Trial, Verdict
from evalcore.report.headings import CAUSE_HEADINGS, FLAG_HEADINGS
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
class VerdictText:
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
    verdicts: tuple[VerdictText, ...] = ()


def read_transcript(store: Store, cell: CellEntry, task: Task, repeat: int) -> Transcript:
    """The transcript of one planned trial, whose `repeat` counts from 0."""
    key = cell.trial_key(task, repeat)
    trial = store.trials.get(key)
    if trial is None:
        return Transcript(repeat + 1, problem="Not run")
    slot = Slot(task, repeat, key, trial)
    verdicts = []
    for judge in cell.judges:
        verdict = store.verdict(slot, judge)
        if verdict:
            verdicts.append(_verdict_text(judge.label, verdict))
    return Transcript(
        repeat + 1,
        problem=_problem(trial),
        error=trial.error,
        steps=tuple(_steps(store.read_calls(trial.calls), trial.answer)),
        answer=trial.answer,
        verdicts=tuple(verdicts),
    )


def _problem(trial: Trial) -> str:
    if trial.status == Status.VENDOR_ERROR:
        return "Vendor error"
    if trial.status == Status.UNSCORED:
        return "Unscored"
    return "Ran out of budget" if trial.out_of_budget else ""


def _steps(calls: list[Call], answer: str) -> Iterator[Step]:
    for call in calls:
        error = f"{call.fault}: {call.error}" if call.fault else ""
        if call.kind == "chat":
            message = call.message or {}
            said = str(message.get("content") or "").strip()
            is_news = said not in ("", answer.strip())  # the answer is shown after the steps
            if error or is_news:
                yield Step("model", text=said, error=error)
        elif call.kind == "tool":
            yield Step("tool", _request(call), text=call.shown, error=error)
        else:
            yield Step(call.kind, _request(call), _facts(call), tuple(call.seen), call.answer, error)


def _request(call: Call) -> str:
    """A query, a URL with the objective for it, or a tool's name with its arguments."""
    lines = []
    for name, part in call.request.items():
        if name == "count":
            lines.append(f"up to {plural(part, 'hit')}")
        elif part:
            lines.append(part if isinstance(part, str) else json.dumps(part, ensure_ascii=False))
    return "\n".join(lines)


def _facts(call: Call) -> str:
    facts = []
    if call.kind == "search" and not call.fault:
        found = len(call.hits)
        facts.append(
            f"{call.kept_hits} of {found} hits kept" if call.kept_hits < found else plural(found, "hit")
        )
    if call.dropped:
        facts.append(f"{len(call.dropped)} dropped as excluded")
    facts.append(f"{call.latency_ms:,.0f} ms")
    if call.retries:
        facts.append(f"{call.retries + 1} tries")
    return ", ".join(facts)


def _verdict_text(judge: str, verdict: Verdict) -> VerdictText:
    if not verdict.grade:
        return VerdictText(judge, "unscored", verdict.error)
    score = verdict.grade.score
    outcome = "nothing to grade against" if score is None else f"{score:.0%}"
    notes = [FLAG_HEADINGS[flag] for flag in verdict.flags]
    if verdict.cause:
        notes.insert(0, CAUSE_HEADINGS[verdict.cause])
    if notes:
        outcome += f" ({'; '.join(notes).lower()})"
    return VerdictText(judge, outcome, verdict.grade.reason)
