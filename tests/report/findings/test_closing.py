"""Outcomes of a sweep, each with its closing text up to and including the recommendation."""

from dataclasses import replace

import pytest

from evalcore.report.findings.leaderboard import leaderboards
from tests.folders import Cell, Run, load
from tests.report.troubles import NO_HITS, NOT_RUN, VENDOR_ERROR

GOOD = [1] * 80 + [0] * 20
NEAR = [0] * 8 + [1] * 78 + [0] * 14  # two points behind, with fourteen disagreements
AS_GOOD = [0] * 8 + [1] * 80 + [0] * 12
POOR = [1] * 40 + [0] * 60
NO_CREDIT = {"kind": "search", "fault": "credit", "error": 'HTTP 402: {"error": {"message": "Top up"}}'}
OUT = [Run(status="unscored", error="out of credit", calls=[NO_CREDIT])] + [NOT_RUN] * 99

A = Cell("a", GOOD)
B = Cell("b", POOR)
PRICE = "$6.00 per 1,000 questions with the model ($5.00 for search)."
LOW_PRICE = "$3.00 per 1,000 questions with the model ($2.00 for search)."
RACE_ON = "A race stops once the choice is settled: resume it with race=best and a larger limit."


def out_of_credit(name):
    return (
        f"{name} was not measured: {name} is out of credit (HTTP 402: Top up). "
        "Add credit to that account, and then run: evalcore resume FOLDER"
    )


def outcome(name, cells, says, **settings):
    return pytest.param(cells, settings, says, id=name)


