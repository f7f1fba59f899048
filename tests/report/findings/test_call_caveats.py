import pytest

from evalcore import Sweep
from evalcore.report.findings.analysis import Findings
from tests.emulators.exa import error
from tests.folders import Cell, Run, load
from tests.report.troubles import CHAT, SEARCH, after_a_timeout


def notes(*cells, **settings):
    return Findings(load(*cells, **settings)).notes


@pytest.mark.parametrize(
    ("ceiling", "expected"),
    [
        (0.5, "Spent $0.60, which is over the ceiling of $0.50."),
        (0.6, "Spent $0.60."),
        (None, "Spent $0.60."),
    ],
)
def test_spend_over_the_ceiling_is_stated(ceiling, expected):
    assert Findings(load(Cell("a", [1] * 100), max_cost_usd=ceiling)).spend == expected


@pytest.mark.parametrize(
    ("prices", "cost", "in_table"),
    [
        ((0.25, 0.25), "about $0.50", "$0.50"),
        ((0.25, None), "at least $0.25", "unknown"),
        ((None, None), "an unknown amount", "unknown"),
    ],
)
def test_possibly_billed_tries_are_counted_and_priced(prices, cost, in_table):
    findings = Findings(load(Cell("a", [after_a_timeout(usd) for usd in prices])))
    assert findings.spend == (
        f"Spent $0.0120, and {cost} was possibly billed for 2 tries that timed out, broke or gave no cost."
    )
    (spend,) = [table for table in findings.tables if table.kind == "spend"]
    assert spend.rows()[0][-2:] == ["2", in_table]


def test_replies_cut_by_max_tokens_are_counted():
    cut = Run(0, calls=[SEARCH, CHAT | {"finish_reason": "length"}])
    (note,) = notes(Cell("a", [1, cut, cut]), Cell("b", [1, 1, 1]))
    assert note.startswith("The model's reply was cut off by max_tokens in 2 trials of a.")


def warned(*texts):
    return Run(1, calls=[SEARCH | {"warnings": texts}, CHAT])


def test_each_distinct_warning_is_told_once_with_its_cells():
    a = Cell("a", [warned("site: was dropped"), warned("site: was dropped", "x is ignored")])
    assert notes(a, Cell("b", [1, warned("site: was dropped")])) == [
        "The vendor warned, in 2 calls of a and 1 call of b: site: was dropped",
        "The vendor warned, in 1 call of a: x is ignored",
    ]


def test_warnings_that_differ_for_each_query_do_not_flood_the_report():
    found = notes(Cell("a", [warned(f"query {n} was cut") for n in range(25)]))
    assert found[10:] == ["The folder's records hold 15 rarer warnings from vendors."]


def test_a_warning_cannot_quote_a_private_dataset():
    found = notes(Cell("a", [warned("Zebra was dropped")], private=True))
    assert found[0].startswith("The vendor warned, in 1 call of a")
    assert "Zebra" not in " ".join(found)


def test_the_latency_limit_goes_by_the_wait():
    hanging = Cell("hanging", [1] * 60 + [after_a_timeout()] * 30, search_usd=0.001)
    (board,) = Findings(load(Cell("steady", [1] * 90), hanging, max_latency_ms=500)).boards
    assert board.decision.pick == "steady"
    assert board.leaderboard.frame["p95 ms"].tolist() == [30_200, 200]


def test_the_first_failure_rate_outlives_a_redo(cli, exa, questions):
    exa.sabotage = lambda request: error(500, "DOWN") if "widget 2?" in request.json["query"] else None
    cli("vendor=exa_auto", "model=lexical", "judge=contains", "retries=0", *questions(5))
    assert Findings(Sweep("sweep")).notes == []

    exa.sabotage = lambda request: None
    assert cli("resume", "sweep", "redo=vendor_errors").code == 0
    sweep = Sweep("sweep")
    assert (sweep.summary["score"][0], sweep.summary["trials_with_failed_calls"][0]) == (1, 0)
    assert Findings(sweep).notes == [
        "The score of exa_auto counts trials that were run again. "
        "The first time, of 5 trials, 1 (20.0%) had a failed call."
    ]
