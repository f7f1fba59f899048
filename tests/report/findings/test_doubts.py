"""When failures are enough to have changed a verdict, the closing text says so first."""

import io
import re
from pathlib import Path

import pytest
from rich.console import Console

from evalcore import Sweep
from evalcore.report.render.files import write_reports
from evalcore.report.render.terminal import print_results
from tests.folders import Cell, Run, load, task
from tests.report.troubles import (
    CHAT,
    NO_ANSWER,
    NO_HITS,
    NOT_RUN,
    REJECTED,
    SEARCH,
    SECOND_SEARCH_FAILED,
    UNSCORED,
    VENDOR_ERROR,
)

GOOD = [1] * 80 + [0] * 20
POOR = [1] * 40 + [0] * 60
DOUBT = "enough to have changed the verdict"


def spoiled(runs, trouble, count):
    return [trouble] * count + runs[count:]


def closing(*cells, **settings):
    (board,) = load(*cells, **settings).findings.boards
    return board, " ".join(board.sentences)


@pytest.mark.parametrize(
    ("trouble", "name", "count", "advice"),
    [
        (VENDOR_ERROR, "Failed calls", "30 had a failed call", "redo=vendor_errors"),
        (SECOND_SEARCH_FAILED, "Failed calls", "30 had a failed call", "redo=vendor_errors"),
        (REJECTED, "Failed calls", "30 had a failed call", "redo=vendor_errors"),
        (NO_HITS, "Empty searches", "30 had an empty search", "redo=vendor_errors"),
        (NO_ANSWER, "Empty answers", "30 gave an empty answer", "evalcore show"),
    ],
)
def test_a_lead_that_trouble_made_is_not_established(trouble, name, count, advice):
    board, text = closing(Cell("a", GOOD), Cell("b", spoiled(GOOD, trouble, 30)))
    assert board.sentences[0] == f"{name} are {DOUBT} on a against b. Of 100 trials of b, {count}."
    assert advice in board.sentences[1]
    assert "A lead over b is not established." in text
    assert "is established" not in text
    assert "more tasks" not in text
    assert board.pick is None
    assert board.comparisons[["verdict", "caveat"]].to_numpy().tolist() == [["undecided", "in doubt"]]
    (holds,) = [table.frame for table in board.tables if table.kind == "robustness"]
    assert set(holds["Verdict"]) == {"in doubt"}
    without = holds[holds["Counting"] == f"Without the tasks that had {name.lower()}"]
    assert without[["Holds", "Tasks"]].to_numpy().tolist() == [["tie", 70]]


@pytest.mark.parametrize("trouble", [VENDOR_ERROR, NO_HITS, NO_ANSWER, UNSCORED])
def test_a_few_failures_beside_a_wide_gap_raise_no_alarm(trouble):
    board, text = closing(Cell("a", spoiled(GOOD, trouble, 4)), Cell("b", [*POOR[:-4], *[trouble] * 4]))
    assert board.sentences[0].startswith("Pick a:")
    assert DOUBT not in text
    assert board.pick == "a"


def test_the_leaders_own_failures_do_not_weaken_its_lead():
    _, text = closing(Cell("a", [1] * 55 + [VENDOR_ERROR] * 45), Cell("b", POOR))
    assert "The lead is established." in text


def test_a_failure_in_a_trial_with_full_marks_changes_nothing():
    recovered = Run(1, calls=SECOND_SEARCH_FAILED.calls)
    _, text = closing(Cell("a", [1] * 48 + [0] * 52), Cell("b", spoiled(POOR, recovered, 40)))
    assert "The lead is established." in text


def test_the_leaders_unscored_trials_may_have_been_its_misses():
    board, text = closing(Cell("a", [UNSCORED] * 9 + [1] * 39 + [0] * 52), Cell("b", POOR))
    assert board.sentences[0].startswith(f"Unscored trials are {DOUBT} on a against b.")
    assert "evalcore resume FOLDER" in board.sentences[1]
    assert "is established" not in text