OUTCOMES = [
    outcome(
        "a clear win",
        [A, B, Cell("c", POOR, search_usd=0)],
        f"Pick a: 80% right, {PRICE} At 200,000 questions a month, the bill is $1,200. "
        "It clearly beats c and b.",
        monthly_tasks=200_000,
    ),
    outcome(
        "a cheaper rival too close to call",
        [A, B, Cell("c", NEAR, search_usd=0.004)],
        f"Pick a: 80% right, {PRICE} It clearly beats b. c is too close to call and costs 17% less; "
        "about $13 more of testing would likely settle it.",
    ),
    outcome(
        "a wide gap on few tasks",
        [Cell("a", [1, 1, 1, 1, 0]), Cell("b", [1, 1, 0, 0, 0], search_usd=0.02)],
        f"There is no clear winner yet. If you must choose now, pick a: 80% right, {PRICE} "
        "b scored 40 points less, which could be chance on 5 tasks, and costs 3.5 times as much; "
        "settling it would take about 14 more tasks if the gap seen is the true one, and 1,800 ($49) at "
        f"worst. {RACE_ON}",
    ),
    outcome(
        "a cheaper rival that is as good",
        [A, Cell("b", [0, *GOOD[1:]], search_usd=0.002)],
        f"Pick b: 79% right, {LOW_PRICE} It is shown to be within 10 points of the top scorer, "
        "a (80% right), and costs 50% less.",
        margin=0.1,
    ),
    outcome(
        "a tie that may hide a gap",
        [A, B, Cell("c", AS_GOOD, search_usd=0.002)],
        f"Pick c: 80% right, {LOW_PRICE} It ties with a, and costs 50% less. A tie on 100 tasks can still "
        "hide a gap that matters; about $11 more of testing would likely settle it. c clearly beats b.",
    ),
    outcome(
        "a three-way tie",
        [A, Cell("b", GOOD, search_usd=0.002), Cell("c", GOOD)],
        f"Pick b: 80% right, {LOW_PRICE} It ties with a and c, and is the cheapest of them.",
    ),
    outcome(
        "all equal", [A, Cell("b", GOOD)], f"Pick a: 80% right, {PRICE} It ties with b, at the same price."
    ),
    outcome(
        "all zero but the baseline",
        [Cell("a", [0] * 4), Cell("b", [0] * 4), Cell("none", [1, 0] * 2)],
        "No vendor can be recommended, because every vendor scored 0%. "
        "Read a trial with evalcore show, to check the judge and the gold.",
    ),
    outcome(
        "all zero but one that is out",
        [Cell("a", [0] * 2), Cell("b", [0] * 2), Cell("c", OUT[:2])],
        f"{out_of_credit('c')} No vendor can be recommended, because a and b scored 0%. "
        "Read a trial with evalcore show, to check the judge and the gold.",
    ),
    outcome(
        "an unranked vendor with the top score",
        [Cell("a", [1, 1, 0]), Cell("b", [1, 0, 0]), Cell("c", [1, *OUT[:2]])],
        "c is incomplete and not ranked, with 2 of 3 trials unscored: c is out of credit (HTTP 402: Top up). "
        "Add credit to that account, and then run: evalcore resume FOLDER No vendor can be recommended yet, "
        f"because c could still be the best. a has the top score of those that are ranked: "
        f"67% right, {PRICE}",
    ),
    outcome(
        "a top score that is far behind on a few shared tasks",
        [Cell("a", [0, 0] + [1] * 8), Cell("b", [1, 0, 1, 1])],
        f"There is no clear winner yet. If you must choose now, pick a: 80% right, {PRICE} b scored 25 "
        "points more on the tasks that they share, which could be chance on 4 tasks, and costs the same; "
        "settling it would take about 41 more tasks if the gap seen is the true one, and 1,700 ($21) at "
        f"worst. {RACE_ON}",
    ),
    outcome(
        "the only vendor does harm, which says nothing of others",
        [Cell("a", [1] * 2 + [0] * 18), Cell("none", [1] * 20)],
        "Do not buy a for these questions: the model does better with no search (100% right). "
        f"Only a was measured: 10% right, {PRICE}",
    ),
    outcome(
        "the runner-up beats no search, though the leader is not shown to",
        [Cell("a", [0] * 6 + [1] * 24), Cell("b", [1] * 23 + [0] * 7), Cell("none", [1] * 15 + [0] * 15)],
        f"There is no clear winner yet. If you must choose now, pick a: 80% right, {PRICE} b is too close to "
        "call and costs the same; about $43 more of testing would likely settle it. "
        "a is not shown to do better than the model with no search (50% right).",
    ),
    outcome(
        "a tie under an unpriced model",
        [Cell("a", GOOD, model_usd=None), Cell("b", GOOD, model_usd=None)],
        "Pick a: 80% right, $5.00 per 1,000 questions for search (the model's cost is unknown). "
        "It ties with b, at the same price for search.",
    ),
    outcome(
        "no gold",
        [Cell("a", [None]), Cell("b", [None])],
        "No vendor can be recommended, because no task has the gold that the judge needs. "
        "Add the gold or choose another judge, and run: evalcore rejudge FOLDER",
    ),
    outcome(
        "one vendor, which is too slow",
        [Cell("a", [1, 0], latency_ms=900)],
        f"Only a was measured: 50% right, {PRICE} a is too slow: 900 ms at p95, over your limit of 500 ms. "
        "To see whether another is a better buy: evalcore resume FOLDER vendor=NAME",
        max_latency_ms=500,
    ),
    outcome(
        "one vendor out",
        [A, B, Cell("c", OUT)],
        f"{out_of_credit('c')} No vendor can be recommended yet, because c could still be the best. "
        f"a has the top score so far: 80% right, {PRICE}",
    ),
    outcome(
        "every vendor out",
        [Cell("a", OUT[:2]), Cell("b", OUT[:2]), Cell("none", [1, 0])],
        f"{out_of_credit('a')} {out_of_credit('b')} "
        "No vendor can be recommended, because too little was measured.",
    ),
    outcome(
        "the only rival has no hits",
        [Cell("a", [1, 0]), Cell("b", [NO_HITS] * 2)],
        "b never returned a hit, so it is not ranked: searches that all fail or find nothing point to an "
        "outage or a wrong setting. Check vendor.params and the base URL. Only a has a score to go by: "
        f"50% right, {PRICE} There is no ranking until another is measured too.",
    ),
    outcome(
        "failures that could have decided",
        [A, Cell("b", [VENDOR_ERROR] * 30 + GOOD[30:])],
        "Failed calls are enough to have changed the verdict on a against b. Of 100 trials of b, 30 had a "
        "failed call. Run those trials again with: evalcore resume FOLDER redo=vendor_errors. If the "
        "searches fail or come back empty again, that is how the vendor behaves, and its score is what you "
        "would get. No vendor can be recommended while those trials are in doubt. "
        f"a has the top score so far: 80% right, {PRICE}",
    ),
    outcome(
        "a top score that loses on the shared tasks",
        [Cell("a", GOOD[::-1]), Cell("b", [1] * 15 + [0] * 5)],
        "No vendor can be recommended: a has the top score, but loses to b on the tasks that they share. "
        "Run them all on the same tasks: evalcore resume FOLDER limit=N",
    ),
    outcome(
        "search does harm",
        [Cell("a", POOR), Cell("b", [0] * 100), Cell("none", GOOD)],
        "Buy no search for these questions: the model does better with no search (80% right). "
        f"If you need search all the same, pick a: 40% right, {PRICE} It clearly beats b.",
    ),
    outcome(
        "search may not help",
        [A, B, Cell("none", NEAR)],
        f"Pick a: 80% right, {PRICE} It clearly beats b. "
        "No vendor is shown to do better than the model with no search (78% right).",
    ),
    outcome(
        "an unpriced winner",
        [Cell("a", GOOD, search_usd=None), B],
        "Pick a: 80% right, at an unknown cost (set its vendor.price). It clearly beats b.",
        monthly_tasks=1000,
    ),
    outcome(
        "an unpriced equal",
        [Cell("a", GOOD, search_usd=None), Cell("b", GOOD)],
        f"Pick b: 80% right, {PRICE} It ties with a. The cost of a is unknown, and could change the pick.",
    ),
    outcome(
        "an unpriced model",
        [Cell("a", GOOD, model_usd=None), Cell("b", GOOD, model_usd=None, search_usd=0.001)],
        "Pick b: 80% right, $1.00 per 1,000 questions for search (the model's cost is unknown). At 50,000 "
        "questions a month, the bill is $50.00 for search alone. It ties with a, and costs 80% less for "
        "search.",
        monthly_tasks=50_000,
    ),
    outcome(
        "the best is too slow",
        [Cell("a", GOOD, latency_ms=900), B],
        "No vendor is shown to be both good and fast enough. a has the top score (80% right), but is too "
        "slow: 900 ms at p95, over your limit of 500 ms. If that limit is firm, b has the top score within "
        f"it: 40% right, {PRICE}",
        max_latency_ms=500,
    ),
    outcome(
        "all are too slow",
        [Cell("a", [1, 1]), Cell("b", [1, 0])],
        "No vendor is shown to be fast enough. a has the top score (100% right), but is too slow: 200 ms at "
        "p95, over your limit of 50 ms. Raise max_latency_ms, or add a faster vendor.",
        max_latency_ms=50,
    ),
]


