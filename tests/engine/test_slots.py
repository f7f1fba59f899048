import asyncio

from evalcore.engine.scheduler import ConcurrencySlot


def test_a_trials_parallel_waits_give_up_one_slot_and_take_one_back():
    async def main():
        free = asyncio.Semaphore(0)
        slot = ConcurrencySlot(free)
        service_is_back = asyncio.Event()

        async def wait():
            async with slot.given_up():
                await service_is_back.wait()

        waits = asyncio.gather(wait(), wait(), wait())
        await free.acquire()  # another trial starts
        assert free.locked()
        service_is_back.set()
        await asyncio.sleep(0.01)
        assert not waits.done()
        free.release()  # and ends
        await waits
        assert free.locked()

    asyncio.run(main())
