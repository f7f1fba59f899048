"""An agent's process: given its input, read within limits, and ended with all that it started."""

import asyncio
import os
import signal
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

MAX_OUTPUT_BYTES = 1_000_000

_KEPT_ERROR_BYTES = 64_000
_DRAIN_S = 1  # for the pipes, which a process that has left the group may hold open
_LOWER_PRIORITY_BY = 10  # so that busy agents do not delay the timing of a vendor's reply
_STDOUT = 1


class AgentProcess(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self.output = bytearray()
        self.error_end = bytearray()
        self.status: int | None = None  # once it has exited
        self._has_ended = asyncio.Event()
        self._is_drained = asyncio.Event()

    @property
    def wrote_too_much(self) -> bool:
        return len(self.output) > MAX_OUTPUT_BYTES

    async def has_ended(self, within_s: float) -> bool:
        """Whether it exits, or passes the limit on output, within this time."""
        return await _is_set(self._has_ended, within_s)

    async def drain(self) -> None:
        await _is_set(self._is_drained, _DRAIN_S)

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd != _STDOUT:
            self.error_end = (self.error_end + data)[-_KEPT_ERROR_BYTES:]
        elif not self.wrote_too_much:
            self.output += data
        if self.wrote_too_much:
            self._has_ended.set()

    def process_exited(self) -> None:
        self._has_ended.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self._is_drained.set()


@asynccontextmanager
async def running(
    command: Sequence[str], folder: Path, environment: Mapping[str, str], stdin: str
) -> AsyncIterator[AgentProcess]:
    """However the block is left, the whole process group is ended."""
    loop = asyncio.get_running_loop()
    transport, process = await loop.subprocess_exec(
        AgentProcess, *command, cwd=folder, env=environment, process_group=0
    )
    group = transport.get_pid()
    try:
        with suppress(OSError):  # it may have ended already
            os.setpriority(os.PRIO_PGRP, group, os.getpriority(os.PRIO_PROCESS, 0) + _LOWER_PRIORITY_BY)
        pipe = transport.get_pipe_transport(0)
        assert isinstance(pipe, asyncio.WriteTransport)
        pipe.write(stdin.encode(errors="replace"))
        pipe.write_eof()
        yield process
    finally:
        process.status = transport.get_returncode()
        with suppress(ProcessLookupError, PermissionError):  # macOS gives the second for a group that is gone
            os.killpg(group, signal.SIGKILL)
        try:
            await process.drain()
        finally:
            transport.close()


async def _is_set(event: asyncio.Event, within_s: float) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(within_s):
            await event.wait()
    return event.is_set()
