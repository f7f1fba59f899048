"""One judge's work on one trial, or on one order of a pair."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from evalcore.calls.model import ModelService
from evalcore.calls.models.client import ChatRequest
from evalcore.calls.service import WhileWaiting
from evalcore.contracts.judge import Case, Judge
from evalcore.contracts.matching import final_answer
from evalcore.contracts.pair_judge import Pair, PairJudge, Preference, Side
from evalcore.engine.trial.call_log import CallLog, request_digest
from evalcore.engine.trial.plugin_task import CallsInFlight, run_plugin
from evalcore.errors import CallError, Fault
from evalcore.records import Call, Grade, Message, Status, Task, Trial

T = TypeVar("T")

_TRIES_AT_A_READABLE_REPLY = 3


class JudgeRun:
    def __init__(
        self, judge: Judge, model: ModelService | None, log: CallLog, while_waiting: WhileWaiting
    ) -> None:
        self._judge = judge
        self._model = model
        self._log = log
        self._while_waiting = while_waiting
        self._calls_in_flight = CallsInFlight()

    async def grade(self, task: Task, trial: Trial, calls: Sequence[Call]) -> Grade:
        if not self._judge.applies(task):
            return Grade(score=None, reason="The task has no gold for this judge.")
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
        if self._model is None:
            raise TypeError("a judge that asks a model must be a ModelJudge")
        messages = [{"role": "user", "content": prompt}]
        digest = request_digest(messages, ())
        tries_left = _TRIES_AT_A_READABLE_REPLY
        while True:
            call = self._log.replay_chat(digest, messages)
            if call is None:
                call = await self._calls_in_flight.run(self._chat(self._model, digest, messages, parse))
            if call.fault is None:
                return parse(_text_of(call.message))
            tries_left -= 1
            if not tries_left:
                raise CallError(call.fault, call.error)

    async def _chat(
        self, model: ModelService, digest: str, messages: list[Message], parse: Callable[[str], object]
    ) -> Call:
        """A reply that cannot be read is recorded as failed, so that it is never replayed."""
        outcome = await model.chat(ChatRequest(messages), self._while_waiting)
        failure = outcome.stopped or outcome.error
        try:
            if outcome.value:
                outcome.error = _reading_error(_text_of(outcome.value.message), parse)
        finally:  # the reply is paid for, whatever the judge's parser raises
            call = self._log.record_chat(digest, outcome, messages)
        if failure:
            raise failure
        return call


def _text_of(message: Message | None) -> str:
    return (message or {}).get("content") or ""


def _reading_error(text: str, parse: Callable[[str], object]) -> CallError | None:
    try:
        parse(text)
    except ValueError:
        return CallError(Fault.UNREADABLE, f"cannot read the reply {text[:80]!r}")
    return None
