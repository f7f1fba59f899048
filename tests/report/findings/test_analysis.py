import re

import pytest

from evalcore import Sweep
from tests.emulators.vendor import PAGES
from tests.folders import Cell, Run, task, write_sweep

GOOD = [1] * 90 + [0] * 10
NEAR = [0] * 8 + [1] * 88 + [0] * 4  # two points behind, with fourteen disagreements
POOR = [1] * 50 + [0] * 50


def findings(*cells, **settings):
    return Sweep(write_sweep(cells, **settings)).findings


def closing(*cells, **settings):
    (board,) = findings(*cells, **settings).boards
    return board, " ".join(board.sentences)


def rows(tables, kind):
    (table,) = [table for table in tables if table.kind == kind]
    return [dict(zip(table.headings, row, strict=True)) for row in table.rows()]


def test_an_established_lead():
    board, text = closing(Cell("b", POOR, search_usd=0), Cell("a", GOOD))
    assert "a leads with 90.0%, 40.0 points ahead of b" in text
    assert "The lead is established." in text
    assert "more tasks" not in text
    assert board.pick == "a"


def test_an_undecided_lead_says_what_would_settle_it():
    _, text = closing(Cell("a", GOOD), Cell("b", NEAR), Cell("c", POOR))
    assert "A lead over b is not established." in text
    more, usd = re.search(
        r"About ([\d,]+) more tasks would settle a against b, for about \$(\d+)", text
    ).groups()
    more = int(more.replace(",", ""))
    assert int(usd) == pytest.approx(more * 2 * 0.006, abs=1)
    times = 1 + more // 100
    grown = Sweep(write_sweep([Cell("a", GOOD * times), Cell("b", NEAR * times)], "grown"))
    assert grown.comparisons["verdict"][0] == "equivalent"
    assert more < 2000


def test_ten_tasks_in_agreement_settle_nothing():
    board, text = closing(Cell("a", [1] * 10), Cell("b", [1] * 10, search_usd=0))
    assert "b and a tie for the lead" in text
    assert text.startswith("There is no clear winner yet.")
    assert board.pick == "b"  # of cells that tie, the cheaper is taken as the leader


@pytest.mark.parametrize(
    ("settings", "pick"), [({}, "cheap"), ({"max_latency_ms": 500}, "dear"), ({"max_latency_ms": 50}, None)]
)
def test_the_pick_is_the_cheapest_shown_within_the_margin_and_the_latency_limit(settings, pick):
    board, _ = closing(
        Cell("dear", GOOD, search_usd=0.01),
        Cell("cheap", GOOD, search_usd=0.002, latency_ms=900),
        Cell("unpriced", GOOD, search_usd=None),
        Cell("unproven", NEAR, search_usd=0.001),
        Cell("none", GOOD),
        **settings,
    )
    assert board.pick == pick


def test_no_search_is_a_baseline_and_never_the_leader():
    board, text = closing(Cell("none", GOOD), Cell("a", POOR))
    assert board.leader == "a"
    assert "a is 40.0 points behind no search" in text
    assert [(row["Vendor"], row["Lift"], row["Verdict"]) for row in rows(board.tables, "lift")] == [
        ("a", "-40.0", "worse")
    ]


def test_an_outage_gives_no_ranking_and_names_its_cause():
    runs = [1, Run(status="unscored", error="402: out of credit"), Run(status="missing")]
    found = findings(Cell("a", runs), Cell("b", runs))
    assert found.boards[0].leader is None
    assert found.boards[0].sentences == [
        "a and b are incomplete and not ranked, with 4 of 6 trials unscored: 402: out of credit. "
        "Fix the cause, and then run: evalcore resume FOLDER",
        "No vendor can be recommended, because too little was measured.",
    ]


def test_an_incomplete_cell_cannot_lead():
    board, text = closing(Cell("a", [1, *[Run(status="missing")] * 99]), Cell("b", GOOD), Cell("c", POOR))
    assert list(board.summary["cell"]) == ["b", "c", "a"]
    assert "a is incomplete and not ranked" in text


def test_budgets_are_compared_but_not_ranked():
    found = findings(Cell("a", GOOD, "a long"), Cell("a", POOR, "a short", budget="short"))
    assert found.boards[0].leader is None
    assert found.boards[0].sentences[0].startswith("budget=search_only beat budget=short for a by 40 points")
    assert rows(found.tables, "across")[0]["Verdict"] == "better"


