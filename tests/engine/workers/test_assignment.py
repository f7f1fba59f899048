from pathlib import Path

import pytest

from evalcore.engine.scheduler import WorkerLimits
from evalcore.engine.worker import assign
from evalcore.plan.planning import make_plan
from evalcore.plan.remaining import remaining_work


@pytest.fixture
def assignments(questions):
    def make(limits, *overrides):
        command = [*questions(100), "vendor=exa", "model=lexical", "judge=exact", "workers=3", *overrides]
        return assign(remaining_work(make_plan(command), Path("sweep")), limits, run=1)

    return make


def test_tasks_concurrency_rate_limits_and_the_ceiling_are_all_divided(assignments):
    parts = assignments(WorkerLimits(concurrency=16, allowance_usd=9))
    assert [part.limits for part in parts] == [WorkerLimits(n, 3, 1 / 3) for n in (6, 5, 5)]
    assert sorted(len(part.task_ids) for part in parts) == [33, 33, 34]
    assert len(frozenset().union(*(part.task_ids for part in parts))) == 100


@pytest.mark.parametrize(
    ("allowance_usd", "overrides", "workers"),
    [
        (None, [], 3),
        (0.3, [], 2),
        (0.1, [], 1),
        (-1, [], 1),
        (2.5, ["vendor.price.search=null"], 2),
        (2.5, ["solver=command", "solver.run=true", "budget.searches=1"], 2),
    ],
)
def test_a_tight_ceiling_is_divided_among_fewer_workers(assignments, allowance_usd, overrides, workers):
    assert len(assignments(WorkerLimits(16, allowance_usd), *overrides)) == workers
