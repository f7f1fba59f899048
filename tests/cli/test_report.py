from pathlib import Path

import pytest

from tests.folders import Cell, read_csv, write_sweep


def test_report_rebuilds_the_files_under_other_settings(cli):
    write_sweep([Cell("a", [1] * 30), Cell("b", [1] * 30, search_usd=0.001)])
    assert cli("report", "sweep").code == 0
    assert read_csv("sweep/comparisons.csv")[0]["verdict"] == "undecided"
    assert read_csv("sweep/summary.csv")[0]["score_sd"] == ""

    result = cli("report", "sweep", "margin=0.2")
    assert read_csv("sweep/comparisons.csv")[0]["verdict"] == "equivalent"
    sentence = "Pick b:"
    assert sentence in result.out
    assert sentence in Path("sweep/report.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["nowhere"], "not a sweep's folder"),
        (["sweep", "repeats=2"], "margin"),
        (["sweep", "margin=5"], "margin"),
    ],
)
def test_report_refuses_bad_input(cli, args, message):
    write_sweep([Cell("a", [1])])
    result = cli("report", *args)
    assert result.code == 2
    assert message in result.err


def test_a_folder_that_takes_no_files_still_prints(cli):
    write_sweep([Cell("a", [1])])
    Path("sweep/summary.csv").mkdir()  # unlike a permission, this stops root too
    result = cli("report", "sweep")
    assert "a has no rival: 100% right" in result.out
    assert "report.html" not in result.out
    assert "were not rewritten" in result.err