@pytest.mark.parametrize(("rest", "established"), [(NOT_RUN, True), (UNSCORED, False)])
def test_tasks_that_no_cell_ran_only_make_the_sample_smaller(rest, established):
    a = [1] * 52 + [0] * 39 + [rest] * 9
    b = [1] * 40 + [0] * 51 + [rest] * 9
    _, text = closing(Cell("a", a), Cell("b", b))
    assert ("The lead is established." in text) is established


def test_failures_that_hide_a_lead_are_said_first_too():
    board, _ = closing(Cell("a", [1] * 60 + [0] * 40), Cell("b", spoiled(GOOD, VENDOR_ERROR, 22)))
    assert DOUBT in board.sentences[0]


def test_equivalence_is_withdrawn_too():
    shared = [1] * 300
    board, text = closing(Cell("a", shared + [0] * 40), Cell("b", shared + [NO_HITS] * 40))
    assert DOUBT in board.sentences[0]
    assert "equivalent" not in text
    assert board.pick is None


@pytest.mark.parametrize(("last", "pick"), [(0, "b"), (VENDOR_ERROR, None)])
def test_a_cheaper_rival_that_is_close_only_as_scored_is_not_picked(last, pick):
    # a leads through tasks that b did not run. On those they share, they are undecided either way.
    a = [1] * 10 + [0] * 14 + [1] * 130 + [0] * 40 + [last] * 6 + [1] * 100
    b = [0] * 10 + [1] * 14 + [1] * 130 + [0] * 46
    board, _ = closing(Cell("a", a), Cell("b", b, search_usd=0.001))
    assert board.comparisons["caveat"].tolist() == [""]
    assert board.pick == pick
    assert (DOUBT in board.sentences[0]) is (pick is None)


def test_a_cell_that_is_not_ranked_may_have_been_the_best():
    board, text = closing(Cell("a", GOOD), Cell("b", POOR), Cell("c", [1] * 10 + [NOT_RUN] * 90))
    assert board.sentences[0].startswith("c is incomplete and not ranked, with 90 of 100 trials unscored")
    assert "c could still be the best" in board.recommendation
    assert "A lead over c is not established. It beats b however those trials are counted." in text


def test_unless_it_could_not_have_caught_up():
    board, text = closing(Cell("a", GOOD), Cell("b", POOR), Cell("c", [0] * 80 + [NOT_RUN] * 20))
    assert board.sentences[0].startswith("Pick a:")
    assert "c is incomplete and not ranked" in text


def test_a_vendor_without_hits_is_explained_first():
    board, text = closing(Cell("a", GOOD), Cell("b", [NO_HITS] * 100))
    assert board.sentences[0].startswith("b never returned a hit, so it is not ranked")
    assert "There is no ranking" in text
    assert board.leaderboard.frame["Vendor"].tolist() == ["a", "b (no hits)"]


def test_whether_search_helps_is_guarded():
    silent = Run(0, answer="", calls=[CHAT])
    board, text = closing(Cell("a", GOOD), Cell("none", spoiled(GOOD, silent, 30)))
    assert board.sentences[0].startswith(f"Empty answers are {DOUBT} on a against none.")
    assert "it is not established that its search helps" in text


@pytest.mark.parametrize(("finish_reason", "verdict"), [("stop", "better"), ("length", "undecided")])
def test_with_no_search_saying_nothing_is_no_failure_unless_the_reply_was_cut_off(finish_reason, verdict):
    silent = Run(0, answer="", calls=[CHAT | {"usage": None, "finish_reason": finish_reason}])
    sweep = load(Cell("a", [1] * 12), Cell("none", [silent] * 12))
    assert sweep.comparisons["verdict"].tolist() == [verdict]
    assert sweep.summary["empty_answers"].tolist() == [0, 12]


