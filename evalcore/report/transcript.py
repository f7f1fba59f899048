"""What happened in a trial, in the order a person reads it: queries, hits, answer, verdicts."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches

from evalcore.contracts.matching import contains_phrase
from evalcore.errors import Refusal
from evalcore.records import Call, Hit, Status, Task, Trial, Verdict
from evalcore.results.labels import answer_to_label, item_id
from evalcore.store.manifest import CellEntry
from evalcore.store.reader import Store
from evalcore.text import excerpt, plural

_MOST_EXAMPLES = 8
_PASSAGE_CHARS = 400

CAUSE_HEADINGS = {
    "vendor_error": "Vendor error",
    "failed_call": "A vendor call failed",
    "rejected_query": "Query rejected",
    "never_retrieved": "Never retrieved",
    "cut_by_budget": "Cut by our budget",
    "misread": "Shown but misread",
    "out_of_budget": "Out of budget",
    "": "Cause unknown",
}
FLAG_HEADINGS = {
    "no_search": "Answered without search",
    "benchmark_in_hits": "Benchmark in the hits",
    "against_gold": "Gold looks stale",
    "disputed": "Your label disputes the judge",
}


@dataclass(frozen=True)
class Step:
    """One call. `kind` is search, fetch, answer, tool, or model for what the model said on the way."""

    kind: str
    request: str = ""
    facts: str = ""  # such as "8 hits, 412 ms"
    hits: tuple[Hit, ...] = ()  # as the budget cut them, and with a date only if the model saw it
    cut_away: tuple[Hit, ...] = ()  # the passages with the gold that the budget kept from the model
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
    calls = store.read_calls(trial.calls)
    by_judge = {judge.label: store.verdict(trial, task, judge) for judge in cell.judges}
    verdicts = [_verdict_text(label, verdict) for label, verdict in by_judge.items() if verdict]
    was_cut = any(verdict and verdict.cause == "cut_by_budget" for verdict in by_judge.values())
    if store.labels.scores and not cell.judges[0].pairing:
        label = store.labels.scores.get(item_id(task, answer_to_label(trial) or ""))
        verdicts += [] if label is None else [VerdictText("Your label", f"{label:.0%}", "")]
    return Transcript(
        repeat + 1,
        problem=_problem(trial) if len(calls) == len(trial.calls) else "Some of its text is damaged",
        error=trial.error,
        steps=tuple(_steps(calls, trial.answer, task.gold if was_cut else ())),
        answer=trial.answer,
        verdicts=tuple(verdicts),
    )


def _problem(trial: Trial) -> str:
    if trial.status == Status.VENDOR_ERROR:
        return "Vendor error"
    if trial.status == Status.UNSCORED:
        return "Unscored"
    return "Ran out of budget" if trial.out_of_budget else ""


def _steps(calls: list[Call], answer: str, lost_gold: tuple[str, ...]) -> Iterator[Step]:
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
            hits = tuple(_as_shown(hit, call) for hit in call.seen)
            cut_away = tuple(_cut_away(call, lost_gold))
            yield Step(call.kind, _request(call), _facts(call), hits, cut_away, call.answer, error)


def _as_shown(hit: Hit, call: Call) -> Hit:
    is_date_hidden = hit.published is not None and str(hit.published) not in call.shown
    return hit.model_copy(update={"published": None}) if is_date_hidden else hit


def _cut_away(call: Call, golds: tuple[str, ...]) -> Iterator[Hit]:
    for rank, hit in enumerate(call.hits, 1):
        if any(contains_phrase(f"{hit.title}\n{hit.text}", gold) for gold in golds):
            if rank > call.kept_hits:
                why = f"Hit {rank}, beyond the {call.kept_hits} that were kept"
            else:
                why = f"Hit {rank}, beyond its first {call.kept_chars or 0:,} characters"
            yield Hit(url=hit.url, title=f"{why}: {hit.title}", text=excerpt(hit.text, _PASSAGE_CHARS, golds))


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
    if call.used_fallback:
        facts.append("after a fallback")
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


def find_task(store: Store, wanted: str) -> list[tuple[CellEntry, Task]]:
    """The task with this id, or the only one whose question holds this text, in every cell that has it."""
    every_task = [(cell.entry, task) for cell in store.cells for task in cell.tasks]
    with_id = [(cell, task) for cell, task in every_task if task.id == wanted]
    if with_id:
        return with_id

    questions = _matching_questions({task.question for _, task in every_task}, wanted)
    found = [(cell, task) for cell, task in every_task if task.question in questions]
    distinct = list(dict.fromkeys((task.id, task.question) for _, task in found))
    if len(distinct) == 1:
        return found
    if distinct:
        raise Refusal(_several_match(wanted, distinct))
    ids = list(dict.fromkeys(task.id for _, task in every_task))
    nearest = ", ".join(get_close_matches(wanted, ids, n=5, cutoff=0))
    raise Refusal(f"No task has the id '{wanted}', or that text in its question. The nearest ids: {nearest}.")


def _matching_questions(questions: set[str], wanted: str) -> set[str]:
    """Those that are the wanted text or, if none is, those that hold it."""
    piece = _plain(wanted)
    if not piece:
        return set()
    holding = {question for question in questions if piece in _plain(question)}
    equal = {question for question in holding if piece == _plain(question)}
    return equal or holding


def _several_match(wanted: str, tasks: list[tuple[str, str]]) -> str:
    lines = [f"{len(tasks):,} questions hold '{wanted}'. Give one id, such as:"]
    for task_id, question in tasks[:_MOST_EXAMPLES]:
        one_line = " ".join(question.split())
        lines.append(f"  {task_id}  {excerpt(one_line, 70)}")
    return "\n".join(lines)


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())
