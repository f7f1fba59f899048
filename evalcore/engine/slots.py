"""The limit on trials in flight. A trial that waits for a service does not count towards it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class ConcurrencySlot:
    """One trial's place. It is made with the semaphore already acquired."""

    def __init__(self, semaphore: asyncio.Semaphore) -> None:
        self._semaphore = semaphore
        self._is_held = True
        self._taking_back = asyncio.Lock()  # a trial's parallel calls may all stop waiting at once

    @asynccontextmanager
    async def given_up(self) -> AsyncIterator[None]:
        """Let another trial run for the length of the block."""
        self.release()
        yield
        async with self._taking_back:
            if not self._is_held:
                await self._semaphore.acquire()
                self._is_held = True

    def release(self) -> None:
        if self._is_held:
            self._is_held = False
            self._semaphore.release()
