import asyncio
from itertools import pairwise

import pytest

from evalcore.calls import limits as module
from evalcore.calls.limits import Limiter


@pytest.fixture
def clock(monkeypatch):
    """A clock that moves only when the limiter sleeps."""
    now = [100.0]

    async def sleep(seconds):
        now[0] += max(seconds, 1e-9)

    monkeypatch.setattr(module, "monotonic", lambda: now[0])
    monkeypatch.setattr(asyncio, "sleep", sleep)
    return lambda: now[0]


def waits_s(limiter, clock, rps, count):
    times = [clock()]
    for _ in range(count):
        asyncio.run(limiter.wait(rps, lambda: None))
        times.append(clock())
    return [round(later - earlier, 6) for earlier, later in pairwise(times)]


def test_requests_keep_to_the_stated_rate(clock):
    assert waits_s(Limiter(0.5), clock, 4, 3) == [0, 0.25, 0.25]


def test_a_refusal_pauses_for_as_long_as_it_says_and_then_lowers_the_rate(clock):
    limiter = Limiter(0.5)
    waits_s(limiter, clock, 4, 1)
    assert limiter.slow_down(sent_at=clock(), stated_wait_s=3)
    assert waits_s(limiter, clock, 4, 2) == [3, 0.375]
    for _ in range(100):
        limiter.accepted()
    assert waits_s(limiter, clock, 4, 2)[1] == 0.25


def test_it_gives_up_after_eight_pauses_in_a_row_or_at_a_long_one(clock):
    limiter = Limiter(0.5)
    assert [limiter.slow_down(clock(), None) for _ in range(8)] == [True] * 7 + [False]
    assert not Limiter(0.5).slow_down(clock(), stated_wait_s=121)
