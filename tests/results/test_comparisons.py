import pytest

from evalcore import Sweep
from tests.folders import Cell, Run, load, task, write_sweep

MISSING = Run(status="missing")


def test_all_the_cells_under_one_judge_are_ranked_and_compared():
    cells = [Cell(v, [1, 0], label=f"{v} {m}", model=m) for v in "ab" for m in ("big", "small")]
    cells += [Cell("a", [1, 1], label="a direct", model="", solver="direct")]
    cells += [Cell("c", [1, 1], model="big", judges=("contains",))]
    sweep = load(*cells)
    axes = sweep.comparisons["axis"].value_counts().to_dict()
    assert axes == dict.fromkeys(["vendor", "model", "solver", "vendor+model", "vendor+solver"], 2)
    assert sweep.summary["rank"].fillna(0).tolist() == [2, 2, 2, 2, 1, 0]


def test_pairs_use_the_tasks_that_both_scored_with_the_same_question():
    reworded = [task(0, question="Something else?"), *map(task, range(1, 20))]
    pair = load(Cell("a", [0, 0] + [1] * 18), Cell("b", [1, MISSING] + [0] * 18, tasks=reworded)).comparisons
    assert pair[["tasks", "diff", "verdict"]].to_numpy().tolist() == [[18, 1, "better"]]


def test_p_is_adjusted_within_each_family():
    good, poor = [1] * 20, [1] * 15 + [0] * 5
    alone = load(Cell("a", good), Cell("b", poor)).comparisons.iloc[0]
    cells = [Cell("a", good), Cell("b", poor), Cell("c", good), Cell("a", poor, "a short", budget="short")]
    pairs = Sweep(write_sweep(cells, "more")).comparisons.set_index(["a", "b"])
    assert (alone["verdict"], pairs["verdict"]["a", "b"]) == ("better", "undecided")
    assert pairs["p_adjusted"]["a", "b"] == pytest.approx(3 * alone["p_adjusted"])
    assert pairs["p_adjusted"]["a", "a short"] == pytest.approx(alone["p_adjusted"])


@pytest.mark.parametrize(("unscored", "rank", "verdict"), [(2, 1, "better"), (3, 0, "undecided")])
def test_over_a_tenth_unscored_is_not_ranked(unscored, rank, verdict):
    sweep = load(Cell("a", [MISSING] * unscored + [1] * (20 - unscored)), Cell("b", [0] * 20))
    assert sweep.summary["rank"].fillna(0)[0] == rank
    assert sweep.comparisons[["diff", "verdict"]].to_numpy().tolist() == [[1, verdict]]
