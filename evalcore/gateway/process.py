"""An agent's process: given its input, read within limits, and ended with all that it started."""

import asyncio
import os
import signal
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

MAX_OUTPUT_BYTES = 1_000_000

_KEPT_ERROR_BYTES = 64_000
_CHUNK_BYTES = 64_000
_POLL_S = 0.1
_DRAIN_S = 1  # for the pipes, which a process that has left the group may hold open
_LOWER_PRIORITY_BY = 10  # so that busy agents do not delay the timing of a vendor's reply
# Its input ends only when evalcore does, even by kill -9. It outlasts an agent that signals its own group.
_GUARD = ("/bin/sh", "-c", "trap '' HUP INT TERM; read -r line; kill -s KILL 0")


class AgentProcess:
    def __init__(self, process: Process, stdin: str) -> None:
        self.output = bytearray()
        self.error_end = bytearray()
        self.status: int | None = None  # if it exited by itself
        self._process = process
        self._talking = asyncio.gather(
            self._write(stdin), self._read_output(), self._read_errors(), process.wait()
        )

    @property
    def wrote_too_much(self) -> bool:
        return len(self.output) > MAX_OUTPUT_BYTES

    async def has_ended(self) -> bool:
        """Wait a moment for it to exit, or to pass the limit on output. Its children may hold its pipes."""
        await asyncio.wait([self._talking], timeout=_POLL_S)
        self.status = self._process.returncode
        return self.status is not None or self.wrote_too_much

    async def drain(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._talking, _DRAIN_S)

    async def _write(self, text: str) -> None:
        assert self._process.stdin
        self._process.stdin.write(text.encode(errors="replace"))
        self._process.stdin.close()
        with suppress(ConnectionError):  # it need not read its input
            await self._process.stdin.wait_closed()

    async def _read_output(self) -> None:
        assert self._process.stdout
        while data := await self._process.stdout.read(_CHUNK_BYTES):
            if not self.wrote_too_much:
                self.output += data

    async def _read_errors(self) -> None:
        assert self._process.stderr
        while data := await self._process.stderr.read(_CHUNK_BYTES):
            self.error_end = (self.error_end + data)[-_KEPT_ERROR_BYTES:]


@asynccontextmanager
async def running(
    command: Sequence[str], folder: Path, environment: Mapping[str, str], stdin: str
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
        agent = AgentProcess(process, stdin)
        with suppress(OSError):  # it may have ended already
            os.setpriority(os.PRIO_PGRP, group, os.getpriority(os.PRIO_PROCESS, 0) + _LOWER_PRIORITY_BY)
        yield agent
    finally:
        with suppress(ProcessLookupError, PermissionError):  # macOS gives the second for a group that is gone
            os.killpg(group, signal.SIGKILL)
        if agent:
            await agent.drain()
        await guard.wait()
