import io

import pytest
from rich.cells import cell_len
from rich.console import Console

from evalcore import Sweep
from evalcore.report.render.terminal import print_results
from tests.folders import Cell, Run, write_sweep


def printed(cells, width=100):
    console = Console(file=io.StringIO(), width=width, force_terminal=True, color_system=None)
    print_results(Sweep(write_sweep(cells)), console, verbose=True)
    return console.file.getvalue()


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


def test_a_command_names_the_folder_so_that_it_can_be_copied():
    folder = write_sweep([Cell("a", [1, 0]), Cell("b", [0, 1])]).rename("my sweep")
    console = Console(file=io.StringIO(), width=100)
    print_results(Sweep(folder), console)
    assert "evalcore resume 'my sweep' limit=" in " ".join(console.file.getvalue().split())
