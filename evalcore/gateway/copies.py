"""Copies of an agent. Each has an address of its own, and one trial at a time, so every call has a trial.

A copy that outlives its trial serves only that trial's cell, so nothing that it remembers reaches another.
"""

import asyncio
import json
import logging
import socket
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import ClassVar

from evalcore.calls.http import parse_json
from evalcore.gateway.process import AgentFailed, AgentProcess, check_size, check_status, running
from evalcore.gateway.trial import HOST, Address

_POLL_S = 0.05
_POLLS_BEFORE_A_HINT = 400
_LAST_WORDS_S = 1  # a service that fails may reply, or hang up, before it logs why
_QUOTED_REPLY_BYTES = 1000

log = logging.getLogger("evalcore")


class Copy:
    """A program that reads one message, writes its output and exits."""

    def __init__(
        self, command: Sequence[str], folder: Path, environment: Mapping[str, str], address: Address
    ) -> None:
        self.address = address
        self._command = command
        self._folder = folder
        self._environment = environment
        self._process: AgentProcess | None = None
        self._ending = AsyncExitStack()

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._process.is_running

    @property
    def log(self) -> str:
        return self._process.log.decode(errors="replace") if self._process else ""

    async def start(self) -> None:
        """Do what needs no question. Each method raises `AgentFailed` if the agent does."""

    async def ask(self, message: str, variables: Mapping[str, str]) -> str:
        process = self._process or await self._run(variables)
        process.stdin.write(message.encode(errors="replace"))
        process.stdin.close()
        await process.wait()
        await self.end()
        check_size(len(process.output))
        return process.output.decode(errors="replace")

    async def end(self) -> None:
        self.address.close()
        await self._ending.aclose()

    async def _run(self, variables: Mapping[str, str], *, output_is_log: bool = False) -> AgentProcess:
        environment = {**self._environment, **variables}
        starting = running(self._command, self._folder, environment, output_is_log=output_is_log)
        self._process = await self._ending.enter_async_context(starting)
        return self._process


class LoadedCopy(Copy):
    """A program that first loads the agent, and then says in a line of JSON whether it `repeats`.

    If so, it answers each line of input with a line that has a `status`, an `output` and `repeats`.
    """

    _repeats = False

    async def start(self) -> None:
        process = await self._run({})
        self._repeats = json.loads(await process.while_it_runs(process.next_line()))["repeats"]

    async def ask(self, message: str, variables: Mapping[str, str]) -> str:
        if not self._repeats:
            return await super().ask(message, variables)
        process = self._process
        assert process
        process.log.clear()
        process.stdin.write(f"{message}\n".encode())
        reply = json.loads(await process.while_it_runs(process.next_line()))
        check_status(reply["status"])
        if not reply["repeats"]:
            await self.end()
        return str(reply["output"])


class ServiceCopy(Copy):
    """A web service, which listens on PORT and is POSTed each message."""

    path = "/"

    _taken_ports: ClassVar[set[int]] = set()  # a copy that is still starting has not bound its own
    _port = 0

    async def start(self) -> None:
        while not self._port or self._port in self._taken_ports:
            with socket.create_server((HOST, 0)) as unused:
                self._port = unused.getsockname()[1]
        self._taken_ports.add(self._port)
        self._ending.callback(self._taken_ports.discard, self._port)
        process = await self._run({"PORT": str(self._port)}, output_is_log=True)
        await process.while_it_runs(self._wait_for_the_port())

    async def ask(self, message: str, variables: Mapping[str, str]) -> str:
        assert self._process
        self._process.log.clear()
        return await self._process.while_it_runs(self._post(message))

    async def _wait_for_the_port(self) -> None:
        polls = 0
        while not await self._is_listening():
            polls += 1
            if polls == _POLLS_BEFORE_A_HINT:
                log.warning(
                    "Still waiting for the service. It must listen on %s, at the port in $PORT.", HOST
                )
            await asyncio.sleep(_POLL_S)

    async def _is_listening(self) -> bool:
        try:
            _, writer = await asyncio.open_connection(HOST, self._port)
        except OSError:
            return False
        writer.close()
        return True

    async def _post(self, message: str) -> str:
        import aiohttp  # late, so that planning does not wait for it

        url = f"http://{HOST}:{self._port}{self.path}"
        headers = {"Content-Type": "application/json"}
        body = bytearray()
        try:
            async with (
                aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(), headers=headers) as session,
                session.post(url, data=message.encode(), allow_redirects=False) as reply,
            ):
                async for chunk in reply.content.iter_any():
                    body += chunk
                    check_size(len(body))
        except aiohttp.ClientError as error:
            await asyncio.sleep(_LAST_WORDS_S)
            raise AgentFailed(f"its connection broke ({type(error).__name__})") from error
        if not 200 <= reply.status < 300:
            assert self._process
            await asyncio.sleep(_LAST_WORDS_S)
            self._process.log += b"\n" + body[:_QUOTED_REPLY_BYTES] + b"\n"
            hint = " (check solver.path and solver.request)" if reply.status < 500 else ""
            raise AgentFailed(f"it replied with HTTP {reply.status}{hint}")
        if reply.content_type == "text/event-stream":
            raise AgentFailed(
                "it replied with a stream of events. Point solver.path at a route that does not"
            )
        text = body.decode(errors="replace")
        data = parse_json(text)
        return data if isinstance(data, str) else text  # a route that returns text may send it as JSON


class Copies:
    """At most `most` for each cell, made when they are needed."""

    def __init__(self, make: Callable[[], Copy], most: int) -> None:
        self._make = make
        self._places: defaultdict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(most))
        self._idle: defaultdict[str, list[Copy]] = defaultdict(list)
        self._unused: list[Copy] = []

    def add_unused(self, copy: Copy) -> None:
        """One that has started and has had no trial, so that any cell may take it."""
        self._unused.append(copy)

    @asynccontextmanager
    async def one_for(self, cell: str) -> AsyncIterator[Copy]:
        """It may have to be started. It is kept only if the block ends well, and leaves it running."""
        async with self._places[cell]:
            copy = await self._take(cell)
            try:
                yield copy
            except BaseException:
                await copy.end()
                raise
            self._idle[cell].append(copy)

    async def end(self) -> None:
        copies = [copy for idle in (self._unused, *self._idle.values()) for copy in idle]
        await asyncio.gather(*(copy.end() for copy in copies))

    async def end_unused(self) -> None:
        unused, self._unused = self._unused, []
        for copy in unused:
            await copy.end()

    async def _take(self, cell: str) -> Copy:
        while idle := self._idle[cell] or self._unused:
            copy = idle.pop()
            if copy.is_running:
                return copy
            await copy.end()
        return self._make()
