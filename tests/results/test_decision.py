"""Outcomes of a sweep, each with all that its decision says."""

from dataclasses import replace

import pytest

from tests.folders import Cell, Run, load
from tests.report.troubles import (
    CHAT,
    NO_ANSWER,
    NO_HITS,
    NOT_RUN,
    SECOND_SEARCH_FAILED,
    UNSCORED,
    VENDOR_ERROR,
)

GOOD = [1] * 80 + [0] * 20
NEAR = [0] * 8 + [1] * 78 + [0] * 14  # two points behind, with fourteen disagreements
AS_GOOD = [0] * 8 + [1] * 80 + [0] * 12
POOR = [1] * 40 + [0] * 60
NO_CREDIT = {"kind": "search", "fault": "credit", "error": 'HTTP 402: {"error": {"message": "Top up"}}'}
OUT = [Run(status="unscored", error="out of credit", calls=[NO_CREDIT])] + [NOT_RUN] * 99

A = Cell("a", GOOD)
B = Cell("b", POOR)


def outcome(name, cells, pick, says, **settings):
    return pytest.param(cells, settings, pick, says, id=name)


OUTCOMES = [
    outcome(
        "a clear win",
        [A, B, Cell("c", POOR, search_usd=0)],
        "a",
        "Pick a: 80% right, at $6.00 per 1,000, or $1,200 a month. It beats c by 40 points.",
        monthly_tasks=200_000,
    ),
    outcome(
        "a cheaper rival within half the margin",
        [A, B, Cell("c", NEAR, search_usd=0.004)],
        "c",
        "Best guess: c, with 78% right, at $5.00 per 1,000. It is 2 points behind a, and costs 17% less. "
        "a could still be 5 points better. About 480 more questions ($9) should settle it: evalcore "
        "resume sweep limit=580",
    ),
    outcome(
        "a dearer rival that is close",
        [A, Cell("c", NEAR, search_usd=0.008)],
        "a",
        "Best guess: a, with 80% right, at $6.00 per 1,000. It is 2 points ahead of c, and costs 33% "
        "less. c could still be 5 points better. About 480 more questions ($8) should settle it: evalcore"
        " resume sweep limit=580",
    ),
    outcome(
        "a dataset with too few more",
        [replace(A, dataset_tasks=150), Cell("c", NEAR, dataset_tasks=150)],
        "a",
        "Best guess: a, with 80% right, at $6.00 per 1,000. It is 2 points ahead of c, and costs the "
        "same. c could still be 5 points better. About 480 more questions ($6) should settle it, but the "
        "dataset has only 50 more.",
    ),
    outcome(
        "a wide gap on few tasks",
        [Cell("a", [1, 1, 1, 1, 0]), Cell("b", [1, 1, 0, 0, 0], search_usd=0.02)],
        "a",
        "Best guess: a, with 80% right, at $6.00 per 1,000. It is 40 points ahead of b, and costs 71% "
        "less. b could still be 5 points better. About 91 more questions ($3) should settle it: evalcore "
        "resume sweep limit=96",
    ),
    outcome(
        "one task in 250 ahead and far dearer",
        [Cell("a", [1] * 200 + [0] * 50, search_usd=0.0075), Cell("b", [1] * 199 + [0] * 51)],
        "b",
        "Pick b: 80% right, at $6.00 per 1,000. It is 0.4 points behind a, and costs 29% less. It is "
        "shown to be within 5 points of the best.",
    ),
    outcome(
        "over half the margin behind but shown within it",
        [Cell("a", [1] * 800 + [0] * 200), Cell("b", [1] * 770 + [0] * 230, search_usd=0.002)],
        "b",
        "Pick b: 77% right, at $3.00 per 1,000. It is 3 points behind a, and costs 50% less. It is shown "
        "to be within 5 points of the best.",
    ),
    outcome(
        "a tie that may hide a gap",
        [A, B, Cell("c", AS_GOOD, search_usd=0.002)],
        "c",
        "Best guess: c, with 80% right, at $3.00 per 1,000. It ties with a, and costs 50% less. a could "
        "still be 5 points better. About 550 more questions ($9) should settle it: evalcore resume sweep "
        "limit=650",
    ),
    outcome(
        "a three-way tie",
        [A, Cell("b", GOOD, search_usd=0.002), Cell("c", GOOD)],
        "b",
        "Pick b: 80% right, at $3.00 per 1,000. It ties with a, and costs 50% less. It is shown to be "
        "within 5 points of the best.",
    ),
    outcome(
        "partial credit",
        [Cell("a", [0.6] * 100), Cell("b", [0.3] * 100)],
        "a",
        "Pick a: a score of 60%, at $6.00 per 1,000. It beats b by 30 points.",
    ),
    outcome(
        "all zero but the baseline",
        [Cell("a", [0] * 4), Cell("b", [0] * 4), Cell("none", [1, 0] * 2)],
        None,
        "No pick: a and b scored 0%. Check the judge and the gold with: evalcore show sweep TASK",
    ),
    outcome(
        "no gold",
        [Cell("a", [None]), Cell("b", [None])],
        None,
        "No pick: no question has the gold that the judge needs. Add it or choose another judge, and run:"
        " evalcore rejudge sweep",
    ),
    outcome(
        "one vendor",
        [A],
        None,
        "a has no rival: 80% right, at $6.00 per 1,000.",
    ),
    outcome(
        "one vendor out",
        [A, B, Cell("c", OUT)],
        "a",
        "Best guess: a, with 80% right, at $6.00 per 1,000. It beats b by 40 points. c was not measured: "
        "c is out of credit (HTTP 402: Top up). Add credit to that account, and then run: evalcore resume"
        " sweep Until then, c could still be the better choice.",
    ),
    outcome(
        "one that could not have caught up",
        [A, B, Cell("c", [0] * 80 + [NOT_RUN] * 20)],
        "a",
        "Pick a: 80% right, at $6.00 per 1,000. It beats b by 40 points. c is incomplete and not ranked, "
        "with 20 of 100 trials unscored: the run stopped before it got that far. Finish it, with a higher"
        " max_cost_usd if it stopped at its ceiling: evalcore resume sweep",
    ),
    outcome(
        "every vendor out",
        [Cell("a", OUT[:2]), Cell("b", OUT[:2]), Cell("none", [1, 0])],
        None,
        "No pick: too little was measured. a was not measured: a is out of credit (HTTP 402: Top up). Add"
        " credit to that account, and then run: evalcore resume sweep b was not measured: b is out of "
        "credit (HTTP 402: Top up). Add credit to that account, and then run: evalcore resume sweep",
    ),
    outcome(
        "the only rival has no hits",
        [A, Cell("b", [NO_HITS] * 100)],
        "a",
        "Best guess: a, with 80% right, at $6.00 per 1,000. b never returned a hit, so it is not ranked. "
        "Check vendor.params and the base URL. Until then, b could still be the better choice.",
    ),
    outcome(
        "failures that could have decided",
        [A, Cell("b", [VENDOR_ERROR] * 30 + GOOD[30:])],
        "a",
        "Best guess: a, with 80% right, at $6.00 per 1,000. As scored, it is 30 points ahead of b, and "
        "costs the same. 30 trials of b had a failed call, which could change the decision. Run: evalcore"
        " resume sweep redo=vendor_errors",
    ),
    outcome(
        "failures that hide a lead",
        [Cell("a", [1] * 60 + [0] * 40), Cell("b", [SECOND_SEARCH_FAILED] * 22 + GOOD[22:])],
        "a",
        "Best guess: a, with 60% right, at $6.00 per 1,000. As scored, it is 2 points ahead of b, and "
        "costs 15% less. 22 trials of b had a failed call, which could change the decision. Run: evalcore"
        " resume sweep redo=vendor_errors",
    ),
    outcome(
        "empty answers that could have decided",
        [A, Cell("b", [NO_ANSWER] * 30 + GOOD[30:])],
        "a",
        "Best guess: a, with 80% right, at $6.00 per 1,000. As scored, it is 30 points ahead of b, and "
        "costs the same. 30 trials of b gave an empty answer, which could change the decision. Read them "
        "with evalcore show.",
    ),
    outcome(
        "a tie that rests on empty searches",
        [Cell("a", [1] * 300 + [0] * 40), Cell("b", [1] * 300 + [NO_HITS] * 40)],
        "a",
        "Best guess: a, with 88% right, at $6.00 per 1,000. As scored, it ties with b, and costs the "
        "same. 40 trials of b had an empty search, which could change the decision. Run: evalcore resume "
        "sweep redo=vendor_errors",
    ),
    outcome(
        "a few failures beside a wide gap",
        [Cell("a", [VENDOR_ERROR] * 4 + GOOD[4:]), Cell("b", POOR[:-4] + [NO_HITS] * 4)],
        "a",
        "Pick a: 76% right, at $6.00 per 1,000. It beats b by 36 points.",
    ),
    outcome(
        "the failures of the pick itself",
        [Cell("a", [1] * 55 + [VENDOR_ERROR] * 45), B],
        "a",
        "Pick a: 55% right, at $6.00 per 1,000. It beats b by 15 points.",
    ),
    outcome(
        "unscored trials that may have been misses",
        [Cell("a", [UNSCORED] * 9 + [1] * 39 + [0] * 52), B],
        "a",
        "Best guess: a, with 43% right, at $6.00 per 1,000. As scored, it is 8.8 points ahead of b on the"
        " 91 questions that both have, and costs the same. a has 9 of 100 trials unscored: The model is "
        "down. Fix the cause, and then run: evalcore resume sweep Until then, b could still be the better"
        " choice.",
    ),
    outcome(
        "tasks that no cell ran",
        [Cell("a", [1] * 52 + [0] * 39 + [NOT_RUN] * 9), Cell("b", POOR[:91] + [NOT_RUN] * 9)],
        "a",
        "Pick a: 57% right, at $6.00 per 1,000. It beats b by 13 points. a and b have 18 of 200 trials "
        "unscored: the run stopped before it got that far. Finish it, with a higher max_cost_usd if it "
        "stopped at its ceiling: evalcore resume sweep",
    ),
    outcome(
        "a top score that loses on the shared tasks",
        [Cell("a", GOOD[::-1]), Cell("b", [1] * 15 + [0] * 5)],
        "b",
        "Pick b: 75% right, at $6.00 per 1,000. It beats a by 75 points on the 20 questions that both have.",
    ),
    outcome(
        "search does harm",
        [Cell("a", POOR), Cell("b", [0] * 100), Cell("none", GOOD)],
        "a",
        "The model does better with no search (80% right). If you want search all the same, pick a: 40% "
        "right, at $6.00 per 1,000. It beats b by 40 points.",
    ),
    outcome(
        "search may not help",
        [A, B, Cell("none", NEAR)],
        "a",
        "Pick a: 80% right, at $6.00 per 1,000. It beats b by 40 points. a is not shown to beat the model"
        " with no search (78% right).",
    ),
    outcome(
        "doubt about no search alone",
        [A, B, Cell("none", [Run(0, answer="", calls=[CHAT])] * 30 + GOOD[30:])],
        "a",
        "Pick a: 80% right, at $6.00 per 1,000. It beats b by 40 points. a is not shown to beat the model"
        " with no search (50% right).",
    ),
    outcome(
        "an unpriced winner",
        [Cell("a", GOOD, search_usd=None), B],
        "a",
        "Pick a: 80% right, at an unknown cost. It beats b by 40 points.",
        monthly_tasks=1000,
    ),
    outcome(
        "an unpriced equal",
        [Cell("a", GOOD, search_usd=None), Cell("b", GOOD)],
        "b",
        "Pick b: 80% right, at $6.00 per 1,000. It ties with a. It is shown to be within 5 points of the "
        "best. The cost of a is unknown, and could change the choice.",
    ),
    outcome(
        "an unpriced model",
        [Cell("a", GOOD, model_usd=None), Cell("b", GOOD, model_usd=None, search_usd=0.001)],
        "b",
        "Pick b: 80% right, at $1.00 per 1,000 for search alone, or $50.00 a month. It ties with a, and "
        "costs 80% less. It is shown to be within 5 points of the best.",
        monthly_tasks=50_000,
    ),
    outcome(
        "the best is too slow",
        [Cell("a", GOOD, latency_ms=900), B],
        "b",
        "Pick b: 40% right, at $6.00 per 1,000. a (80% right) is over max_latency_ms=500, at 900 ms.",
        max_latency_ms=500,
    ),
    outcome(
        "the best was timed on a stalled machine",
        [Cell("a", GOOD, latency_ms=900, lag_ms=800), B],
        "a",
        "Best guess: a, with 80% right, at $6.00 per 1,000. It beats b by 40 points. It could not be "
        "timed reliably, so it may be over max_latency_ms=500.",
        max_latency_ms=500,
    ),
    outcome(
        "the best is too dear",
        [Cell("a", GOOD, search_usd=0.02), B, Cell("c", [0] * 100)],
        "b",
        "Pick b: 40% right, at $6.00 per 1,000. It beats c by 40 points. a (80% right) is over "
        "max_cost_per_1000_usd=10, at $21.00.",
        max_cost_per_1000_usd=10,
    ),
    outcome(
        "the best may be too dear",
        [Cell("a", GOOD, model_usd=None), B],
        "a",
        "Best guess: a, with 80% right, at $5.00 per 1,000 for search alone. It beats b by 40 points. Its"
        " cost is not fully known, so it may be over max_cost_per_1000_usd=10.",
        max_cost_per_1000_usd=10,
    ),
    outcome(
        "the best takes too long",
        [Cell("a", GOOD, latency_ms=4000), B],
        "b",
        "Pick b: 40% right, at $6.00 per 1,000. a (80% right) is over max_task_seconds=3, at 5 s.",
        max_task_seconds=3,
    ),
    outcome(
        "a cheaper equal is too slow",
        [A, Cell("b", NEAR, search_usd=0.001, latency_ms=900)],
        "a",
        "Pick a: 80% right, at $6.00 per 1,000. b (78% right) is over max_latency_ms=500, at 900 ms.",
        max_latency_ms=500,
    ),
    outcome(
        "all are too slow",
        [A, B],
        None,
        "No pick: nothing is within your limits. a (80% right) is over max_latency_ms=50, at 200 ms.",
        max_latency_ms=50,
    ),
]


@pytest.mark.parametrize(("cells", "settings", "pick", "says"), OUTCOMES)
def test_what_the_decision_says(cells, settings, pick, says):
    sweep = load(*cells, **settings)
    decision = sweep.decision
    assert (decision.pick, " ".join(decision.text.splitlines())) == (pick, says)
    assert decision.is_established is (f"pick {pick}:" in says.lower())
    marked = sweep.summary.query("pick != ''").set_index("cell")["pick"].to_dict()
    assert marked == ({pick: "pick" if decision.is_established else "best guess"} if pick else {})
