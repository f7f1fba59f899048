"""One judge's verdict on one trial."""

import time
from collections.abc import Callable, Sequence
from typing import TypeVar

from evalcore.calls.caller import Caller
from evalcore.contracts.judge import Case, Judge, ModelJudge
from evalcore.engine.trial import diagnosis
from evalcore.engine.trial.call_log import CallLog
from evalcore.errors import CallError, Fault
from evalcore.plan.cells import Cell
from evalcore.records import Call, Grade, Message, Status, Task, Trial, Verdict

T = TypeVar("T")

_TRIES = 3  # at a reply that can be read


class JudgeRun:
    def __init__(self, caller: Caller, tape: CallLog, judge: Judge, task: Task) -> None:
        self._caller, self._tape, self._judge, self._task = caller, tape, judge, task
        self._started_at = time.time()

    async def decide(self, cell: Cell, trial: Trial, calls: Sequence[Call], id_: str, key: str) -> Verdict:
        judge, task = self._judge, self._task
        if not judge.applies(task):
            grade = Grade(score=None, reason="The task has no gold for this judge.")
        elif trial.status == Status.VENDOR_ERROR:
            grade = Grade(score=0, reason="The vendor failed.")
        else:
            grade = await judge.grade(Case(task, trial.answer, trial.output, calls, self._ask))
        cause = diagnosis.cause(cell, judge, task, trial, calls, grade)
        flags = diagnosis.flags(cell, judge, task, trial, calls)
        return self.verdict(trial, id_, key, grade=grade, cause=cause, flags=flags)

    def verdict(self, trial: Trial, id_: str, key: str, **fields: object) -> Verdict:
        times = {"started_at": self._started_at, "ended_at": time.time()}
        return Verdict.model_validate(
            {"id": id_, "key": key, "trial_id": trial.id, "calls": self._tape.ids} | times | fields
        )

    async def _ask(self, prompt: str, parse: Callable[[str], T]) -> T:
        if not isinstance(self._judge, ModelJudge):
            raise TypeError("a judge that asks a model must be a ModelJudge")

        def check(message: Message) -> None:
            text = message.get("content") or ""
            try:
                parse(text)
            except ValueError as error:
                raise CallError(Fault.UNREADABLE, f"cannot read the reply {text[:80]!r}") from error

        messages, tries = [{"role": "user", "content": prompt}], 1
        while True:
            try:
                reply = await self._tape.chat(self._caller, self._judge.model, messages, check=check)
                return parse(reply.get("content") or "")
            except CallError as error:
                if error.fault != Fault.UNREADABLE or (tries := tries + 1) > _TRIES:
                    raise
