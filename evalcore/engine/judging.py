"""One judge's work on one trial: its grade, why the trial was lost, and what makes the score suspect."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from evalcore import identity
from evalcore.calls import policy
from evalcore.calls.caller import Caller
from evalcore.calls.model import ModelService
from evalcore.calls.models.client import ChatRequest
from evalcore.calls.service import WhileWaiting
from evalcore.contracts.judge import Case, Judge, ModelJudge, Pair, PairJudge, Preference, Side
from evalcore.contracts.matching import final_answer
from evalcore.engine.plugins import CallsInFlight, run_plugin
from evalcore.engine.recorder import CallLog, request_digest
from evalcore.engine.searches import Turns
from evalcore.errors import CallError, Fault
from evalcore.plan.cells import Cell
from evalcore.plan.keys import flat_options
from evalcore.records import VENDOR_CALLS, Call, Cause, Flag, Grade, Hit, Message, Status, Task, Trial
from evalcore.secrets import Secrets
from evalcore.store.reader import Store

T = TypeVar("T")

_TRIES_AT_A_READABLE_REPLY = 3

_WORDS_ON_ANY_PAGE = {"yes", "no", "true", "false"}


class Judgements:
    """What judges' models have replied. The same request is bought once, so it always gets the same grade."""

    def __init__(self, store: Store) -> None:
        calls = store.calls()
        good = calls[calls["verdict"].notna() & calls["search_key"].notna() & calls["fault"].isna()]
        self.turns = Turns()
        self._store = store
        self._stored = dict(zip(good["search_key"].tolist(), good["id"].tolist(), strict=True))
        self._new: dict[str, tuple[str, str]] = {}

    def find(self, key: str) -> tuple[str, str] | None:
        """The id of the call, and its reply's text."""
        if key not in self._new and key in self._stored:
            for call in self._store.read_calls([self._stored[key]]):
                self.add(key, call)
        return self._new.get(key)

    def add(self, key: str, call: Call) -> None:
        self._new[key] = call.id, _text_of(call.message)


class JudgeRun:
    def __init__(
        self,
        judge: Judge,
        caller: Caller,
        log: CallLog,
        while_waiting: WhileWaiting,
        judgements: Judgements,
    ) -> None:
        self._judgements = judgements
        self._times_asked = Counter[str]()
        self._judge = judge
        self._caller = caller
        self._log = log
        self._while_waiting = while_waiting
        self._calls_in_flight = CallsInFlight()

    async def grade(self, task: Task, trial: Trial, calls: Sequence[Call]) -> Grade:
        if trial.status == Status.VENDOR_ERROR:
            return Grade(score=0, reason="The vendor failed.")
        case = Case(task, final_answer(trial.answer), trial.output, calls, self._ask)
        return await run_plugin(lambda: self._judge.grade(case), self._calls_in_flight)

    async def prefer(self, task: Task, first: Side, second: Side, *, of_hits: bool) -> Preference:
        judge = self._judge
        assert isinstance(judge, PairJudge)
        pair = Pair(task, first, second, of_hits, self._ask)
        return await run_plugin(lambda: judge.prefer(pair), self._calls_in_flight)

    async def _ask(self, prompt: str, parse: Callable[[str], T]) -> T:
        if not isinstance(self._judge, ModelJudge):
            raise TypeError("a judge that asks a model must be a ModelJudge")
        messages = [{"role": "user", "content": prompt}]
        digest = request_digest(messages, ())
        self._times_asked[digest] += 1  # a judge that takes a vote wants a reply each time
        model = self._judge.model
        asked = (Secrets().hide(flat_options(model)), Secrets().hide(model.url()), digest)
        key = identity.digest(asked, self._times_asked[digest])
        tries_left = _TRIES_AT_A_READABLE_REPLY
        while True:
            call = self._log.replay_chat(digest, messages)
            if call is None:
                call = await self._calls_in_flight.run(
                    self._reply(self._caller.model(model), key, messages, parse)
                )
            if call.fault is None:
                return parse(_text_of(call.message))
            tries_left -= 1
            if not tries_left:
                raise CallError(call.fault, call.error)

    async def _reply(
        self, model: ModelService, key: str, messages: list[Message], parse: Callable[[str], object]
    ) -> Call:
        """A reply that cannot be read is recorded as failed, so that it is never replayed or shared."""
        digest = request_digest(messages, ())
        async with self._judgements.turns.to_buy(key, self._while_waiting):
            found = self._judgements.find(key)
            if found and not _reading_error(found[1], parse):
                return self._log.record_shared_chat(*found, digest, messages)
            outcome = await model.chat(ChatRequest(messages), self._while_waiting)
            failure = outcome.stopped or outcome.error
            try:
                if outcome.value:
                    outcome.error = _reading_error(_text_of(outcome.value.message), parse)
            finally:  # the reply is paid for, whatever the judge's parser raises
                call = self._log.record_chat(digest, outcome, messages, search_key=key)
            if failure:
                raise failure
            if call.fault is None:
                self._judgements.add(key, call)
            return call