def test_a_doubt_about_no_search_leaves_the_lead_among_vendors_alone():
    silent = Run(0, answer="", calls=[CHAT])
    board, text = closing(Cell("a", GOOD), Cell("b", POOR), Cell("none", spoiled(GOOD, silent, 30)))
    assert "The lead is established." in text
    assert board.pick == "a"


def test_cells_that_stand_side_by_side_are_guarded():
    short = Cell("a", spoiled(GOOD, VENDOR_ERROR, 30), "a short", budget="short")
    board, text = closing(Cell("a", GOOD, "a long"), short)
    assert DOUBT in board.sentences[0]
    assert "which is established" not in text


def all_three_reports(sweep):
    write_reports(sweep)
    console = Console(file=io.StringIO(), width=100)
    print_results(sweep, console)
    written = [Path(sweep.folder, name).read_text(encoding="utf-8") for name in ("report.md", "report.html")]
    return [" ".join(text.split()) for text in (console.file.getvalue(), *written)]


def test_every_report_says_it_first_and_shows_no_verdict():
    sweep = load(Cell("a", GOOD), Cell("b", spoiled(GOOD, SECOND_SEARCH_FAILED, 30)))
    assert sweep.findings.boards[0].leaderboard.headings[2:5] == [
        "Score",
        "95% interval",
        "Trials with failed calls",
    ]
    for text in all_three_reports(sweep):
        assert text.index(DOUBT) < text.index("a leads with")
        assert not re.search(r"lead is established|\| better|>better</td>|<td class=\"better", text)


def test_a_gap_between_two_leaderboards_is_guarded_before_either():
    cells = [
        Cell("a", GOOD, "a long"),
        Cell("b", [0] * 100, "b long"),
        Cell("a", spoiled(GOOD, VENDOR_ERROR, 30), "a short", budget="short"),
        Cell("b", [0] * 100, "b short", budget="short"),
    ]
    for text in all_three_reports(load(*cells)):
        assert text.index(f"{DOUBT} on a long against a short") < text.index("leads with")


def test_different_gold_is_said_first_with_its_fix():
    corrected = [task(number, gold=("new",) if number < 10 else ("right",)) for number in range(100)]
    sweep = load(Cell("a", POOR), Cell("b", GOOD, tasks=corrected))
    for text, folder in zip(all_three_reports(sweep), [sweep.folder, "FOLDER", "FOLDER"], strict=True):
        assert (
            "no verdict on a against b, because they were graded against different gold in 10 tasks" in text
        )
        assert f"evalcore rejudge {folder}" in text
        assert "leads with" not in text


def test_the_fix_for_different_gold_works(cli, exa, questions):
    def rows(gold):
        return [
            {"id": f"t{n}", "question": f"How many items fit widget {n}?", "answer": gold} for n in range(3)
        ]

    usual = ["model=lexical", "judge=contains"]
    cli("-m", "vendor=exa_auto,exa_fast", *usual, *questions(rows("51")))
    # As an older evalcore left it: one cell has the corrected gold, and the other has not.
    stale = Sweep("sweep").manifest.cells[0]
    questions(rows("50"))
    assert cli("rejudge", "sweep").code == 0
    manifest = Path("sweep/sweep.json")
    current = Sweep("sweep").manifest.cells[0]
    manifest.write_text(manifest.read_text().replace(current.tasks, stale.tasks, 1))
    assert "different gold" in " ".join(cli("report", "sweep").out.split())

    searches = len(exa.requests)
    assert "different gold" not in " ".join(cli("rejudge", "sweep").out.split())
    assert Sweep("sweep").summary["score"].tolist() == [1, 1]
    assert len(exa.requests) == searches


def test_a_trial_that_the_judge_alone_left_out_is_mentioned():
    no_score = Run(None, answer="Every hit is a redirect.", calls=[SEARCH])
    notes = load(Cell("a", [1, 1, None]), Cell("b", [1, no_score, None])).findings.notes
    assert notes == [
        "The score of b leaves out 1 trial that the judge could not grade. Every hit is a redirect."
    ]
