"""How long a race is likely to take, found by running the rule on made-up scores."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from evalcore.stats.intervals import Floats
from evalcore.stats.race import run_race

_RACES = 20


def simulated_scores(true_scores: ArrayLike, tasks: int, random: np.random.Generator) -> Floats:
    """Passes and fails, with a row for each vendor. Half of the luck is the task's, and shared by all."""
    thresholds = ndtri(np.asarray(true_scores, dtype=float))[:, None]
    luck = random.standard_normal(tasks) + random.standard_normal((len(thresholds), tasks))
    return np.asarray(luck / math.sqrt(2) < thresholds, dtype=float)


def likely_tasks(true_scores: Floats, most_tasks: int, margin: float, prices: Floats | None = None) -> Floats:
    """The mean number of tasks that each entrant would run."""
    random = np.random.default_rng(0)
    tasks = []
    for _ in range(_RACES):
        race = run_race(simulated_scores(true_scores, most_tasks, random), margin, prices)
        tasks.append([race.tasks_of(entrant) for entrant in range(len(true_scores))])
    return np.asarray(np.mean(tasks, axis=0))


def tasks_for_equals(entrants: int, margin: float) -> float:
    """About the cap within which equal vendors settle nine times in ten.

    It is fitted to simulations at a margin of 0.05: 650, 1,080 and 1,310 tasks for 2, 6 and 14 vendors.
    """
    return (650 + 260 * math.log(entrants - 1)) * (0.05 / margin) ** 2
