from pathlib import Path

import pytest

from evalcore import Sweep
from evalcore.report.findings.analysis import Findings
from tests.folders import Cell, Run, load, write_sweep

JUDGE = """
from evalcore import Judge

class Mine(Judge):
    def columns(self, trials):
        return {"longest": trials["length"].max(), "nothing": None}

    def tables(self, trials):
        return {"Lengths": trials.groupby("cell")[["length"]].sum(), "Answers": trials[["task_id", "answer"]]}
"""


def test_a_judge_adds_its_own_columns_and_tables():
    Path("plugins").mkdir()
    Path("plugins/mine.py").write_text(JUDGE)
    runs = [Run(details={"length": 3}), Run(details={"length": 4})]
    sweep = load(Cell("a", runs, judges=("mine",)), Cell("b", runs, judges=("mine",)))
    assert sweep.summary["longest"].tolist() == [4, 4]
    tables = {table.title: table.rows() for table in Findings(sweep).tables}
    assert tables["Lengths"] == [["a", "7"], ["b", "7"]]
    assert len(tables["Answers"]) == 4

    private = Sweep(write_sweep([Cell("a", runs, judges=("mine",), private=True)], "private"))
    assert [table.title for table in Findings(private).tables if table.kind == "judge"] == ["Lengths"]


@pytest.mark.parametrize("installed", [True, False])
def test_a_judge_that_is_missing_or_raises_costs_one_warning(installed, caplog):
    if installed:
        Path("plugins").mkdir()
        Path("plugins/mine.py").write_text(JUDGE)
    sweep = load(Cell("a", [1], judges=("mine",)), Cell("b", [0], judges=("mine",)))
    assert sweep.decision.pick == "a"
    assert caplog.text.count("The judge 'mine' could not add") == 1