def test_models_are_ranked_under_one_vendor():
    board, _ = closing(Cell("none", POOR, "small", model="small"), Cell("none", GOOD, "big", model="big"))
    assert board.leader == "big"


def test_whether_the_winner_holds():
    def run(score, **fields):
        return Run(score, **fields, others={"contains": 1 - score})

    a = [run(1, flags=("benchmark_in_hits",))] * 2 + [run(1)] * 4 + [run(0)] * 4
    b = [run(0)] * 2 + [run(1)] * 5 + [run(0, status="vendor_error")] * 3
    judges = ("exact", "contains")
    board, text = closing(Cell("a", a, judges=judges), Cell("b", b, judges=judges))
    assert [(row["Counting"], row["Holds"], row["Score"]) for row in rows(board.tables, "robustness")] == [
        ("As reported", "yes", "60.0%"),
        ("With vendor errors left out", "no", "71.4%"),
        ("With unscored trials as misses", "yes", "60.0%"),
        ("Without the tasks that had failed calls", "yes", "85.7%"),
        ("With flagged tasks removed", "no", "62.5%"),
        ("Judged by contains", "no", "50.0%"),
    ]
    assert "With vendor errors left out, b has the top score instead." in text


def test_every_lost_trial_is_counted_under_one_cause():
    runs = [1, None, 0, Run(0, cause="misread"), Run(0, cause="misread"), Run(0, cause="never_retrieved")]
    (row,) = rows(findings(Cell("a", runs)).tables, "causes")
    counts = {name: count for name, count in row.items() if count != "0"}
    assert counts == {"Vendor": "a", "Lost": "4", "Never retrieved": "1", "Shown but misread": "2"} | {
        "Cause unknown": "1"
    }


def test_vendors_that_agree_against_the_gold_are_flagged():
    a = ["Paris", "Paris", "I don't know.", "", "Paris"]
    b = ["It is paris.", "Rome", "I don't know.", "", "Paris"]
    found = findings(
        Cell("a", [Run(0, answer=answer) for answer in a]),
        Cell("b", [Run(number == 4, answer=answer) for number, answer in enumerate(b)]),
        Cell("none", [1] * 5),
    )
    assert found.flagged == {("a", "t0"): {"against_gold"}, ("b", "t0"): {"against_gold"}}
    assert [row["Task"] for row in rows(found.tables, "flagged")] == ["t0"]


def tagged():
    metadata = [{"topic": "art" if n < 3 else "law", "url": n, "tags": ["all", f"x{n}"]} for n in range(4)]
    return Cell("a", [1, 1, 0, 0], tasks=[task(n, metadata=fields) for n, fields in enumerate(metadata)])


def test_scores_are_broken_down_by_columns_with_few_values():
    assert rows(findings(tagged()).tables, "by") == [
        {"topic": "art", "Tasks": "3", "a": "66.7%"},
        {"topic": "law", "Tasks": "1", "a": "0.0%"},
    ]


def test_any_column_can_be_asked_for():
    found = findings(tagged(), by=("tags", "topik"))
    assert rows(found.tables, "by")[0] == {"tags": "all", "Tasks": "4", "a": "50.0%"}
    assert found.notes == ["No task has the metadata column 'topik'. Did you mean 'topic'?"]


def test_latency_is_doubted_only_where_our_own_lag_could_explain_it():
    found = findings(
        Cell("busy", [1], lag_ms=90),
        Cell("slow", [1], lag_ms=90, latency_ms=3000),
        Cell("instant", [1], lag_ms=90, latency_ms=1),
    )
    assert found.notes[0].startswith("Latency could not be trusted for busy:")


def test_a_real_run_closes_with_its_lift_and_its_causes_of_loss(cli, exa, questions):
    exa.search = lambda query: [] if "widget 0?" in query else PAGES
    result = cli("-m", "vendor=exa,none", "model=lexical", "judge=contains", *questions(10))
    assert "exa_auto is 90.0 points ahead of no search" in result.out
    (row,) = rows(Sweep("sweep").findings.tables, "causes")
    assert (row["Lost"], row["Never retrieved"]) == ("1", "1")
