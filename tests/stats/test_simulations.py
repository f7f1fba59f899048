"""The promises of docs/reference/statistics.md, whose figures `pytest -s` prints from here."""

import numpy as np
import pytest
from scipy.special import ndtr, ndtri

from evalcore.stats.intervals import compare, estimate
from evalcore.stats.power import detectable_gap

MARGIN = 0.05
TRUTHS = np.linspace(0.05, 0.95, 19)
SWEEPS = {10: 1000, 30: 1000, 100: 500, 1000: 250}

sizes = pytest.mark.parametrize("tasks", SWEEPS)
kinds = pytest.mark.parametrize("kind", ["one run", "three repeats", "partial credit"])


class World:
    """Of the luck, 50% is the task's for all vendors, 30% the task's with one vendor, and 20% the run's."""

    def __init__(self, kind, tasks, sweeps, vendors):
        random = np.random.default_rng([tasks, vendors, len(kind)])
        shared, own = (random.standard_normal((n, sweeps, tasks), np.float32) for n in (1, vendors))
        self.kind = kind
        self.difficulty = 0.5**0.5 * shared + 0.3**0.5 * own
        runs = random.standard_normal((3 if kind == "three repeats" else 1, *own.shape), np.float32)
        self.luck = self.difficulty + 0.2**0.5 * runs

    def scores(self, vendor, truth):
        """Each sweep's per-task scores for a vendor whose true mean is `truth`."""
        if self.kind == "partial credit":  # in twentieths, rounded up or down without bias
            chance = ndtr((ndtri(truth) - self.difficulty[vendor]) / 0.2**0.5)
            dither = ndtr((self.luck[0, vendor] - self.difficulty[vendor]) / 0.2**0.5)
            return np.floor(20 * chance + dither).clip(0, 20) / 20
        return (self.luck[:, vendor] < ndtri(truth)).mean(axis=0)


def check_coverage(name, covered):
    print(f"\n{name}: mean {np.mean(covered):.1%}, least {min(covered):.1%}")
    assert 0.93 <= np.mean(covered) < 1
    assert min(covered) >= 0.90


@sizes
@kinds
def test_a_cells_interval_covers_its_true_score(kind, tasks):
    world = World(kind, tasks, SWEEPS[tasks], vendors=1)
    found = [estimate(world.scores(0, truth)) for truth in TRUTHS]
    covered = [np.mean((e.low <= truth) & (truth <= e.high)) for e, truth in zip(found, TRUTHS, strict=True)]
    check_coverage(f"cell, {kind}, {tasks} tasks", covered)


@pytest.mark.slow
@sizes
@kinds
def test_a_paired_interval_covers_the_true_gap(kind, tasks):
    world = World(kind, tasks, SWEEPS[tasks], vendors=2)
    covered = []
    for truth, gap in zip(TRUTHS, np.resize([0, 0.05, 0.2], 19), strict=True):
        other = truth + gap if truth < 0.5 else truth - gap
        found = compare((world.scores(0, truth) - world.scores(1, other))[:, None], MARGIN)
        covered.append(np.mean((found.ci_low <= truth - other) & (truth - other <= found.ci_high)))
    check_coverage(f"pair, {kind}, {tasks} tasks", covered)


@pytest.mark.slow
@sizes
@pytest.mark.parametrize("kind", ["one run", "three repeats"])
def test_fourteen_identical_vendors_seldom_give_a_winner(kind, tasks):
    sweeps = 200
    world = World(kind, tasks, sweeps, vendors=14)
    scores = np.stack([world.scores(vendor, 0.6) for vendor in range(14)], axis=1)
    a, b = np.triu_indices(14, 1)
    verdicts = [compare(part[:, a] - part[:, b], MARGIN).verdict for part in np.split(scores, 20)]
    false = np.isin(np.concatenate(verdicts), ["better", "worse"]).any(axis=1).mean()
    print(f"\nfalse better, {kind}, {tasks} tasks: {false:.1%}")
    assert false <= 0.05 + (0.05 * 0.95 / sweeps) ** 0.5


@sizes
@kinds
def test_a_gap_of_the_margin_is_seldom_called_equivalent(kind, tasks):
    world = World(kind, tasks, SWEEPS[tasks], vendors=2)
    gaps = [world.scores(0, truth + MARGIN) - world.scores(1, truth) for truth in (0.05, 0.5, 0.9)]
    false = (compare(np.stack(gaps)[:, :, None], MARGIN).verdict == "equivalent").mean(axis=1).max()
    print(f"\nfalse equivalent, {kind}, {tasks} tasks: {false:.1%}")
    assert false <= 0.05


@pytest.mark.parametrize("tasks", [30, 100, 1000])
@pytest.mark.parametrize("kind", ["one run", "three repeats"])
def test_the_detectable_gap_is_found_about_four_times_in_five(kind, tasks):
    world = World(kind, tasks, SWEEPS[tasks], vendors=2)
    gap = detectable_gap(tasks, (world.scores(0, 0.5) - world.scores(1, 0.5)).var())
    differences = world.scores(0, 0.5 + gap / 2) - world.scores(1, 0.5 - gap / 2)
    power = (compare(differences[:, None], margin=0.001).verdict == "better").mean()
    print(f"\npower, {kind}, {tasks} tasks, gap {gap:.3f}: {power:.1%}")
    assert 0.74 <= power <= 0.88
