"""What `evalcore plan` prints."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from math import comb
from typing import TYPE_CHECKING

from rich import box
from rich.table import Column, Table

from evalcore.cli import console
from evalcore.plan.checks import missing_keys
from evalcore.plan.planning import Plan
from evalcore.results.variance import variance_parts
from evalcore.resume.cost import Cost
from evalcore.resume.jobs import Job, services_needed
from evalcore.resume.remaining import RemainingWork
from evalcore.stats.power import detectable_gap
from evalcore.text import dollars, duration, plural, printable

if TYPE_CHECKING:
    from evalcore.report.sweep import Sweep

_USUAL_VARIANCE = 0.25  # of two vendors that disagree on one task in four


def print_plan_summary(ready: RemainingWork, pilot: "Sweep | None") -> None:
    out = console.out()
    out.print(_table(ready))
    for line in (*_money(ready, pilot), *_time(ready), *_power(ready.plan, pilot), *_keys(ready)):
        out.print(printable(line), soft_wrap=True)


def _table(ready: RemainingWork) -> Table:
    jobs: defaultdict[str, list[Job]] = defaultdict(list)
    for job in ready.jobs:
        jobs[job.cell.entry.id].append(job)
    numbers = [Column(name, justify="right") for name in ("Tasks", "Trials", "To do", "Estimated cost")]
    table = Table(
        Column("Cell", overflow="fold"),
        *numbers,
        "From",
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        show_edge=False,
    )
    for cell in ready.plan.cells:
        entry, own = cell.entry, jobs[cell.entry.id]
        counts = (f"{count:,}" for count in (len(cell.tasks), len(cell.tasks) * entry.repeats, len(own)))
        source = "real costs" if entry.id in ready.estimator.measured else "list prices"
        table.add_row(printable(entry.label), *counts, _range(ready.estimator.total(own)), source)
    return table


def _range(cost: Cost) -> str:
    known = " to ".join(dict.fromkeys(map(dollars, (cost.low, cost.high))))
    return (f"{known} + unknown" if cost.high else "unknown") if cost.unpriced else known


def _money(ready: RemainingWork, pilot: "Sweep | None") -> Iterator[str]:
    yield f"{plural(len(ready.plan.cells), 'cell')}, {plural(len(ready.jobs), 'trial')} to do."
    yield from ready.money() or ["It costs nothing."]
    if problem := ready.over_ceiling():
        yield problem
    if pilot and not ready.estimator.measured:
        yield "The pilot has none of these cells, so its costs are not used."


def _time(ready: RemainingWork) -> Iterator[str]:
    if seconds := ready.estimator.seconds_at_limit(ready.jobs):
        yield f"At the vendors' rate limits it takes at least {duration(seconds)}."


def _power(plan: Plan, pilot: "Sweep | None") -> Iterator[str]:
    rivals = Counter(tuple(v for axis, v in c.entry.variants.items() if axis != "vendor") for c in plan.cells)
    pairs = max(1, comb(max(rivals.values()), 2))
    tasks, repeats = min(len(cell.tasks) for cell in plan.cells), plan.settings.repeats
    parts = variance_parts(pilot) if pilot else None
    between, within = parts or (_USUAL_VARIANCE, None)

    def gap(tasks: int, repeats: int) -> float:
        return 100 * detectable_gap(tasks, between + (within or 0) / repeats, pairs)

    basis = "by the pilot's variance" if parts else "if two vendors disagree on one task in four"
    if gap(tasks, repeats) >= 100:
        yield f"With {plural(tasks, 'task')}, no gap is likely to be detected at 80% power. Add tasks."
    else:
        yield f"The smallest gap detectable at 80% power is about {gap(tasks, repeats):.0f} points, {basis}."
    if within is None:
        yield "Give --pilot a small sweep of two vendors with repeats=2 to learn what more repeats would add."
        return
    wider, deeper = gap(2 * tasks, repeats), gap(tasks, 2 * repeats)
    advice = "More tasks are the better buy" if wider < 0.95 * deeper else "More repeats do about as well"
    yield f"{advice}: twice the tasks would detect {wider:.1f} points, and twice the repeats {deeper:.1f}."


def _keys(ready: RemainingWork) -> Iterator[str]:
    if missing := missing_keys(services_needed(ready.rounds)):
        yield "These keys are not set:"
        yield from (f"  {line}" for line in missing)