def _text_of(message: Message | None) -> str:
    return (message or {}).get("content") or ""


def _reading_error(text: str, parse: Callable[[str], object]) -> CallError | None:
    try:
        parse(text)
    except ValueError:
        return CallError(Fault.UNREADABLE, f"cannot read the reply {text[:80]!r}")
    return None


@dataclass(frozen=True)
class Diagnosis:
    cell: Cell
    judge: Judge
    task: Task
    trial: Trial
    calls: Sequence[Call]

    def fields(self, grade: Grade) -> dict[str, Any]:
        """Of the verdict."""
        is_right_from_hits = grade.score == 1 and any(call.hits for call in self.calls)
        of_judges = self.cell.entry.conditions.get("judge")
        return {
            "conditions": (of_judges,) if of_judges and isinstance(self.judge, ModelJudge) else (),
            "cause": self._cause(grade),
            "flags": self._flags(),
            "lacked_evidence": is_right_from_hits and self._evidence(_shown_text) is False,
        }

    def _cause(self, grade: Grade) -> Cause | None:
        """Why the trial fell short of full marks, if it did and the reason can be told."""
        if grade.score is None or grade.score == 1:
            return None
        if self.trial.status == Status.VENDOR_ERROR:
            return "vendor_error"
        if not self.cell.backend.abilities():
            return None

        was_shown = self._evidence(_shown_text)
        failure = self._failure()
        if failure and not was_shown:
            return failure
        if self._was_cut_short():
            return "out_of_budget"
        if was_shown is None:
            return "out_of_budget" if self.trial.out_of_budget else None
        if was_shown:
            return "misread" if self.judge.needs_answer else None
        is_cut_away = any(map(_holds_more, self.calls)) and self._evidence(_uncut_text)
        return "cut_by_budget" if is_cut_away else "never_retrieved"

    def _evidence(self, text_of: Callable[[Call], str]) -> bool | None:
        if any(gold.lower().strip(" .!") in _WORDS_ON_ANY_PAGE for gold in self.task.gold):
            return None
        return self.judge.evidence(self.task, "\n".join(map(text_of, self.calls)))

    def _flags(self) -> tuple[Flag, ...]:
        found: list[Flag] = []
        has_searched = any(call.kind in VENDOR_CALLS for call in self.calls)
        if self.trial.answer and not has_searched and self.cell.backend.abilities():
            found.append("no_search")
        kept_hits = [hit for call in self.calls for hit in call.hits[: call.kept_hits]]
        # A vendor has read the sources of its answer before any can be dropped.
        read_a_copy = any(call.marked_hits for call in self.calls if call.kind == "answer")
        if read_a_copy or self.cell.questions.are_quoted_in(kept_hits, self.task):
            found.append("benchmark_in_hits")
        return tuple(found)

    def _failure(self) -> Cause | None:
        faults = {call.fault for call in self.calls if policy.is_vendor_failure(call.kind, call.fault)}
        if not faults:
            return None
        return "rejected_query" if faults == {Fault.REJECTED} else "failed_call"

    def _was_cut_short(self) -> bool:
        """Whether the budget left no answer, or forced one after the last turn with tools."""
        if not self.trial.out_of_budget:
            return False
        turns = sum(1 for call in self.calls if call.kind == "chat")
        allowed_turns = self.task.budget.get("turns", self.cell.budget.turns)
        return not final_answer(self.trial.answer) or turns > allowed_turns


def _shown_text(call: Call) -> str:
    if call.fault:
        return ""
    if call.kind == "answer":  # a vendor's own reasoning is no evidence
        _, _, answer = call.shown.partition("\n")
        return final_answer(answer)
    return call.shown


def _holds_more(call: Call) -> bool:
    """Than the model was shown, which of an answer is neither its sources nor all of its text."""
    return call.kind == "answer" or call.seen != list(call.hits)


def _uncut_text(call: Call) -> str:
    return "".join(map(_hit_text, call.hits)) + final_answer(call.answer)


def _hit_text(hit: Hit) -> str:
    return f"{hit.url}\n{hit.title}\n{hit.text}\n"
