"""The checks that are billed: one small call to each vendor, and planted answers for each model judge."""

import asyncio
import math
from collections.abc import Sequence
from contextlib import closing, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from evalcore.bundled import bundled
from evalcore.calls.caller import Caller
from evalcore.calls.service import RunContext
from evalcore.calls.vendor import EASY_QUESTION, VendorQuery
from evalcore.cli.console import out
from evalcore.cli.selftest.free import Check, print_checks
from evalcore.config import catalog
from evalcore.contracts.backend import Backend
from evalcore.contracts.judge import ModelJudge, PairJudge, Side
from evalcore.engine.judging import Judgements, JudgeRun
from evalcore.engine.pacer import Pacer
from evalcore.engine.plugins import opened, prepare_services
from evalcore.engine.recorder import CallLog, Recorder
from evalcore.errors import Refusal, describe
from evalcore.plan.checks import check_access
from evalcore.records import Call, CallKind, Hit, Reply, Status, Task, Trial
from evalcore.settings import Settings
from evalcore.store.manifest import blank_manifest
from evalcore.store.reader import Store
from evalcore.store.writer import Writer
from evalcore.text import dollars, plural, printable

_HITS = 3  # as cheap as one, and one hit without a snippet proves nothing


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


def call_vendors(backends: list[Backend]) -> bool:
    if not backends:
        out().print("\nNo vendor was called, as none is set up. Set a key, or name one with vendor=NAME.")
        return False
    prices = ", ".join(f"{backend.name} ({dollars(list_price(backend))})" for backend in backends)
    out().print(printable(f"\nThis is billed: one call each to {plural(len(backends), 'vendor')}: {prices}."))
    return print_checks(asyncio.run(check_vendors(backends)))


def call_judges(judges: list[ModelJudge]) -> bool:
    if not judges:
        return True
    out().print(f"\nThis is billed: each model judge that has its key grades {len(PLANTED)} planted cases.")
    return print_checks(asyncio.run(check_judges(judges)))


def vendors_to_call(named: Sequence[Backend], shipped: Sequence[Backend]) -> list[Backend]:
    """The vendors that were named, or else the cheapest preset of each service that is set up."""
    if named:
        return [backend for backend in named if backend.abilities() & {"search", "answer"}]
    cheapest: dict[object, Backend] = {}
    for backend in sorted(filter(_is_set_up, shipped), key=_price_for_sorting):
        cheapest.setdefault((backend.backend, backend.account()), backend)
    return sorted(cheapest.values(), key=lambda backend: backend.name)


def list_price(backend: Backend) -> float | None:
    """Of the one call that `check_vendors` makes."""
    return backend.price.listed(_kind(backend), backend, backend.count(_HITS))


async def check_vendors(backends: Sequence[Backend]) -> list[Check]:
    async with Caller(RunContext(Settings(retries=0))) as caller:
        return list(await asyncio.gather(*(_check_vendor(caller, backend) for backend in backends)))


def _kind(backend: Backend) -> CallKind:
    return "search" if "search" in backend.abilities() else "answer"


def _price_for_sorting(backend: Backend) -> float:
    price = list_price(backend)
    return math.inf if price is None else price


def _is_set_up(backend: Backend) -> bool:
    is_remote = bool(backend.keys()) or "://" in backend.account()[0]
    if not is_remote or backend.starts_a_program or catalog.unset_keys(backend):
        return False
    if _is_public_service(backend):
        return False
    if "search" in backend.abilities():
        return True
    # An answer with no list price may be a whole research run, so it has to be asked for by name.
    return "answer" in backend.abilities() and list_price(backend) is not None


def _is_public_service(backend: Backend) -> bool:
    """One of our own presets that needs no key or address, so nothing shows that the user wants it called."""
    if backend.keys() or backend.chosen_url():
        return False
    return (bundled("conf") / "vendor" / f"{backend.name}.yaml").is_file()


async def _check_vendor(caller: Caller, backend: Backend) -> Check:
    subject = f"vendor={backend.name}"
    if unset := catalog.unset_keys(backend):
        return Check(subject, f"not called. Set {', '.join(unset)}.", passed=False)
    query = VendorQuery(_kind(backend), EASY_QUESTION, backend.count(_HITS))
    try:
        check_access([backend])
        await asyncio.to_thread(prepare_services, [backend])
        async with opened([backend]):
            outcome = await caller.vendor(backend).ask(query)
    except Refusal as refusal:
        return Check(subject, f"not called. {refusal}", passed=False)

    if not outcome.value:
        return Check(subject, str(outcome.error), passed=False)
    if missing := _what_is_missing(query.kind, outcome.value):
        start = (outcome.raw or "")[:200]
        return Check(
            subject, f"the reply has {missing}, so its shape may have changed: {start}", passed=False
        )
    found = plural(len(outcome.value.hits), "hit") if query.kind == "search" else "an answer"
    latency_ms = outcome.tries[-1].latency_ms
    return Check(subject, f"{found} in {latency_ms:,.0f} ms, cost {dollars(outcome.cost_usd)}")


def _what_is_missing(kind: str, reply: Reply) -> str:
    """From the reply to a question that any service can answer."""
    if kind == "answer":
        return "" if reply.answer.strip() else "no answer"
    if not reply.hits:
        return "no hits"
    return "" if any(hit.text.strip() for hit in reply.hits) else "no text in any hit"


async def check_judges(judges: Sequence[ModelJudge]) -> list[Check]:
    settings = Settings(retries=0)
    with TemporaryDirectory() as scratch, closing(Writer(Path(scratch), run=1)) as writer:
        store = Store(Path(scratch), blank_manifest(Path(scratch), settings, created_at=0))
        recorder = Recorder(store, writer, Pacer(None), listener=lambda record: None)
        async with Caller(RunContext(settings)) as caller:
            return [await _check_judge(caller, recorder, judge.for_planted_answers()) for judge in judges]


async def _check_judge(caller: Caller, recorder: Recorder, judge: ModelJudge) -> Check:
    subject = f"judge={judge.name}"
    if unset := catalog.unset_keys(judge):
        return Check(subject, f"not called. Set {', '.join(unset)}.", passed=None)
    log = CallLog(recorder, None, trial_key="")
    try:
        check_access([judge.model])
        await asyncio.to_thread(prepare_services, [judge.model])
        async with opened([judge]):
            run = JudgeRun(judge, caller, log, nullcontext, Judgements(recorder.store))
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
    fields: dict[str, Any] = {
        "digest": "",
        "request": {"query": planted.task.question},
        "hits": hits,
        "kept_hits": 1,
    }
    search = Call(id="", trial="", kind="search", started_at=0, latency_ms=0, shown=page, **fields)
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
