"""What `evalcore plan` says about a race: its likely cost, and whether a fixed run is the better buy."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from evalcore.resume.jobs import Job
from evalcore.resume.race.lineup import Lineup, lineups
from evalcore.resume.racing import folder_cells
from evalcore.resume.remaining import RemainingWork
from evalcore.stats.intervals import Floats
from evalcore.stats.race_forecast import likely_tasks, tasks_for_equals
from evalcore.text import dollars, plural

if TYPE_CHECKING:
    from evalcore.report.sweep import Sweep

_USUAL_SCORE = 0.75
_WIDE_SPREAD = 0.2


def race_lines(work: RemainingWork, pilot: "Sweep | None") -> Iterator[str]:
    if not work.jobs:
        yield "The race needs no more trials."
        return
    settings = work.plan.settings
    found = lineups(folder_cells(work.manifest, work.plan, work.records), settings)
    forecast = _Forecast(work, found)

    def spread(entrants: int) -> Floats:
        return np.linspace(_USUAL_SCORE + _WIDE_SPREAD / 2, _USUAL_SCORE - _WIDE_SPREAD / 2, entrants)

    sizes = [len(_starters(lineup)) for lineup in found]
    apart = forecast.text([spread(size) for size in sizes])
    equal = forecast.text([np.full(size, _USUAL_SCORE) for size in sizes])
    yield f"The race is likely to take {apart} if the scores span 20 points, and {equal} if they are equal."
    pilot_scores = _pilot_scores(found, pilot) if pilot else None
    if pilot_scores:
        yield f"If the pilot's scores are the true ones, it is likely to take {forecast.text(pilot_scores)}."

    largest = max(found, key=lambda lineup: len(lineup.entrants))
    needed = tasks_for_equals(len(largest.entrants), settings.margin)
    if len(largest.order) < needed:
        yield (
            f"With {plural(len(largest.order), 'task')}, a fixed run (race=null) is the better buy unless "
            "some vendors are far behind: it settles close ones more often. "
            f"A race of equal vendors needs a limit of about {round(needed, -1):,.0f}."
        )


class _Forecast:
    def __init__(self, work: RemainingWork, races: list[Lineup]) -> None:
        self._work = work
        self._races = races
        self._jobs: defaultdict[str, list[Job]] = defaultdict(list)
        for job in work.jobs:
            self._jobs[job.cell.entry.id].append(job)

    def text(self, true_scores: list[Floats]) -> str:
        """The trials that are still to do and their cost, given the starters' scores in each race."""
        jobs_by_cell = dict(self._jobs)
        for lineup, scores in zip(self._races, true_scores, strict=True):
            for cell_id, places in self._likely_places(lineup, scores).items():
                jobs_by_cell[cell_id] = [
                    job for job in self._jobs[cell_id] if lineup.places.get(job.task.id, math.inf) < places
                ]
        jobs = [job for own in jobs_by_cell.values() for job in own]
        cost = self._work.estimator.total(jobs)
        trials = plural(len(jobs), "trial")
        if not cost.expected:
            return trials
        return f"{trials} ({dollars(cost.expected)}{' + unknown' if cost.is_partial else ''})"

    def _likely_places(self, lineup: Lineup, scores: Floats) -> dict[str, float]:
        settings = self._work.plan.settings
        starters = _starters(lineup)
        prices = None
        if settings.race == "cheapest":
            prices = np.array([self._usd_per_job(cell_id) for cell_id in starters])
        tasks = likely_tasks(scores, len(lineup.order), settings.margin, prices)
        places = dict(zip(starters, tasks.tolist(), strict=True))
        return places | {cell.entry.id: tasks.max() for cell in lineup.baselines}

    def _usd_per_job(self, cell_id: str) -> float:
        jobs = self._jobs[cell_id]
        return round(self._work.estimator.total(jobs).expected / len(jobs), 12) if jobs else math.nan


def _starters(lineup: Lineup) -> list[str]:
    """By id."""
    return [cell.entry.id for number, cell in enumerate(lineup.entrants) if number not in lineup.withdrawn]


def _pilot_scores(races: list[Lineup], pilot: "Sweep") -> list[Floats] | None:
    """None unless the pilot has a score for every starter."""
    by_setup = {cell.entry.setup: cell.group_scores().mean() for cell in pilot.cells}
    scores = []
    for lineup in races:
        setups = [cell.entry.setup for cell in lineup.entrants if cell.entry.id in _starters(lineup)]
        scores.append(np.array([by_setup.get(setup, math.nan) for setup in setups]))
    return None if np.isnan(np.concatenate(scores)).any() else scores
