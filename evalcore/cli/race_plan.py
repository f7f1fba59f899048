"""What `evalcore plan` says about a race: its likely cost, and whether a fixed run is the better buy."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from evalcore.resume.jobs import Job
from evalcore.resume.race.lineup import is_anchor
from evalcore.resume.race.replay import Races, Replay
from evalcore.resume.racing import folder_cells, pending_trials
from evalcore.resume.remaining import RemainingWork
from evalcore.stats.intervals import Floats
from evalcore.stats.race_forecast import likely_tasks, tasks_for_equals
from evalcore.store.writer import next_run
from evalcore.text import dollars, plural

if TYPE_CHECKING:
    from evalcore.report.sweep import Sweep

_USUAL_SCORE = 0.75
_WIDE_SPREAD = 0.2

_TrueScores = Callable[[Replay], Floats]  # of a race's running entrants


def race_lines(work: RemainingWork, pilot: "Sweep | None") -> Iterator[str]:
    if not work.jobs:
        yield "The race needs no more trials."
        return
    settings = work.plan.settings
    cells = folder_cells(work.manifest, work.plan, work.records)
    pending = pending_trials(work.rounds, next_run(work.records.folder))
    replays = Races(cells, work.records, settings, pending).replays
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
        self._jobs: defaultdict[str, list[Job]] = defaultdict(list)
        for job in work.jobs:
            self._jobs[job.cell.entry.id].append(job)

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
