"""How long a race is likely to take, found by running the rule on made-up scores."""

import math
from copy import deepcopy

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from evalcore.stats.intervals import Floats
from evalcore.stats.race import Race, run_on

_RACES = 20


def simulated_scores(true_scores: ArrayLike, tasks: int, random: np.random.Generator) -> Floats:
    """Passes and fails, with a row for each vendor. Half of the luck is the task's, and shared by all."""
    thresholds = ndtri(np.asarray(true_scores, dtype=float))[:, None]
    luck = random.standard_normal(tasks) + random.standard_normal((len(thresholds), tasks))
    return np.asarray(luck / math.sqrt(2) < thresholds, dtype=float)


def likely_tasks(race: Race, true_scores: Floats, prices: Floats | None, *, in_any_order: bool) -> Floats:
    """The mean number of tasks that each entrant would have run, once a race had gone on to its end.

    `true_scores` are those of the running entrants. With `in_any_order`, it is not known which has which.
    """
    random = np.random.default_rng(0)
    entrants = range(len(race.running))
    tasks = []
    for _ in range(_RACES):
        in_order = random.permutation(true_scores) if in_any_order else true_scores
        scores = np.full((len(entrants), race.most_tasks), np.nan)
        scores[race.running] = simulated_scores(in_order, race.most_tasks, random)
        ended = run_on(deepcopy(race), scores, prices)
        tasks.append([ended.tasks_of(entrant) for entrant in entrants])
    return np.asarray(np.mean(tasks, axis=0))


def tasks_for_equals(entrants: int, margin: float) -> float:
    """About the cap within which equal vendors settle nine times in ten.

    It is fitted to simulations at a margin of 0.05: 650, 1,080 and 1,310 tasks for 2, 6 and 14 vendors.
    """
    return (650 + 260 * math.log(entrants - 1)) * (0.05 / margin) ** 2
