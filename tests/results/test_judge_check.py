"""A model judge that looks broken establishes nothing. The labels here are simulated."""

import pytest

from evalcore import Sweep
from evalcore.report.findings.analysis import Findings
from evalcore.report.labelling import draw
from tests.folders import Cell, Run, load, task, write_sweep
from tests.report.labelling.test_labels import FALSE_PASS, RIGHT, WRONG, filled, labelled, read, rows_of

FALSE_FAIL = Run(0, answer="right")


def graded(vendor, runs, judge="simpleqa", **fields):
    return Cell(vendor, runs, judges=(judge,), judge_asks_a_model=True, **fields)


def test_one_grade_for_all_is_said_first():
    (warning,) = load(graded("a", [RIGHT, FALSE_PASS, FALSE_PASS] * 4)).decision.details
    assert "gave 100% to all 12 trials that were checked, and so passed 8 without the gold" in warning


def test_a_judge_that_one_vendor_fools_establishes_no_lead():
    honest = [graded(vendor, [RIGHT, Run(0)] * 15) for vendor in "bcd"]
    sweep = load(graded("a", [FALSE_PASS] * 20 + [RIGHT] * 10), *honest)
    assert "of 30 answers of a that were checked, it passed 20 without" in sweep.decision.text
    assert set(sweep.comparisons["caveat"]) == {"judge in doubt"}
    assert not sweep.decision.is_established and "beats" not in sweep.decision.text


def test_failing_right_answers_is_noticed_too():
    (warning,) = load(graded("a", [FALSE_FAIL] * 15 + [RIGHT] * 5)).decision.details
    assert "failed 15 with the gold" in warning


@pytest.mark.parametrize(
    "cell",
    [
        graded("all right", [RIGHT] * 20),
        graded("other spellings", [RIGHT, RIGHT, WRONG, FALSE_PASS] * 20),
        graded("too few", [FALSE_PASS] * 9),
        graded("copies", [FALSE_PASS] * 20, tasks=[task(n, question="Same?") for n in range(20)]),
        graded("asks something else", [FALSE_PASS, FALSE_FAIL] * 10, judge="supported"),
        Cell("no model", [FALSE_PASS] * 20),
    ],
    ids=lambda cell: cell.vendor,
)
def test_no_false_alarm(cell):
    assert "broken" not in load(cell).decision.text


def test_labels_overrule_the_suspicion():
    sweep = labelled(graded("a", [RIGHT] * 30), graded("b", [Run(0, answer="not right")] * 30))
    assert list(sweep.comparisons["verdict"]) == ["better"]
    assert sweep.decision.text.startswith("Pick a: 100% right by your labels")


def test_a_race_under_a_broken_judge_has_no_pick_and_no_correction():
    write_sweep([graded("a", [FALSE_PASS] * 40), graded("b", [WRONG] * 40)], race="best")
    sweep = read(filled(rows_of(draw(Sweep("sweep"), 60).path)))
    assert "may be broken" in sweep.decision.text
    assert not sweep.decision.is_established
    assert sweep.summary["corrected_score"].isna().all()
    assert "Labels do not correct a race" in " ".join(Findings(sweep).warnings)


@pytest.mark.parametrize(("bluffs", "pick"), [(1, "a"), (5, None)])
def test_labels_that_often_disagree_take_away_a_races_pick(bluffs, pick):
    runs = ([FALSE_PASS] * bluffs + [RIGHT] * (10 - bluffs)) * 20
    write_sweep([Cell("a", runs), Cell("b", [RIGHT, RIGHT, WRONG] * 66 + [RIGHT] * 2)], race="best")
    decision = read(filled(rows_of(draw(Sweep("sweep"), 60).path))).decision
    assert (decision.pick if decision.is_established else None) == pick
    assert ("your labels disagree with it on" in decision.text) == (pick is None)
