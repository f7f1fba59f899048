"""The rule of a race: which entrants to drop, and when to stop. `docs/reference/races.md` states it in words.

It sees only scores, in an order that was fixed beforehand, so a replay always comes to the same end.
Entrants are numbered from 0.

Clearing needs to allow for only k - 1 rivals, as in Hsu's multiple comparisons with the best.
"""

import math
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from evalcore.stats.betting import BETS, log_evidence, log_wealth
from evalcore.stats.intervals import ALPHA, Booleans, Floats, normal_quantile

TASKS_PER_LOOK = 10

_RACES = 20


class Scores(NamedTuple):
    """The tasks of one look, with a row for each entrant. NaN is a task with no score."""

    as_scored: Floats
    lowest: Floats  # that each could have been, without failed, empty or unscored trials
    highest: Floats


@dataclass(frozen=True)
class Drop:
    tasks: int
    by: tuple[int, ...]  # all that were shown better, the best shown first
    beyond_doubt_by: tuple[int, ...]  # those that are better however the troubled trials are counted


class _Claims:
    """For each entrant against each other, the claim that it leads by more than `gap`."""

    def __init__(self, entrants: int, gap: float, claims: int) -> None:
        self._gap = gap
        self._log_threshold = np.log(max(claims, 1) / ALPHA)
        self._as_scored = np.zeros((entrants, entrants, len(BETS)))
        self._at_worst = np.zeros_like(self._as_scored)
        self.log_evidence = np.zeros((entrants, entrants))
        self.beyond_doubt = np.full((entrants, entrants), False)
        self.shown = np.full((entrants, entrants), False)

    def add(self, scores: Scores) -> None:
        self._as_scored += log_wealth(scores.as_scored[:, None] - scores.as_scored, self._gap)
        self._at_worst += log_wealth(scores.lowest[:, None] - scores.highest, self._gap)
        self.log_evidence = log_evidence(self._as_scored)
        passes = self.log_evidence >= self._log_threshold
        self.beyond_doubt = passes & (log_evidence(self._at_worst) >= self._log_threshold)
        # A claim that has only just passed would be put in doubt by a single failed call, so it waits.
        # One that rests on failures would wait for ever, so it is acted on after about twice the tasks.
        self.shown = self.beyond_doubt | (self.log_evidence >= 2 * self._log_threshold)


class Race:
    """`entrants` counts all that ever entered, the withdrawn included. `most_tasks` is the cap."""

    def __init__(self, entrants: int, most_tasks: int, margin: float, withdrawn: Iterable[int] = ()) -> None:
        self.most_tasks = most_tasks
        self.tasks = 0  # up to the last look
        self.running: Booleans = ~np.isin(np.arange(entrants), list(withdrawn))
        self.cleared: Booleans = np.full(entrants, False)
        self.drops: dict[int, Drop] = {}
        self.pick: int | None = None
        self.held_up_by: list[int] = []  # unranked entrants, but for which it would be settled
        self._better = _Claims(entrants, 0, claims=entrants * (entrants - 1))
        self._close = _Claims(entrants, -margin, claims=entrants - 1)
        self._score_sums = np.zeros(entrants)
        self._scored_tasks = np.zeros(entrants)

    @property
    def is_over(self) -> bool:
        """Whether more tasks are of no use, or there are none."""
        return self.pick is not None or bool(self.held_up_by) or self.tasks == self.most_tasks

    @property
    def next_look(self) -> int:
        return min(self.tasks + TASKS_PER_LOOK, self.most_tasks)

    def look(self, scores: Scores, unranked: Booleans | None = None, prices: Floats | None = None) -> None:
        """Take in the tasks up to `next_look`.

        An `unranked` entrant neither drops nor is dropped. With `prices`, only the cheapest can be the pick.
        """
        self.tasks = self.next_look
        self._better.add(scores)
        self._close.add(scores)
        self._score_sums += np.nansum(scores.as_scored, axis=1)
        self._scored_tasks += np.isfinite(scores.as_scored).sum(axis=1)

        ranked = self.running.copy() if unranked is None else self.running & ~unranked
        for entrant in np.flatnonzero(self._worse_among(ranked)):
            self.drops[int(entrant)] = self._drop(int(entrant), ranked)
            self.running[entrant] = False

        holding_up = self.running & ~ranked
        if holding_up.any():
            self.cleared = np.full_like(self.cleared, False)
            would_be_left = self.running & ~self._worse_among(self.running)
            if self._pick_among(would_be_left, prices) is not None:
                self.held_up_by = np.flatnonzero(holding_up).tolist()
        else:
            self.cleared = self._cleared_among(self.running)
            self.pick = self._pick_among(self.running, prices)

    def tasks_of(self, entrant: int) -> int:
        """How many of its tasks count."""
        return self.drops[entrant].tasks if entrant in self.drops else self.tasks

    def doubted_rivals(self, entrant: int) -> list[int]:
        """Those that a cleared entrant might not be clear of, had no trial failed."""
        not_clear = self.running & ~self._close.beyond_doubt[entrant]
        not_clear[entrant] = False
        return [*np.flatnonzero(not_clear).tolist(), *self.dropped_in_doubt()]

    def dropped_in_doubt(self) -> list[int]:
        return [entrant for entrant, drop in self.drops.items() if not drop.beyond_doubt_by]

    def _worse_among(self, among: Booleans) -> Booleans:
        worse: Booleans = among & self._better.shown[among].any(axis=0)
        if (worse == among).all():  # each beats another in a ring, which takes tasks without a score
            return np.full_like(worse, False)
        return worse

    def _drop(self, entrant: int, among: Booleans) -> Drop:
        better = np.flatnonzero(among & self._better.shown[:, entrant]).tolist()
        better.sort(key=lambda other: -self._better.log_evidence[other, entrant])
        beyond_doubt = [other for other in better if self._better.beyond_doubt[other, entrant]]
        return Drop(self.tasks, tuple(better), tuple(beyond_doubt))

    def _cleared_among(self, among: Booleans) -> Booleans:
        is_itself = np.eye(len(among), dtype=bool)
        return np.asarray(among & (self._close.shown | is_itself)[:, among].all(axis=1))

    def _pick_among(self, among: Booleans, prices: Floats | None) -> int | None:
        eligible = self._cleared_among(among)
        if prices is not None and np.isfinite(prices[among]).any():
            eligible &= prices == np.nanmin(prices[among])
        if not eligible.any():
            return None
        means = (self._score_sums / np.maximum(self._scored_tasks, 1)).round(10)
        return int(np.where(eligible, means, -1).argmax())


def run_on(race: Race, scores: Floats, prices: Floats | None = None) -> Race:
    """Take a race from its last look to its end. The scores before that look are not read."""
    while not race.is_over:
        of_look = scores[:, race.tasks : race.next_look]
        race.look(Scores(of_look, of_look, of_look), prices=prices)
    return race


def simulated_scores(true_scores: ArrayLike, tasks: int, random: np.random.Generator) -> Floats:
    """Passes and fails, with a row for each vendor. Half of the luck is the task's, and shared by all."""
    chances = np.clip(true_scores, 1e-12, 1 - 1e-12)
    thresholds = np.array([[normal_quantile(chance)] for chance in chances])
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
