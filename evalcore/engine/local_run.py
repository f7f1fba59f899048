"""Running a sweep in this process. The loop has a thread of its own, so a notebook's loop is no obstacle."""

import asyncio
import gc
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager
from threading import Thread
from typing import Self

from evalcore.calls.service import StopFlag
from evalcore.contracts.options import RunPlugin
from evalcore.engine.plugins import CLOSING_DEADLINE_S, opened, plugins_needed, prepare_services
from evalcore.engine.progress import RunResult
from evalcore.engine.scheduler import Scheduler, Workload
from evalcore.plan.jobs import Job, services_needed
from evalcore.secrets import spare_the_gold

_POLL_S = 0.02


class LocalRun:
    """Entering it opens the plugins, or raises `Refusal`. Leaving it drops what is left and closes them."""

    def __init__(self, rounds: list[list[Job]]) -> None:
        self._rounds = rounds
        self._stop = StopFlag()
        self._is_abandoned = False
        self._opened: Future[None] = Future()
        self._workload: Future[Workload | None] = Future()
        self._result: Future[RunResult] = Future()
        self._thread = Thread(target=self._run_loop, daemon=True)

    def __enter__(self) -> Self:
        prepare_services(services_needed(self._rounds))
        spare_the_gold(_all_gold(self._rounds))
        self._thread.start()
        try:
            self._opened.result()
        except BaseException:
            self.abandon()
            raise
        return self

    def __exit__(self, *error: object) -> None:
        self.abandon()

    def start(self, workload: Workload) -> None:
        self._workload.set_result(workload)

    def wait(self, seconds: float) -> RunResult | None:
        try:
            return self._result.result(seconds)
        except TimeoutError:
            if self._result.done():
                raise
            return None

    def interrupt(self) -> None:
        """Let the calls in flight finish, since they are paid for, and start no more."""
        self._stop.set("interrupted")

    def abandon(self) -> None:
        """Drop the calls in flight too."""
        if not self._is_abandoned:
            self._is_abandoned = True
            if not self._workload.done():
                self._workload.set_result(None)
            self._thread.join(CLOSING_DEADLINE_S if self._opened.done() else _POLL_S)

    def _run_loop(self) -> None:
        try:
            result = asyncio.run(self._main(plugins_needed(self._rounds)))
        except BaseException as error:
            waiting = self._result if self._opened.done() else self._opened
            waiting.set_exception(error)
        else:
            self._result.set_result(result)

    async def _main(self, plugins: list[RunPlugin]) -> RunResult:
        self._rounds = []  # the workload brings its own
        async with opened(plugins):
            self._opened.set_result(None)
            workload = await asyncio.wrap_future(self._workload)
            if workload is None:
                return RunResult()
            with closing(workload.writer), _rare_garbage_collection():
                result = await self._run_until_abandoned(Scheduler(workload, self._stop))
        result.interrupted = result.interrupted or self._stop.reason is not None
        return result

    async def _run_until_abandoned(self, scheduler: Scheduler) -> RunResult:
        running = asyncio.create_task(scheduler.run())
        while not self._is_abandoned:
            await asyncio.wait([running], timeout=0.1)
            if running.done():
                return running.result()
        self._stop.set("interrupted")
        running.cancel()
        await asyncio.wait([running], timeout=1)
        return RunResult(interrupted=True)


def _all_gold(rounds: list[list[Job]]) -> str:
    tasks = (task for jobs in rounds for job in jobs for _, task in job.verdicts.values())
    return "\n".join({" ".join([*task.gold, *task.urls, str(task.expected)]) for task in tasks})


@contextmanager
def _rare_garbage_collection() -> Iterator[None]:
    """A full collection over litellm's objects stalls the loop for longer than a search takes."""
    thresholds = gc.get_threshold()
    host_has_frozen = gc.get_freeze_count() > 0
    gc.freeze()
    gc.set_threshold(10_000, 20, 100)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        if not host_has_frozen:
            gc.unfreeze()
