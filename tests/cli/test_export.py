import csv
from pathlib import Path

import pytest

from tests.emulators.server import Raw

DIRECT = ["vendor=exa", "solver=direct", "judge=exact"]
RESULTS = Path("sweep/export/simpleqa/exa_auto_simpleqa_results.csv")


def rows(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_text_stays_text_and_each_repeat_has_its_row(exa, questions, cli):
    exa.answer = lambda question: "=1+1"
    cli(*DIRECT, "repeats=2", *questions([{"question": "Which code?", "answer": "007"}]))

    result = cli("export", "sweep")

    assert result.out.split() == [str(RESULTS), "sweep/export/simpleqa/summary.csv"]
    cells = [(row["reference_answer"], row["predicted_answer"], row["repeat"]) for row in rows(RESULTS)]
    assert cells == [("007", "'=1+1", "0"), ("007", "'=1+1", "1")]


@pytest.mark.parametrize("shared", [False, True])
def test_a_private_datasets_text_is_withheld_unless_shared(shared, exa, questions, cli):
    cli(*DIRECT, "dataset.private=true", f"share_private={shared}", *questions(1))
    assert cli("export", "sweep").code == 0
    (row,) = rows(RESULTS)
    assert [
        "widget" in row["question"],
        "50" in row["reference_answer"],
        "50" in row["predicted_answer"],
    ] == [shared] * 3
    assert row["is_correct"] == "True"


def test_a_sweep_cut_short_exports_no_accuracy(exa, questions, cli):
    exa.sabotage = lambda request: Raw(402) if len(exa.requests) > 1 else None
    cli(*DIRECT, "concurrency=1", *questions(4))

    assert "incomplete" in cli("export", "sweep").err

    (totals,) = rows("sweep/export/simpleqa/summary.csv")
    assert (totals["accuracy"], totals["total_count"]) == ("", "1")


def test_a_sweeps_own_files_are_never_replaced(exa, questions, cli):
    cli(*DIRECT, *questions(1)[:-1], "out=runs/simpleqa")
    before = {path: path.read_bytes() for path in Path("runs").rglob("*.csv")}

    result = cli("export", "runs/simpleqa", "--to", "runs")

    assert result.code == 2
    assert "Choose another --to" in " ".join(result.err.split())
    assert {path: path.read_bytes() for path in Path("runs").rglob("*.csv")} == before


@pytest.mark.parametrize("link", ["export", "export/simpleqa", "export/simpleqa/summary.csv"])
def test_nothing_is_written_through_a_link_in_the_folder(exa, questions, cli, tmp_path, link):
    cli(*DIRECT, *questions(1))
    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()
    Path("sweep", link).parent.mkdir(parents=True, exist_ok=True)
    Path("sweep", link).symlink_to(elsewhere / "file" if link.endswith(".csv") else elsewhere)

    result = cli("export", "sweep")

    assert (result.code, list(elsewhere.iterdir())) == (2, [])
    assert "is a link" in " ".join(result.err.split())


def test_what_cannot_be_exported_is_refused(exa, questions, cli):
    cli(*DIRECT, *questions(1))
    for arguments, message in [
        (["sweep", "--format", "tavily_eval"], "Did you mean 'tavily_evals'?"),
        (["sweep", "--format", "company_benchmark"], "nothing to write as company_benchmark"),
        (["sweep", "--to", "questions.jsonl"], "Cannot write"),
        (["elsewhere"], "not a sweep's folder"),
    ]:
        result = cli("export", *arguments)
        assert result.code == 2
        assert message in " ".join(result.err.split())
