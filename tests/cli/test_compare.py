import re

import pytest

from tests.folders import Cell, Run, task, write_sweep

MISSING = Run(status="missing")


@pytest.fixture
def compare(cli):
    def run(before, after, *options, **settings):
        folders = write_sweep(before, "before"), write_sweep(after, "after", **settings)
        return cli("compare", *folders, *options)

    return run


def row(text, start):
    return re.search(rf"^\s*{re.escape(start)}\s(.*)", text, re.M)[1].split()


def test_an_established_regression_fails_only_the_gate(compare, cli):
    before = [Cell("a", [1] * 19 + [0]), Cell("b", [1] * 20)]
    result = compare(before, [Cell("b", [1] * 20), Cell("a", [0] * 12 + [1] * 8)], "--flips=3")
    assert result.code == 0
    assert row(result.out, "a")[:4] == ["20", "95.0%", "40.0%", "-55.0"]
    assert (row(result.out, "a")[-1], row(result.out, "b")[-1]) == ("worse", "undecided")
    assert "12 lost, 1 gained" in result.out and "10 more" in result.out
    assert re.findall(r"Question (\d+)", result.out) == ["0", "1", "19"]
    assert cli("compare", "before", "after", "--fail-on=score").code == 1
    assert cli("compare", "after", "before", "--fail-on=score").code == 0


def test_a_drop_that_may_be_chance_passes_with_a_warning(compare):
    result = compare([Cell("a", [1] * 20)], [Cell("a", [1] * 19 + [0])], "--fail-on=score")
    assert result.code == 0
    assert "No regression is established" in result.out and "do not rule out a drop" in result.out


def test_the_later_sweep_sets_the_margin(compare):
    result = compare([Cell("a", [1] * 20)], [Cell("a", [1] * 20)], margin=0.3)
    assert row(result.out, "a")[-1] == "equivalent"
    assert row(result.out, "margin") == ["0.05", "0.3", "all"]


def test_only_the_tasks_that_both_scored_against_the_same_gold_count(compare):
    reworded = [task(0, question="Reworded?"), task(1), task(2, gold=("other",)), task(3)]
    result = compare([Cell("a", [0, 1, 1])], [Cell("a", [1, 1, 0, 0], tasks=reworded)])
    assert row(result.out, "a")[:3] == ["1", "100.0%", "100.0%"]
    assert "leaves out 1 task whose gold has changed" in result.out
    assert "(2 in both)" in result.out and "changed in 1 " in result.out


@pytest.mark.parametrize(
    ("after", "reason"),
    [
        ([Cell("a", [1, 1, MISSING])], "incomplete in the second"),
        ([Cell("a", [1], tasks=[task(9)])], "no task has a score in both"),
        ([Cell("a", [0], tasks=[task(0, gold=("new",))])], "the gold of every shared task"),
        ([Cell("a", [None] * 3)], "no task has a score in both"),
        ([Cell("a", [1] * 3, judges=("lenient",))], "no judge graded both"),
        ([Cell("a", [1] * 3), Cell("b", [MISSING] * 3)], "incomplete, and only in the second"),
    ],
)
def test_the_gate_fails_where_it_cannot_tell(compare, after, reason):
    result = compare([Cell("a", [1] * 3)], after, "--fail-on=score")
    assert result.code == 1 and reason in result.out


def test_sweeps_with_no_cell_in_common_are_refused(compare):
    result = compare([Cell("a", [1]), Cell("b", [1])], [Cell("c", [1])], "--fail-on=score")
    assert result.code == 2 and "share a vendor" in result.err


def test_cells_match_by_what_they_are_and_not_by_label(compare):
    before = [
        Cell("a", [0], label="a_small", budget="small"),
        Cell("a", [1], label="a_large", budget="large"),
        Cell("b", [1], model="old"),
    ]
    result = compare(before, [Cell("a", [1], budget="large"), Cell("b", [1], model="new")])
    assert row(result.out, "a_large → a")[:3] == ["1", "100.0%", "100.0%"]
    assert row(result.out, "model.name") == ["old", "new", "b"]
    assert "not compared: a_small" in result.out


def test_a_judge_that_both_sweeps_have_is_used(compare):
    after = Cell("a", [Run(1, others={"exact": 0})], judges=("lenient", "exact"))
    assert row(compare([Cell("a", [1])], [after]).out, "a")[:3] == ["1", "100.0%", "0.0%"]


def test_private_questions_stay_out_of_a_ci_log(compare):
    result = compare([Cell("a", [1], private=True)], [Cell("a", [0], private=True)])
    assert "t0" in result.out and "Question" not in result.out
