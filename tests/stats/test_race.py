import numpy as np
import pytest

from evalcore.stats.race import Drop, Race, Scores
from tests.stats.races import run_race

MARGIN = 0.05


def one_passes(vendors, tasks=500):
    scores = np.zeros((vendors, tasks))
    scores[0] = 1
    return scores


def finish(scores, highest=None, unranked=None, withdrawn=()):
    highest = scores if highest is None else highest
    race = Race(*scores.shape, MARGIN, withdrawn)
    while not race.is_over:
        tasks = np.s_[:, race.tasks : race.next_look]
        race.look(Scores(scores[tasks], scores[tasks], highest[tasks]), unranked)
    return race


@pytest.mark.parametrize(("vendors", "agreeing", "apart"), [(2, 130, 10), (6, 170, 20), (14, 200, 20)])
def test_where_it_stops(vendors, agreeing, apart):
    level = run_race(np.ones((vendors, 500)), MARGIN)
    assert (level.tasks, level.drops, level.cleared.all()) == (agreeing, {}, True)
    race = run_race(one_passes(vendors), MARGIN)
    assert (race.tasks, race.pick) == (apart, 0)


def test_a_dropped_vendor_stops_counting_while_the_others_go_on():
    scores = np.ones((3, 500))
    scores[1] = 0
    race = run_race(scores, MARGIN)
    assert race.drops == {1: Drop(20, by=(0, 2), beyond_doubt_by=(0, 2))}
    assert [race.tasks_of(vendor) for vendor in range(3)] == [150, 20, 150]


def test_the_last_look_is_at_the_cap_and_may_leave_it_unsettled():
    race = run_race(np.ones((2, 37)), MARGIN)
    assert (race.tasks, race.pick, race.is_over) == (37, None, True)


@pytest.mark.parametrize(("prices", "pick"), [([2, 1], 1), ([np.nan, 9], 1), ([np.nan, np.nan], 0)])
def test_the_cheapest_of_equals_is_picked_and_an_unknown_price_is_not_the_cheapest(prices, pick):
    assert run_race(np.ones((2, 500)), MARGIN, np.array(prices, dtype=float)).pick == pick


def test_a_cheap_vendor_that_is_worse_is_not_picked():
    assert run_race(one_passes(2), MARGIN, np.array([9.0, 1.0])).pick == 0


def test_a_withdrawn_vendor_drops_nobody_but_still_counts_in_the_thresholds():
    race = finish(one_passes(6), withdrawn=[0, 1, 2, 3])
    assert (race.drops, race.tasks, race.pick) == ({}, 170, 4)


@pytest.mark.parametrize("unranked", [0, 1])
def test_an_unranked_vendor_neither_drops_nor_is_dropped_and_holds_the_race_up(unranked):
    race = finish(one_passes(2), unranked=np.arange(2) == unranked)
    assert (race.drops, race.pick, race.held_up_by, race.tasks) == ({}, None, [unranked], 10)


def test_a_look_that_would_drop_everyone_drops_nobody():
    ring = np.array([[1, np.nan, 0], [0, 1, np.nan], [np.nan, 0, 1]])
    race = Race(3, 1000, MARGIN)
    scores = np.tile(ring, 30)
    race.look(Scores(scores, scores, scores))
    assert race.running.all()


def test_a_few_failures_delay_a_drop_until_it_is_beyond_doubt():
    scores = np.ones((3, 500))
    scores[2, ::2] = 0
    highest = scores.copy()
    highest[2, [0, 2, 4, 6, 8]] = 1
    drop = finish(scores, highest).drops[2]
    assert drop.beyond_doubt_by == (0, 1)
    assert drop.tasks == finish(scores).drops[2].tasks + 10


def test_a_drop_that_rests_on_failures_is_made_later_and_puts_the_pick_in_doubt():
    scores = np.ones((3, 500))
    scores[2, ::2] = 0
    race = finish(scores, highest=np.ones((3, 500)))
    assert race.drops[2] == Drop(50, by=(0, 1), beyond_doubt_by=())
    assert race.doubted_rivals(race.pick) == [2]
