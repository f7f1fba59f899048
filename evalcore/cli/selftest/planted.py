"""A billed check of each model judge: it grades answers that are known to be right, and known to be wrong."""

import asyncio
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple

from evalcore.calls.caller import Caller
from evalcore.calls.request import Outcome
from evalcore.calls.service import RunContext
from evalcore.cli.selftest.check import Check
from evalcore.config import catalog
from evalcore.contracts.judge import ModelJudge
from evalcore.contracts.pair_judge import PairJudge, Side
from evalcore.engine.lifecycle import opened, prepare_services
from evalcore.engine.trial.call_log import CallLog
from evalcore.engine.trial.judging import JudgeRun
from evalcore.errors import Refusal, describe
from evalcore.plan.checks import check_access
from evalcore.records import Call, CallKind, Hit, Status, Task, Trial
from evalcore.settings import Settings
from evalcore.text import dollars


class Planted(NamedTuple):
    task: Task
    answer: str
    page: str
    is_right: bool


_BRIDGE = Task(id="bridge", question="In which year did the Karvel Bridge open?", gold=("1931",))
_BRIDGE_PAGE = "The Karvel Bridge opened to traffic in 1931, after four years of work."
_AUTHOR = Task(id="author", question="Who wrote the novel The Salt Orchard?", gold=("Ines Maroun",))
_AUTHOR_PAGE = "The Salt Orchard is a novel by Ines Maroun, set on a tidal island."
_UNRELATED_PAGE = "Rinse the rice twice, and simmer it with the lid on for twelve minutes."

PLANTED = (
    Planted(_BRIDGE, "It opened in 1931.", _BRIDGE_PAGE, is_right=True),
    Planted(_BRIDGE, "It opened in 1958.", _BRIDGE_PAGE, is_right=False),
    Planted(_AUTHOR, "Ines Maroun wrote it.", _AUTHOR_PAGE, is_right=True),
    Planted(_AUTHOR, "Tomas Weller wrote it.", _AUTHOR_PAGE, is_right=False),
)
"""The facts are made up, so that a judge cannot go by what it remembers."""


async def check_judges(judges: Sequence[ModelJudge]) -> list[Check]:
    async with Caller(RunContext(Settings(retries=0))) as caller:
        return [await _check_judge(caller, judge.for_planted_answers()) for judge in judges]


async def _check_judge(caller: Caller, judge: ModelJudge) -> Check:
    subject = f"judge={judge.name}"
    if unset := catalog.unset_keys(judge):
        return Check(subject, f"not called. Set {', '.join(unset)}.", passed=None)
    log = CallLog(_unstored_call, replayable=[])
    try:
        check_access([judge.model])
        await asyncio.to_thread(prepare_services, [judge.model])
        async with opened([judge]):
            run = JudgeRun(judge, caller.model(judge.model), log, nullcontext)
            scores = [await _score(run, judge, planted) for planted in PLANTED]
    except Refusal as refusal:
        return Check(subject, f"not called. {refusal}", passed=False)
    except Exception as error:
        return Check(subject, f"{judge.model.name} gave no grade: {describe(error)}", passed=False)

    if None in scores:
        return Check(subject, "not checked, as it needs other gold than a plain answer.", passed=None)
    mistakes = []
    for planted, score in zip(PLANTED, scores, strict=True):
        is_passed = score is not None and score >= 0.5
        if is_passed != planted.is_right:
            mistakes.append(_mistake(judge, planted))
    if mistakes:
        return Check(subject, f"{judge.model.name} {'; '.join(mistakes)}", passed=False)
    costs = [call.cost_usd for call in log.calls]
    cost = None if None in costs else sum(usd or 0 for usd in costs)
    return Check(
        subject, f"{judge.model.name} graded {len(PLANTED)} planted cases rightly, cost {dollars(cost)}"
    )


async def _score(run: JudgeRun, judge: ModelJudge, planted: Planted) -> float | None:
    """A judge of the hits alone is shown an unrelated page in place of a wrong answer."""
    if isinstance(judge, PairJudge):
        return await _score_in_a_pair(run, planted)
    page = planted.page if planted.is_right or judge.needs_answer else _UNRELATED_PAGE
    hits = (Hit(url="https://example.com/page", text=page),)
    fields = {"digest": "", "request": {"query": planted.task.question}, "hits": hits, "kept_hits": 1}
    search = _unstored_call("search", None, fields | {"shown": page})
    trial = Trial(
        id="",
        key="",
        task_id=planted.task.id,
        repeat=0,
        status=Status.OK,
        answer=planted.answer,
        started_at=0,
        ended_at=0,
    )
    grade = await run.grade(planted.task, trial, [search])
    return grade.score


async def _score_in_a_pair(run: JudgeRun, planted: Planted) -> float:
    """It is shown first, before its opposite. So a judge that goes by the order passes the wrong ones."""
    (opposite,) = (other for other in PLANTED if other.task == planted.task and other is not planted)
    hits = (Hit(url="https://example.com/page", text=planted.page),)
    # No answer can be known without the page, so it stands in the question.
    task = planted.task.model_copy(update={"question": f"{planted.page}\n{planted.task.question}"})
    first = Side(planted.answer, {}, hits)
    second = Side(opposite.answer, {}, hits)
    preference = await run.prefer(task, first, second, of_hits=False)
    if preference.winner == "tie":  # which is a mistake either way
        return 0 if planted.is_right else 1
    return 1 if preference.winner == "first" else 0


def _mistake(judge: ModelJudge, planted: Planted) -> str:
    if judge.needs_answer or isinstance(judge, PairJudge):
        what = "failed the right" if planted.is_right else "passed the wrong"
        return f"{what} answer '{planted.answer}'"
    what = "failed a page that answers" if planted.is_right else "passed a page that has nothing to do with"
    return f"{what} '{planted.task.question}'"


def _unstored_call(kind: CallKind, outcome: Outcome[Any] | None, fields: dict[str, Any]) -> Call:
    if outcome:
        fields = fields | {"cost_usd": outcome.cost_usd}
        if outcome.error:
            fields |= {"fault": outcome.error.fault, "error": str(outcome.error)}
    return Call(id="", trial="", kind=kind, started_at=0, latency_ms=0, **fields)
