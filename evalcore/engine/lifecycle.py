"""Getting services and plugins ready before anything is timed or spent, and closing them afterwards."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager

from evalcore.calls.http import prepare_connections
from evalcore.calls.models.clients import client_for
from evalcore.calls.request import is_being_cancelled
from evalcore.contracts.backend import Backend
from evalcore.contracts.judge import Judge
from evalcore.contracts.model import Model, models_in
from evalcore.contracts.options import RunPlugin
from evalcore.errors import CallError, Refusal, describe
from evalcore.resume.jobs import Job
from evalcore.secrets import redact_message

CLOSING_DEADLINE_S = 10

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
            prepare_connections()


def plugins_needed(rounds: Iterable[list[Job]]) -> list[RunPlugin]:
    """Each instance once. A trial that is only to be judged needs no backend and no solver."""
    needed: list[RunPlugin] = []
    for jobs in rounds:
        for job in jobs:
            plugins: list[RunPlugin] = [judge for judge, _ in job.verdicts.values()]
            if not job.stored:
                plugins = [job.cell.backend, job.cell.solver, *plugins]
            for plugin in plugins:
                if not any(plugin is other for other in needed):
                    needed.append(plugin)
    return needed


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
