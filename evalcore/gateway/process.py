"""An agent's process: given its input, read within limits, and ended with all that it started."""

import asyncio
import os
import signal
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import AsyncIterator, Coroutine, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

MAX_OUTPUT_BYTES = 1_000_000

_KEPT_LOG_BYTES = 64_000
_CHUNK_BYTES = 64_000
_POLL_S = 0.1
_DRAIN_S = 1  # for the pipes, which a process that has left the group may hold open
_LOWER_PRIORITY_BY = 10  # so that busy agents do not delay the timing of a vendor's reply
# Its input ends only when evalcore does, even by kill -9. It outlasts an agent that signals its own group.
_GUARD = ("/bin/sh", "-c", "trap '' HUP INT TERM; read -r line; kill -s KILL 0")

T = TypeVar("T")


class AgentFailed(Exception):
    """It gave no answer. The message is a clause that says why."""


def check_status(status: int) -> None:
    if status < 0:
        raise AgentFailed(f"it was ended by signal {-status}")
    if status > 0:
        raise AgentFailed(f"it exited with status {status}")


def check_size(size: int) -> None:
    if size > MAX_OUTPUT_BYTES:
        raise AgentFailed(f"it wrote over {MAX_OUTPUT_BYTES:,} bytes")


class AgentProcess:
    """`log` is the end of its standard error, and of its output too if that holds no answer."""

    def __init__(self, process: Process, *, output_is_log: bool) -> None:
        assert process.stdin and process.stdout and process.stderr
        self.output = bytearray()
        self.log = bytearray()
        self.stdin = process.stdin
        self._process = process
        self._has_written = asyncio.Event()
        read_output = self._read_log if output_is_log else self._read_output
        self._talking = asyncio.gather(
            read_output(process.stdout), self._read_log(process.stderr), process.wait()
        )

    @property
    def is_running(self) -> bool:
        return self._process.returncode is None

    async def wait(self) -> None:
        """Until it exits, which must be with 0. It is polled, since its children may hold its pipes."""
        while self._process.returncode is None:
            await asyncio.wait([self._talking], timeout=_POLL_S)
            check_size(len(self.output))
        check_status(self._process.returncode)

    async def while_it_runs(self, work: Coroutine[Any, Any, T]) -> T:
        working = asyncio.create_task(work)
        waiting = asyncio.create_task(self.wait())
        try:
            await asyncio.wait([working, waiting], return_when=asyncio.FIRST_COMPLETED)
            if working.done():
                return working.result()
            waiting.result()
            raise AgentFailed("it exited before it replied")
        finally:
            working.cancel()
            waiting.cancel()
            await asyncio.gather(working, waiting, return_exceptions=True)

    async def next_line(self) -> bytes:
        while b"\n" not in self.output:
            self._has_written.clear()
            await self._has_written.wait()
        line, _, self.output = self.output.partition(b"\n")
        return bytes(line)

    async def drain(self) -> None:
        self.stdin.close()
        with suppress(ConnectionError, TimeoutError):  # it need not read its input
            await asyncio.wait_for(self.stdin.wait_closed(), _DRAIN_S)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._talking, _DRAIN_S)

    async def _read_output(self, stream: asyncio.StreamReader) -> None:
        while data := await stream.read(_CHUNK_BYTES):
            if len(self.output) <= MAX_OUTPUT_BYTES:
                self.output += data
                self._has_written.set()

    async def _read_log(self, stream: asyncio.StreamReader) -> None:
        while data := await stream.read(_CHUNK_BYTES):
            self.log = (self.log + data)[-_KEPT_LOG_BYTES:]


@asynccontextmanager
async def running(
    command: Sequence[str], folder: Path, environment: Mapping[str, str], *, output_is_log: bool = False
) -> AsyncIterator[AgentProcess]:
    """However the block is left, and however evalcore ends, the whole process group is ended."""
    guard = await asyncio.create_subprocess_exec(
        *_GUARD, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, env={}, process_group=0
    )
    group = guard.pid
    agent = None
    try:
        process = await asyncio.create_subprocess_exec(
            *command, stdin=PIPE, stdout=PIPE, stderr=PIPE, cwd=folder, env=environment, process_group=group
        )
        agent = AgentProcess(process, output_is_log=output_is_log)
        with suppress(OSError):  # it may have ended already
            os.setpriority(os.PRIO_PGRP, group, os.getpriority(os.PRIO_PROCESS, 0) + _LOWER_PRIORITY_BY)
        yield agent
    finally:
        with suppress(ProcessLookupError, PermissionError):  # macOS gives the second for a group that is gone
            os.killpg(group, signal.SIGKILL)
        if agent:
            await agent.drain()
        await guard.wait()
