import shutil

import evalcore
from evalcore.report.findings.caveats import first_failure_rates
from tests.folders import Cell, Run, load, write_sweep


def copy_records(folder):
    for path in list((folder / "records").iterdir()):
        shutil.copy(path, path.with_stem(f"{path.stem} (copy)"))


def test_a_copy_of_a_records_file_doubles_no_cost():
    folder = write_sweep([Cell("a", [1, 0])])
    copy_records(folder)
    sweep = evalcore.load(folder)
    (row,) = sweep.summary.itertuples()
    assert (row.search_cost_usd, row.cost_per_1000_tasks_usd) == (0.01, 6)
    assert sweep.trials["searches"].tolist() == [1, 1]
    assert len(sweep.calls) == 4


def test_a_cell_has_only_its_own_calls_and_a_judges_are_not_used():
    sweep = load(Cell("a", [1]), Cell("b", [Run(status="missing"), 1], judge_asks_a_model=True))
    cell = sweep.cells[1]
    assert cell.calls["id"].tolist() == ["1-0-5", "1-0-6", "1-0-8"]
    assert cell.calls["account"].tolist() == ["search", "model", "judge"]
    assert cell.calls["slot"].tolist() == [2, 2, 2]
    assert cell.calls["used"].tolist() == [True, True, False]


def test_a_copy_of_a_records_file_is_not_taken_for_a_second_run():
    failed = Run(0, "vendor_error", calls=[{"kind": "search", "fault": "timeout"}])
    folder = write_sweep([Cell("a", [1, failed])])
    copy_records(folder)
    assert list(first_failure_rates(evalcore.load(folder))) == []