@pytest.mark.parametrize(("cells", "settings", "says"), OUTCOMES)
def test_the_closing_text_opens_with_what_to_do(cells, settings, says):
    (board,) = leaderboards(load(*cells, **settings), flagged={})
    opening = board.sentences[: board.sentences.index(board.recommendation) + 1]
    assert " ".join(opening) == says
    assert (board.pick is not None) is ("pick " in says.lower())


PILOT = [Cell("a", [1] * 9 + [0]), Cell("b", [1] * 7 + [0] * 3)]
WIDE_RANGE = "37 more tasks if the gap seen is the true one, and 1,100 ($14) at worst"


@pytest.mark.parametrize(
    ("cells", "dataset_tasks", "says"),
    [
        (PILOT, 1000, f"{WIDE_RANGE}. The dataset has 990 more. {RACE_ON}"),
        (PILOT, 47, f"{WIDE_RANGE}. The dataset has 37 more. {RACE_ON}"),
        (PILOT, 46, f"{WIDE_RANGE}. The dataset has 36 more."),
        ([A, Cell("b", NEAR)], 100, "850 more tasks ($11) at worst. The dataset has no more."),
    ],
)
def test_a_worst_case_is_called_one_and_set_beside_what_the_dataset_has(cells, dataset_tasks, says):
    sweep = load(*(replace(cell, dataset_tasks=dataset_tasks) for cell in cells))
    (board,) = leaderboards(sweep, flagged={})
    assert board.recommendation.partition("; ")[2] == f"settling it would take about {says}"


def test_a_lift_that_is_not_established_is_said_of_that_vendor_alone():
    (board,) = leaderboards(load(Cell("a", [1, 1, 0]), Cell("none", [1, 0, 0])), flagged={})
    assert board.sentences[-1].endswith("it is not established that its search helps.")


def test_a_vendor_with_fewer_tasks_is_named_and_the_table_counts_them():
    (board,) = load(Cell("a", [1] * 4), Cell("b", [1, 0, 0])).findings.boards
    assert board.sentences[1].startswith("Not every vendor was measured on all 4 tasks: b on 3.")
    assert board.leaderboard.frame["Tasks"].tolist() == [4, 3]


def test_the_baseline_takes_no_place_among_the_vendors_but_keeps_its_rank_in_the_summary():
    sweep = load(Cell("none", [1, 1]), Cell("a", [1, 0]), Cell("b", [0, 0]), monthly_tasks=100_000)
    table = sweep.findings.boards[0].leaderboard
    assert [row[:2] for row in table.rows()] == [["1", "a"], ["2", "b"], ["", "none (no-search baseline)"]]
    assert table.frame["Cost per month"].tolist() == [600, 600, 100]
    assert sweep.summary["rank"].tolist() == [1, 2, 3]
