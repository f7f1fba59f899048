"""Running a sweep in this process. The loop has a thread of its own, so a notebook's loop is no obstacle."""

import asyncio
from concurrent.futures import Future
from contextlib import closing
from threading import Thread
from typing import Self

from evalcore.calls.service import StopFlag
from evalcore.contracts.options import RunPlugin
from evalcore.engine.plugins import CLOSING_DEADLINE_S, opened, plugins_needed, prepare_services
from evalcore.engine.progress import RunResult
from evalcore.engine.scheduler import Scheduler, Workload
from evalcore.garbage import rare_garbage_collection
from evalcore.plan.jobs import Job, services_needed
from evalcore.secrets import spare_the_gold

_POLL_S = 0.02


class LocalRun:
    """Entering it opens the plugins, or raises `Refusal`. Leaving it drops what is left and closes them."""

    def __init__(self, jobs: list[Job]) -> None:
        self._jobs = jobs
        self._stop = StopFlag()
        self._is_abandoned = False
        self._opened: Future[None] = Future()
        self._workload: Future[Workload | None] = Future()
        self._result: Future[RunResult] = Future()
        self._thread = Thread(target=self._run_loop, daemon=True)

    def __enter__(self) -> Self:
        prepare_services(services_needed(self._jobs))
        spare_the_gold(_all_gold(self._jobs))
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
            result = asyncio.run(self._main(plugins_needed(self._jobs)))
        except BaseException as error:
            waiting = self._result if self._opened.done() else self._opened
            waiting.set_exception(error)
        else:
            self._result.set_result(result)

    async def _main(self, plugins: list[RunPlugin]) -> RunResult:
        self._jobs = []  # the workload brings its own
        async with opened(plugins):
            self._opened.set_result(None)
            workload = await asyncio.wrap_future(self._workload)
            if workload is None:
                return RunResult()
            with closing(workload.writer), rare_garbage_collection():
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


def _all_gold(jobs: list[Job]) -> str:
    tasks = (grading.task for job in jobs for grading in job.gradings)
    return "\n".join({" ".join([*task.gold, *task.urls, str(task.expected)]) for task in tasks})
