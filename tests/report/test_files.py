import csv
import io
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.cells import cell_len
from rich.console import Console

from evalcore import Sweep, write_csv
from evalcore.report.files import write_reports
from evalcore.report.markdown import escape
from evalcore.report.terminal import print_results
from tests.report.folders import Cell, Run, task, write_sweep

FILES = ["summary.csv", "trials.csv", "comparisons.csv", "report.md", "report.html"]


def read_csv(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def printed(cells, width=100):
    console = Console(file=io.StringIO(), width=width)
    print_results(Sweep(write_sweep(cells)), console)
    return console.file.getvalue()


def test_formulas_stay_text_and_everything_else_stays_as_it_is():
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =A1", "\t1", "-5 degrees"]
    plain = ["-5", "+3.5", "-1,000", "-5%", "-", "007", "NA", "a=b", 'a\rb\n"c", d', "é😀"]
    write_csv(Path("out.csv"), pd.DataFrame({"=text": formulas + plain, "number": -1.5, "unknown": None}))
    assert read_csv("out.csv") == [
        {"'=text": text, "number": "-1.5", "unknown": ""} for text in [f"'{f}" for f in formulas] + plain
    ]


@given(st.text("ab1 _*`[]()<>&;|\\~!#-+:/.@$\n") | st.sampled_from(["![a](http://b.c)", "<b>", "&amp;"]))
def test_markdown_shows_any_text_as_it_is(text):
    source = f"| a | b |\n| --- | --- |\n| {escape(text)} | end |"
    cells = [
        token for token in MarkdownIt().enable(["table", "strikethrough"]).parse(source) if token.children
    ]
    shown = [child for token in cells[2:] for child in token.children]
    assert {child.type for child in shown} == {"text"}
    assert "".join(child.content for child in shown) == " ".join(text.split()) + "end"


@pytest.mark.parametrize("shared", [False, True])
def test_a_private_datasets_text_stays_out_of_every_file_unless_shared(shared):
    tasks = [
        task(n, question="Hushed?", gold=("Hushed",), metadata={"a": f"Hushed{n % 2}"}) for n in range(20)
    ]
    runs = [Run(0, answer="Hushed word")] * 19 + [Run(status="unscored", error="Hushed error")]
    sweep = Sweep(write_sweep([Cell(v, runs, tasks=tasks, private=True) for v in "ab"], share_private=shared))
    write_reports(sweep)
    holding = [name for name in FILES if "Hushed" in Path("sweep", name).read_text(encoding="utf-8")]
    assert holding == (["trials.csv", "report.md", "report.html"] if shared else [])
    assert sweep.trials["question"][0] == "Hushed?"


@pytest.mark.parametrize("width", [100, 80, 200])
def test_fourteen_long_labels_fit_the_screen_with_nothing_cut(width):
    runs = [[1, 0]] * 9 + [[Run(0, "vendor_error"), Run(status="missing")]]
    labels = [f"parallel_advanced_{n} search_depth=advanced 検索" for n in range(14)]
    text = printed([Cell(label, runs, latency_ms=12345, search_usd=1.2) for label in labels], width)
    assert max(map(cell_len, text.splitlines())) <= min(width, 100)
    assert "…" not in text
    assert all(f" parallel_advanced_{n} " in text for n in range(14))
    assert text.count("$1,201.00") >= 14


def test_a_label_cannot_style_or_command_the_terminal():
    text = printed([Cell("[red]a\x1b[2J", [1]), Cell("b", [0])])
    assert "\x1b" not in text
    assert "[red]a" in text


def test_report_rebuilds_the_files_under_other_settings(cli):
    write_sweep([Cell("a", [1] * 30), Cell("b", [1] * 30, search_usd=0.001)])
    assert cli("report", "sweep").code == 0
    assert read_csv("sweep/comparisons.csv")[0]["verdict"] == "undecided"
    assert read_csv("sweep/summary.csv")[0]["score_sd"] == ""

    result = cli("report", "sweep", "margin=0.2")
    assert read_csv("sweep/comparisons.csv")[0]["verdict"] == "equivalent"
    sentence = "The cheapest shown to be within 20 points of the lead is b"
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
    assert "a scored 100.0%" in result.out
    assert "report.html" not in result.out
    assert "were not rewritten" in result.err
