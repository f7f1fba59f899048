"""Running a solver's or a judge's code, so that nothing it does can hang the sweep or lose a paid call."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

from evalcore.calls.request import is_being_cancelled
from evalcore.errors import CallError, Fault, describe
from evalcore.secrets import redact_message
from evalcore.text import encodable

T = TypeVar("T")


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
