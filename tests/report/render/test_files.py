from pathlib import Path

import pytest

from evalcore import Sweep
from evalcore.report.render.files import write_reports
from tests.folders import Cell, Run, task, write_sweep
from tests.pages import file_text

FILES = ["summary.csv", "trials.csv", "comparisons.csv", "report.md", "report.html"]


@pytest.mark.parametrize("shared", [False, True])
def test_a_private_datasets_text_stays_out_of_every_file_unless_shared(shared):
    tasks = [
        task(n, question="Hushed?", gold=("Hushed",), metadata={"a": f"Hushed{n % 2}"}) for n in range(20)
    ]
    runs = [Run(0, answer="Hushed word")] * 19 + [Run(status="unscored", error="Hushed error")]
    sweep = Sweep(write_sweep([Cell(v, runs, tasks=tasks, private=True) for v in "ab"], share_private=shared))
    write_reports(sweep)
    holding = [name for name in FILES if "Hushed" in file_text(Path("sweep", name))]
    assert holding == (["trials.csv", "report.md", "report.html"] if shared else [])
    assert sweep.trials["question"][0] == "Hushed?"
