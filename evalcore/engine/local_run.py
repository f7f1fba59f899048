"""Running a sweep in this process. The loop has a thread of its own, so a notebook's loop is no obstacle."""

import asyncio
import gc
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager
from threading import Thread

from evalcore.calls.http.connections import tls
from evalcore.calls.models.clients import client_for
from evalcore.contracts.backend import Backend
from evalcore.contracts.model import Model
from evalcore.engine.scheduler import RunResult, Scheduler
from evalcore.engine.trial.call_log import Listener
from evalcore.errors import Refusal, describe
from evalcore.store.reader import Records
from evalcore.store.writer import Writer


def get_ready(services: Iterable[Backend | Model]) -> None:
    """Do the slow and the refusable things before anything is timed or spent."""
    remote = False
    for service in services:
        if isinstance(service, Model):
            client_for(service).prepare()
            continue
        remote |= not service.in_process
        try:
            service.open()
        except Refusal:
            raise
        except Exception as error:
            raise Refusal(f"The vendor '{service.name}' failed to start: {describe(error)}") from error
    if remote:
        tls()


class LocalRun:
    def __init__(self, scheduler: Scheduler, records: Records, writer: Writer, listener: Listener) -> None:
        self._scheduler = scheduler
        self._result: Future[RunResult] = Future()
        self._abandoned = False
        self._thread = Thread(target=self._work, args=(records, writer, listener), daemon=True)
        self._thread.start()

    def wait(self, seconds: float) -> RunResult | None:
        try:
            return self._result.result(seconds)
        except TimeoutError:
            if self._result.done():
                raise
            return None

    def interrupt(self) -> None:
        self._scheduler.interrupt()

    def abandon(self) -> None:
        """Drop the calls in flight too."""
        self._abandoned = True
        self._thread.join(1)

    def _work(self, records: Records, writer: Writer, listener: Listener) -> None:
        async def main() -> RunResult:
            running = asyncio.create_task(self._scheduler.run(records, writer, listener))
            while not (running.done() or self._abandoned):
                await asyncio.wait([running], timeout=0.1)
            return running.result() if running.done() else RunResult(interrupted=True)

        try:
            with closing(writer), _rare_collections():
                ending = asyncio.run(main())
            self._result.set_result(ending)
        except BaseException as error:
            self._result.set_exception(error)


@contextmanager
def _rare_collections() -> Iterator[None]:
    """A full collection over litellm's objects stalls the loop for longer than a search takes."""
    thresholds = gc.get_threshold()
    gc.freeze()
    gc.set_threshold(4000, 20, 100)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        gc.unfreeze()
