"""`evalcore decide` and `evalcore.decide`."""

from pathlib import Path

import pandas as pd
import pytest

import evalcore
from tests.folders import Cell, load


def table(**scores):
    rows = [(task, vendor, score) for vendor, own in scores.items() for task, score in enumerate(own)]
    return pd.DataFrame(rows, columns=["task", "vendor", "score"])


def test_a_sweeps_own_trials_give_its_decision(cli):
    sweep = load(Cell("a", [[1, 1]] * 40 + [[1, 0]] * 20), Cell("b", [[0, 1]] * 60, search_usd=0.001))
    trials = sweep.trials.rename(columns={"task_id": "task"})
    trials["cost_usd"] = trials["search_cost_usd"] + trials["model_cost_usd"]
    assert evalcore.decide(trials) == sweep.decision

    trials.to_csv("scores.csv", index=False)
    printed = cli("decide", "scores.csv").out
    assert sweep.decision.text in printed and "83.3%" in printed
    assert "Pick b:" in cli("decide", "scores.csv", "max_cost_per_1000_usd=3").out


def test_a_vendor_that_lacks_its_hard_tasks_is_no_pick():
    decision = evalcore.decide(table(a=[True] * 60 + [False] * 40, b=[True] * 60))
    assert (decision.pick, decision.is_established) == ("a", False)
    assert "lacks 40 scores of b" in decision.text


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("task,vendor\n1,a\n", "needs one column 'score'"),
        ("task,vendor,score\n1,a,85\n", "Row 1 of the table has the score '85'"),
        ("task,vendor,score\n1,a,1\n1,a,0\n", "column 'repeat'"),
        ("task,vendor,score\n1,,1\n", "has no vendor"),
        ("task,vendor,score,cost_usd\n1,a,1,-2\n", "cost_usd '-2'"),
        ("task,vendor,score\n1,a,\n", "has no score"),
    ],
)
def test_a_table_that_cannot_be_trusted_is_refused(cli, text, says):
    Path("scores.csv").write_text(text)
    result = cli("decide", "scores.csv")
    assert result.code == 2 and says in result.err
