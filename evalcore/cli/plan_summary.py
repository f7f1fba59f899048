"""What `evalcore plan` prints: the cost, and the gap that it could detect or how its race is likely to go."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from rich import box
from rich.table import Column, Table

from evalcore.cli import console
from evalcore.inputs.task_groups import count_sentence, task_groups
from evalcore.plan.checks import missing_keys
from evalcore.plan.estimate import CostRange
from evalcore.plan.jobs import Job
from evalcore.plan.planning import Plan
from evalcore.plan.remaining import RemainingWork
from evalcore.plan.rivals import races_of
from evalcore.results.race import Replay
from evalcore.results.rankings import is_anchor
from evalcore.results.sweep import variance_parts
from evalcore.stats.intervals import Floats
from evalcore.stats.power import detectable_gap
from evalcore.stats.race import likely_tasks, tasks_for_equals
from evalcore.text import dollars, duration, plural, printable
from evalcore.tracing.live import braintrust_api_key

if TYPE_CHECKING:
    from evalcore.results.sweep import Sweep

_USUAL_SCORE = 0.75
_WIDE_SPREAD = 0.2

_TrueScores = Callable[[Replay], Floats]  # of a race's running entrants


def print_plan_summary(work: RemainingWork, pilot: "Sweep | None") -> None:
    out = console.out()
    out.print(_table(work))
    outlook = _race_lines(work, pilot) if work.plan.is_race else _power(work.plan, pilot)
    for line in (*_money(work, pilot), *_time(work), *outlook, *_upload(work.plan), *_api_keys(work)):
        out.print(printable(line), soft_wrap=True)


def _jobs_by_cell(work: RemainingWork) -> defaultdict[str, list[Job]]:
    jobs = defaultdict(list)
    for job in work.jobs:
        jobs[job.cell.entry.id].append(job)
    return jobs


def _table(work: RemainingWork) -> Table:
    jobs = _jobs_by_cell(work)
    numbers = [Column(name, justify="right") for name in ("Tasks", "Trials", "To do", "Estimated cost")]
    table = Table(
        Column("Cell", overflow="fold"),
        *numbers,
        "From",
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        show_edge=False,
    )
    for cell in work.plan.cells:
        entry = cell.entry
        own = jobs[entry.id]
        counts = [f"{len(cell.tasks):,}", f"{len(cell.tasks) * entry.repeats:,}", f"{len(own):,}"]
        source = "real costs" if entry.id in work.estimator.measured else "list prices"
        table.add_row(printable(entry.label), *counts, _range(work.estimator.total(own)), source)
    return table


def _range(cost: CostRange) -> str:
    known = dollars(cost.low)
    if dollars(cost.high) != known:
        known += f" to {dollars(cost.high)}"
    if not cost.is_partial:
        return known
    return f"{known} + unknown" if cost.high else "unknown"


def _money(work: RemainingWork, pilot: "Sweep | None") -> Iterator[str]:
    yield f"{plural(len(work.plan.cells), 'cell')}, {plural(len(work.jobs), 'trial')} to do."
    yield from work.money() or ["It costs nothing."]
    problem = work.over_ceiling()
    if problem:
        yield problem
    if pilot and not work.estimator.measured:
        yield "The pilot has none of these cells, so its costs are not used."


def _time(work: RemainingWork) -> Iterator[str]:
    seconds = work.estimator.seconds_at_limit(work.jobs)
    if seconds:
        yield f"At the vendors' rate limits it takes at least {duration(seconds)}."


def _power(plan: Plan, pilot: "Sweep | None") -> Iterator[str]:
    pairs = _vendor_pairs(plan)
    group_counts = []
    for cell in {cell.entry.tasks: cell for cell in plan.cells}.values():
        groups = len(set(task_groups(cell.tasks)))
        group_counts.append(groups)
        if groups < len(cell.tasks):
            yield count_sentence(cell.loader.name, cell.tasks)
    tasks = min(group_counts)
    repeats = plan.settings.repeats
    parts = variance_parts(pilot) if pilot else None
    usual_variance, assumption = _usual_variance(plan)
    between, within = parts or (usual_variance, None)

    def gap(tasks: int, repeats: int) -> float:
        return 100 * detectable_gap(tasks, between + (within or 0) / repeats, pairs)

    basis = "by the pilot's variance" if parts else assumption
    if gap(tasks, repeats) >= 100:
        yield f"With {plural(tasks, 'task')}, no gap is likely to be detected at 80% power. Add tasks."
    else:
        points = f"{gap(tasks, repeats):.{1 if gap(tasks, repeats) < 2 else 0}f}"
        yield f"The smallest gap detectable at 80% power is about {points} points, {basis}."
    if within is None:
        yield "Give --pilot a small sweep of two vendors with repeats=2 to learn what more repeats would add."
        return
    with_more_tasks = gap(2 * tasks, repeats)
    with_more_repeats = gap(tasks, 2 * repeats)
    advice = "More repeats do about as well"
    if with_more_tasks < 0.95 * with_more_repeats:
        advice = "More tasks are the better buy"
    yield (
        f"{advice}: twice the tasks would detect {with_more_tasks:.1f} points, "
        f"and twice the repeats {with_more_repeats:.1f}."
    )


def _usual_variance(plan: Plan) -> tuple[float, str]:
    """Of the gap between two vendors on one task, with what it assumes."""
    pairing = plan.cells[0].entry.judges[0].pairing
    if pairing is None:
        return 0.25, "if two vendors disagree on one task in four"
    variance = 0.5 if len(pairing.cells) == 2 else 0.25  # a second opponent evens a score out
    return variance, "if the judge calls half of the pairs a tie"


def _vendor_pairs(plan: Plan) -> int:
    """How many comparisons are made in the largest group of cells that differ only in their vendor."""
    group_sizes: Counter[tuple[str, ...]] = Counter()
    for cell in plan.cells:
        others = tuple(variant for axis, variant in cell.entry.variants.items() if axis != "vendor")
        group_sizes[others] += 1
    return max(1, math.comb(max(group_sizes.values()), 2))


def _upload(plan: Plan) -> Iterator[str]:
    braintrust = plan.settings.braintrust
    if braintrust.enabled and braintrust_api_key():
        yield (
            f"The run will upload its trials to Braintrust, project '{braintrust.project}' "
            "(braintrust.enabled=false turns that off)."
        )


def _api_keys(work: RemainingWork) -> Iterator[str]:
    missing = missing_keys(work.services)
    if missing:
        yield "These keys are not set:"
        yield from (f"  {line}" for line in missing)


def _race_lines(work: RemainingWork, pilot: "Sweep | None") -> Iterator[str]:
    if not work.jobs:
        yield "The race needs no more trials."
        return
    settings = work.plan.settings
    replays = races_of(work.plan, work.store, work.jobs).replays
    forecast = _Forecast(work, replays)

    if forecast.knows(_scores_so_far):
        likely = f"{forecast.text(_scores_so_far)} if the scores so far are the true ones"
    else:
        likely = f"{forecast.text(_spread_scores, in_any_order=True)} if the scores span 20 points"
    yield f"The race is likely to take {likely}, and {forecast.text(_equal_scores)} if they are equal."
    if pilot and forecast.knows(pilot_scores := _scores_in(pilot)):
        yield f"If the pilot's scores are the true ones, it is likely to take {forecast.text(pilot_scores)}."

    largest = max((replay.lineup for replay in replays), key=lambda lineup: len(lineup.entrants))
    needed = tasks_for_equals(len(largest.entrants), settings.margin)
    if len(largest.order) < needed:
        yield (
            f"With {plural(len(largest.order), 'task')}, a fixed run (race=null) is the better buy unless "
            "some vendors are far behind: it settles close ones more often. "
            f"A race of equal vendors needs a limit of about {round(needed, -1):,.0f}."
        )


class _Forecast:
    """Each race goes on from where its stored trials have brought it."""

    def __init__(self, work: RemainingWork, replays: list[Replay]) -> None:
        self._work = work
        self._replays = replays
        self._jobs = _jobs_by_cell(work)

    def knows(self, true_scores: _TrueScores) -> bool:
        return not any(np.isnan(true_scores(replay)).any() for replay in self._replays)

    def text(self, true_scores: _TrueScores, *, in_any_order: bool = False) -> str:
        """The trials that are still to do, and their cost."""
        jobs_by_cell = dict(self._jobs)
        for replay in self._replays:
            lineup = replay.lineup
            prices = self._prices(replay)
            tasks = likely_tasks(replay.race, true_scores(replay), prices, in_any_order=in_any_order)
            likely_places = [*tasks, *[tasks.max()] * len(lineup.baselines)]
            for cell, places in zip(lineup.cells, likely_places, strict=True):
                needed = tasks.max() if is_anchor(cell.entry) else places
                own = self._jobs[cell.entry.id]
                jobs_by_cell[cell.entry.id] = [
                    job for job in own if lineup.places.get(job.task.id, math.inf) < needed
                ]
        jobs = [job for own in jobs_by_cell.values() for job in own]
        cost = self._work.estimator.total(jobs)
        trials = plural(len(jobs), "trial")
        if not cost.expected:
            return trials
        return f"{trials} ({dollars(cost.expected)}{' + unknown' if cost.is_partial else ''})"

    def _prices(self, replay: Replay) -> Floats | None:
        if self._work.plan.settings.race != "cheapest":
            return None
        return np.array([self._usd_per_job(cell.entry.id) for cell in replay.lineup.entrants])

    def _usd_per_job(self, cell_id: str) -> float:
        """NaN for a vendor with no known price, which is never the cheapest."""
        jobs = self._jobs[cell_id]
        cost = self._work.estimator.total(jobs)
        if not jobs or (cost.is_partial and not cost.expected):
            return math.nan
        return round(cost.expected / len(jobs), 12)


def _spread_scores(replay: Replay) -> Floats:
    running = int(replay.race.running.sum())
    return np.linspace(_USUAL_SCORE + _WIDE_SPREAD / 2, _USUAL_SCORE - _WIDE_SPREAD / 2, running)


def _equal_scores(replay: Replay) -> Floats:
    return np.full(replay.race.running.sum(), _USUAL_SCORE)


def _scores_so_far(replay: Replay) -> Floats:
    """NaN before the first look."""
    means = [pd.Series(scores, dtype=float).mean() for scores in replay.scores]
    return np.array(means)[replay.race.running]


def _scores_in(pilot: "Sweep") -> _TrueScores:
    by_setup = {cell.entry.setup: cell.group_scores().mean() for cell in pilot.cells}

    def true_scores(replay: Replay) -> Floats:
        scores = [by_setup.get(cell.entry.setup, math.nan) for cell in replay.lineup.entrants]
        return np.array(scores)[replay.race.running]

    return true_scores
