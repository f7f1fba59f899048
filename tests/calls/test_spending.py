import asyncio
import random
from contextlib import suppress

import pytest

from evalcore.calls.spending import CeilingReached, CostHistory, Spending


def spend(costs, ceiling_usd, concurrency, listed_usd):
    """What is spent on tries of these costs, of which the dear ones are slow, and the most in flight."""
    spending, history = Spending(ceiling_usd), CostHistory()
    in_flight, most_in_flight = 0, 0
    costs = iter(costs)

    async def work():
        nonlocal in_flight, most_in_flight
        for cost_usd in costs:
            reservation = await spending.reserve(history, listed_usd)
            in_flight += 1
            most_in_flight = max(most_in_flight, in_flight)
            for _ in range(200 if cost_usd > 0.01 else 1):
                await asyncio.sleep(0)
            in_flight -= 1
            spending.release(reservation, worked=True, cost_usd=cost_usd)
            spending.charge(cost_usd)
            if cost_usd:
                history.note_cost(cost_usd)

    async def until_the_ceiling():
        with suppress(CeilingReached):
            await work()

    async def main():
        await asyncio.gather(*(until_the_ceiling() for _ in range(concurrency)))

    asyncio.run(main())
    return ceiling_usd - spending.left_usd, most_in_flight


@pytest.mark.parametrize("concurrency", [1, 16, 256])
@pytest.mark.parametrize("listed_usd", [None, 0.001])
@pytest.mark.parametrize("dear_share", [0.1, 0.5, 0.9])
def test_cheap_tries_that_end_first_do_not_break_the_ceiling(concurrency, listed_usd, dear_share):
    for seed in range(5):
        draw = random.Random(seed)
        costs = [0.0] + [0.08 if draw.random() < dear_share else 0.001 for _ in range(2000)]
        spent_usd, _ = spend(costs, 1, concurrency, listed_usd)
        assert 0.9 <= spent_usd <= 1.1


def test_free_replies_teach_nothing_where_there_is_no_list_price():
    spent_usd, _ = spend([0.0] * 200 + [0.05] * 200, 1, 64, None)
    assert spent_usd == pytest.approx(1)


def test_a_distant_ceiling_does_not_hold_back_the_default_concurrency():
    assert spend([0.02] * 16, 25, 16, 0.02) == (pytest.approx(0.32), 16)


def test_a_free_service_runs_under_a_ceiling_of_nothing():
    assert spend([0.0] * 8, 0, 8, 0) == (0, 8)
