"""Opening plugins before anything is timed or spent, and running their code so that nothing it does can hang
the sweep or lose a paid call.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from typing import Any, TypeVar

from evalcore.calls.http import prepare_connections
from evalcore.calls.models.clients import client_for
from evalcore.calls.request import is_being_cancelled
from evalcore.contracts.backend import Backend
from evalcore.contracts.judge import Judge
from evalcore.contracts.model import Model, models_in
from evalcore.contracts.options import RunPlugin
from evalcore.dates import load_date_parser
from evalcore.errors import CallError, Fault, Refusal, describe
from evalcore.plan.jobs import Job
from evalcore.secrets import redact_message
from evalcore.text import encodable

CLOSING_DEADLINE_S = 10

T = TypeVar("T")

log = logging.getLogger("evalcore")


def prepare_services(services: Iterable[Backend | Model]) -> None:
    """The blocking part, which runs outside the event loop."""
    for service in services:
        if isinstance(service, Model):
            client = client_for(service)
            client.prepare()
            in_process = client.in_process
        else:
            with _refusing_on_failure(service):
                service.open()
            prepare_services(models_in(service))
            in_process = service.in_process
            if not in_process:
                load_date_parser()
        if not in_process:
            prepare_connections()


def plugins_needed(jobs: Iterable[Job]) -> list[RunPlugin]:
    """Each instance once. A trial that is only to be judged needs no backend and no solver."""
    needed: dict[int, RunPlugin] = {}
    for job in jobs:
        solving = [] if job.stored else [*job.cell.vendors, job.cell.solver]
        for plugin in (*solving, *(grading.judge for grading in job.gradings)):
            needed[id(plugin)] = plugin
    return list(needed.values())


@asynccontextmanager
async def opened(plugins: Iterable[RunPlugin]) -> AsyncIterator[None]:
    """Open each in turn, and close them in the opposite order. One task does both, as MCP clients need."""
    async with AsyncExitStack() as stack:
        for plugin in plugins:
            with _refusing_on_failure(plugin):
                await plugin.aopen()
            stack.push_async_callback(_close, plugin)
        yield


async def _close(plugin: RunPlugin) -> None:
    """The results are stored by now, so a failure here costs only a warning."""
    try:
        async with asyncio.timeout(CLOSING_DEADLINE_S):
            await plugin.aclose()
    except (Exception, asyncio.CancelledError, BaseExceptionGroup) as error:
        log.warning("The %s did not close cleanly: %s", _title(plugin), describe(error))


@contextmanager
def _refusing_on_failure(plugin: RunPlugin) -> Iterator[None]:
    try:
        yield
    except Refusal:
        raise
    except CallError as error:  # it may quote a server, so it is redacted and not chained
        raise Refusal(f"The {_title(plugin)} failed to start: {redact_message(str(error))}") from None
    except asyncio.CancelledError as error:
        if is_being_cancelled():
            raise
        raise Refusal(f"The {_title(plugin)} failed to start: {describe(error)}") from error
    except Exception as error:
        raise Refusal(f"The {_title(plugin)} failed to start: {describe(error)}") from error


def _title(plugin: RunPlugin) -> str:
    if isinstance(plugin, Backend):
        return f"vendor '{plugin.name}'"
    kind = "judge" if isinstance(plugin, Judge) else "solver"
    return f"{kind} '{plugin.name}'"


class CallsInFlight:
    """Each call has a task of its own, so that one which the plugin stops waiting for is still recorded."""

    def __init__(self) -> None:
        self._tasks: list[asyncio.Task[Any]] = []

    async def run(self, call: Coroutine[Any, Any, T]) -> T:
        task = asyncio.create_task(call)
        self._tasks.append(task)
        return await asyncio.shield(task)

    async def finish(self) -> None:
        while unfinished := [task for task in self._tasks if not task.done()]:
            await asyncio.gather(*unfinished, return_exceptions=True)

    def cancel(self) -> None:
        for task in self._tasks:
            task.cancel()


async def run_plugin(code: Callable[[], Awaitable[T]], calls: CallsInFlight) -> T:
    """Run the code, and wait for the calls that it began.

    Agent and MCP libraries raise `CancelledError`, and may cancel the task that they run in. So the code
    gets a task of its own, and either of those is its failure.
    """

    async def guarded() -> T:
        try:
            return await code()
        except Exception:
            raise
        except BaseException as error:  # a SystemExit would end the event loop itself
            raise plugin_error(error) from error

    try:
        return await asyncio.create_task(guarded())
    except asyncio.CancelledError as error:
        raise plugin_error(error) from error
    finally:
        if is_being_cancelled():  # the run is being abandoned, whatever the plugin made of that
            calls.cancel()
            raise asyncio.CancelledError
        await calls.finish()


def plugin_error(error: BaseException) -> CallError:
    return CallError(Fault.PLUGIN, redact_message(encodable(describe(error))))
