"""Any text comes out as it went in: through each format, the store, the results and a resume."""

import contextlib
import csv
import io
import json
import tempfile
from pathlib import Path

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import evalcore
from evalcore import Columns, Refusal, read_table

TEMPTING = ["007", "1.10", "1e3", "NA", "nan", "null", "None", "no", "TRUE", "2024-03-01", "=1+1", "-5", "@a"]
TEMPTING += ["'a", '"a"', "a,b;c\td|e", "[1]", "{a}", "${x}", "a\u2028b\x85c", "a\nb", "e\u0301", "𝒳", "#N/A"]
MARKS = st.text("\"',;\t\n\\ a")


def cells(characters):
    """Text that the reader has no reason to trim."""
    text = st.one_of(st.sampled_from(TEMPTING), MARKS, st.text(characters, max_size=20))
    return text.map(lambda cell: cell if cell and visible(cell[0] + cell[-1]) else f"<{cell}>")


def visible(text):
    return text.isprintable() and " " not in text


ANY = cells(st.characters(codec="utf-8", exclude_characters="\r"))  # line ends are made uniform
XML = cells(st.characters(exclude_categories=["C"]))


def delimited(separator, encoding):
    def write(path, rows):
        with path.open("w", encoding=encoding, newline="") as file:
            csv.writer(file, delimiter=separator).writerows([rows[0], *(row.values() for row in rows)])

    return write


def xlsx(path, rows):
    book = openpyxl.Workbook()
    for row in [list(rows[0]), *(list(row.values()) for row in rows)]:
        book.active.append(row)
    for cell in (cell for row in book.active for cell in row):
        cell.data_type = "s"
    book.save(path)


WRITERS = {
    "q.csv": delimited(",", "utf-8"),
    "semicolons.csv": delimited(";", "utf-8-sig"),
    "q.tsv": delimited("\t", "utf-16"),
    "q.json": lambda path, rows: path.write_text(json.dumps(rows)),
    "q.jsonl": lambda path, rows: path.write_bytes(
        "\n".join(json.dumps(r, ensure_ascii=False) for r in rows).encode()
    ),
    "q.yaml": lambda path, rows: path.write_text(yaml.safe_dump(rows)),
    "q.parquet": lambda path, rows: pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path),
    "q.xlsx": xlsx,
}
SHARED_FOLDER = {"suppress_health_check": [HealthCheck.function_scoped_fixture]}


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=25, **SHARED_FOLDER)
@given(data=st.data())
def test_through_the_reader(name, data):
    cell = XML if name == "q.xlsx" else ANY
    drawn = data.draw(st.lists(st.tuples(cell, cell, cell), min_size=1, max_size=4))
    WRITERS[name](Path(name), [dict(zip(("question", "answer", "note"), row, strict=True)) for row in drawn])
    columns = Columns(question="question", separator="")
    tasks = columns.tasks(read_table(Path(name), columns.expected()))
    assert [(task.question, *task.gold, task.metadata["note"]) for task in tasks] == drawn


PIECES = [
    "question",
    "answer",
    "id",
    "metadata",
    "urls",
    "a",
    "1",
    "null",
    "true",
    "?",
    "- ",
    ": ",
    "&a ",
    "*a",
]


@pytest.mark.parametrize("suffix", ["csv", "txt", "json", "yaml"])
@settings(**SHARED_FOLDER)
@given(text=st.lists(st.sampled_from([*PIECES, *'",;\t\n[]{}'])).map("".join))
def test_any_file_is_read_or_refused(suffix, text):
    (path := Path(f"q.{suffix}")).write_text(text)
    with contextlib.suppress(Refusal):
        assert all(task.question for task in Columns().tasks(read_table(path, Columns().expected())))


def test_through_a_sweep_and_its_resume(cli, exa):
    check_a_sweep_and_its_resume(cli, exa, TEMPTING)


@pytest.mark.slow
@settings(max_examples=3, **SHARED_FOLDER)
@given(texts=st.lists(ANY, min_size=8, max_size=12, unique=True))
def test_any_text_through_a_sweep_and_its_resume(cli, exa, texts):
    check_a_sweep_and_its_resume(cli, exa, texts)


def check_a_sweep_and_its_resume(cli, exa, texts):
    folder = Path(tempfile.mkdtemp(dir="."))
    WRITERS["q.csv"](folder / "q.csv", [{"id": text, "question": text, "answer": text} for text in texts])
    exa.answer = lambda question: question
    exa.requests.clear()
    out = folder / "sweep"
    dataset = ["dataset=file", f"dataset.path={folder}/q.csv", "dataset.columns.separator=''", "limit=4"]
    evalcore.run([*dataset, "vendor=exa", "vendor.rps=null", "solver=direct", "judge=exact", f"out={out}"])
    assert cli("resume", out, "limit=null").code == 0
    trials = evalcore.load(out).trials
    for column in ("task_id", "question", "gold", "answer"):
        assert sorted(trials[column]) == sorted(texts)
    assert (set(trials["score"]), len(exa.requests)) == ({1}, len(texts))
    written = csv.DictReader(io.StringIO((out / "trials.csv").read_bytes().decode("utf-8-sig"), newline=""))
    # A spreadsheet needs a leading apostrophe to keep what starts like a formula as text.
    assert sorted(row["answer"].lstrip("'") for row in written) == sorted(text.lstrip("'") for text in texts)
