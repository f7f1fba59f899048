"""From a drawn sheet to the reports. Every label here is simulated."""

import csv
import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from evalcore import Refusal, Sweep
from evalcore.report.findings.analysis import Findings
from evalcore.report.labelling import Item, draw, read_sheet, score_of, store_labels, write_sheet
from evalcore.stats.correction import corrected_comparison
from evalcore.store.reader import Store
from tests.conftest import ROOT
from tests.folders import Cell, Run, task, write_sweep

RIGHT = Run(1, answer="right")
WRONG = Run(0, answer="wrong")
FALSE_PASS = Run(1, answer="bluff")
SHEET = Path("sweep/labels.csv")


def rows_of(path=SHEET):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def save(rows, path=SHEET, **dialect):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def filled(rows):
    return [row | {"label": "y" if row["answer"] == "right" else "n"} for row in rows]


def drawn(*cells, tasks=60):
    return rows_of(draw(Sweep(write_sweep(cells)), tasks).path)


def read(rows):
    store_labels(Store(Path("sweep")), save(rows))
    return Sweep("sweep")


def labelled(*cells, tasks=60):
    return read(filled(drawn(*cells, tasks=tasks)))


def table(sweep, title):
    (found,) = [table for table in Findings(sweep).tables if table.title == title]
    return found.frame.to_dict("records")


def with_other_cells(*cells):
    """The folder's labels, beside these trials."""
    labels = sorted(Path("sweep/records").glob("*.jsonl"))[1:]
    shutil.move("sweep", "before")
    folder = write_sweep(cells)
    for path in labels:
        shutil.copy(Path("before/records", path.name), folder / "records")
    return Sweep(folder)


def test_the_sheet_is_blind_and_holds_each_answer_once():
    rows = drawn(Cell("acme", [[RIGHT, RIGHT]] * 40), Cell("zeta", [[RIGHT, WRONG]] * 40), tasks=20)
    assert list(rows[0]) == ["item", "question", "gold", "answer", "label"]
    assert len(rows) == 40
    assert not any(row["label"] for row in rows)
    assert "acme" not in SHEET.read_text()
    assert {row["answer"] for row in rows[::2]} == {"right", "wrong"}
    numbers = [int(row["question"].strip("Question ?")) for row in rows[::2]]
    assert numbers != sorted(numbers)


def test_a_lead_that_the_judge_made_is_withdrawn_first(cli):
    write_sweep([Cell("a", [RIGHT, FALSE_PASS] * 50), Cell("b", [RIGHT, WRONG] * 50)])
    assert Sweep("sweep").decision.text.startswith("Pick a:")
    assert cli("label", "sweep", "--tasks", "40").code == 0

    assert cli("label", "sweep", "--read", save(filled(rows_of()))).code == 0

    sweep = Sweep("sweep")
    assert "right by your labels" in sweep.decision.text and "beats" not in sweep.decision.text
    findings = Findings(sweep)
    assert findings.boards[0].leaderboard.headings[2] == "By your labels"
    assert findings.warnings[0].startswith("The judge agrees with your labels on")
    assert {flag for flags in findings.flagged.values() for flag in flags} == {"disputed"}
    (pair,) = sweep.comparisons.to_dict("records")
    assert (pair["diff"], pair["verdict"], pair["caveat"]) == (0.5, "undecided", "not borne out")
    assert pair["corrected_diff"] == pytest.approx(0, abs=0.01)
    a, b = sorted(table(sweep, "The judge against your labels"), key=lambda row: row["Vendor"])
    bluffs = sum(row["answer"] == "bluff" for row in rows_of())
    assert (a["Tasks"], a["False passes"], a["False fails"], b["Agreement"]) == (40, bluffs, 0, 1)
    assert a["95% interval"][0] < 0.5 < a["95% interval"][1] < 0.75
    for name in ("report.md", "report.html"):
        assert "Gaps corrected by your labels" in Path("sweep", name).read_text()


def test_a_real_lead_holds_whichever_cell_comes_first():
    sweep = labelled(Cell("b", [RIGHT, WRONG] * 50), Cell("a", [RIGHT] * 100), tasks=40)
    assert sweep.decision.text.startswith("Pick a: 100% right by your labels, at $6.00 per 1,000. It beats b")

    asked = {row["question"] for row in rows_of()}
    judged = np.array([0, -1] * 50)
    labels = np.where([f"Question {n}?" in asked for n in range(100)], judged, np.nan)
    assert sweep.comparisons["corrected_ci_low"][0] == pytest.approx(
        corrected_comparison(judged, labels, 0.05).ci_low
    )


def test_labels_that_reverse_an_undecided_gap_come_first():
    sweep = labelled(Cell("a", [RIGHT, FALSE_PASS] * 20), Cell("b", [RIGHT] * 39 + [WRONG]))
    assert sweep.decision.text.startswith("Pick b: 98% right by your labels")


def test_a_task_counts_only_where_all_of_its_answers_have_labels():
    rows = filled(drawn(Cell("a", [RIGHT] * 50), Cell("b", [[RIGHT, WRONG]] * 50), tasks=31))
    for row in [row for row in rows if row["answer"] == "wrong"][:2]:
        row["label"] = ""
    sweep = read(rows)
    assert list(sweep.summary["labelled_tasks"]) == [31, 29]
    assert list(sweep.summary["corrected_score"].notna()) == [True, False]
    assert list(sweep.comparisons["corrected_verdict"]) == [""]
    notes = " ".join([*Findings(sweep).warnings, *Findings(sweep).notes])
    assert "no correction for b: it needs labels on 30 tasks" in notes
    assert "2 answers without a label" in notes


@pytest.mark.parametrize("is_sorted", [False, True])
def test_half_a_sheet_corrects_a_score_unless_it_was_sorted_by_its_answers(is_sorted):
    rows = filled(drawn(Cell("a", [RIGHT, FALSE_PASS] * 50), tasks=80))
    if is_sorted:
        rows.sort(key=lambda row: row["answer"])
    sweep = read(rows[:40] + [row | {"label": ""} for row in rows[40:]])
    assert sweep.summary["corrected_score"].isna()[0] == is_sorted
    assert ("differ from those left blank" in " ".join(Findings(sweep).warnings)) == is_sorted


def test_a_group_is_drawn_whole_and_counts_once():
    tasks = [task(n, group=str(n // 3)) for n in range(30)]
    sweep = labelled(Cell("a", [RIGHT] * 30, tasks=tasks), tasks=4)
    assert (len(rows_of()), sweep.summary["labelled_tasks"][0]) == (12, 4)


def test_a_vendors_error_stays_a_miss():
    rows = drawn(Cell("a", [RIGHT, Run(0, status="vendor_error")] * 3))
    assert {row["answer"] for row in rows} == {"right", "(no answer)"}
    assert read([row | {"label": "y"} for row in rows]).summary["corrected_score"][0] == 0.5


def test_changed_answers_void_their_labels_and_what_is_left_corrects_nothing():
    labelled(Cell("a", [RIGHT, WRONG] * 40), tasks=80)
    sweep = with_other_cells(Cell("a", [RIGHT, FALSE_PASS] * 40))
    assert sweep.summary["labelled_tasks"][0] == 40
    assert np.isnan(sweep.summary["corrected_score"][0])
    assert "40 of your 80 labels are void" in " ".join(Findings(sweep).notes)

    again = rows_of(draw(sweep, tasks=1).path)
    assert [row["answer"] for row in again] == ["bluff"] * 40
    assert np.isnan(Sweep("sweep").summary["corrected_score"][0])
    assert read(filled(again)).summary["corrected_score"][0] == 0.5


def test_labels_outlive_a_judge_and_show_which_agrees_best():
    labelled(Cell("a", [RIGHT, FALSE_PASS] * 3))
    runs = [Run(1, answer="right", others={"f1": 1}), Run(1, answer="bluff", others={"f1": 0})] * 3
    sweep = with_other_cells(Cell("a", runs, judges=("contains", "f1")))
    rows = table(sweep, "Which judge agrees best")
    assert [(row["Judge"], row["Agreement"]) for row in rows] == [("f1", 1), ("contains", 0.5)]


def test_a_sheet_comes_back_as_a_spreadsheet_saved_it():
    rows = filled(drawn(Cell("a", [RIGHT, WRONG] * 3)))
    expected = {row["item"]: float(row["label"] == "y") for row in rows}
    workbook = openpyxl.Workbook()
    workbook.active.append(["Label", "notes", "Item"])
    for row in rows:
        workbook.active.append([row["label"] == "y", "", row["item"]])
    workbook.save("saved.xlsx")
    in_order = sorted(rows, key=lambda row: row["answer"])

    for path in (Path("saved.xlsx"), save(in_order, Path("saved.csv"), delimiter=";")):
        assert {row.item: score_of(row.label) for row in read_sheet(path)} == expected


@pytest.mark.parametrize(
    ("score", "labels"),
    [(1, "y|Yes|1|1.0|correct|TRUE|100%"), (0, "N|no.|0|0,0|Incorrect|NOT_ATTEMPTED"), (0.5, "0,5|.5|50 %")],
)
def test_spellings(score, labels):
    assert {score_of(label) for label in labels.split("|")} == {score}


@pytest.mark.parametrize("label", ["x", "?", "y?", "2", "-1", "nan", "not correct", "."])
def test_what_is_not_plain_is_not_guessed(label):
    with pytest.raises(Refusal):
        score_of(label)


def test_text_stays_text_and_whole():
    long = 'é, "日本";\n' * 5000 + "end"
    shown = {"=1+1": "'=1+1", "007": "'007", "3-4": "'3-4", "May 5": "'May 5", "1969": "1969", "5 km": "5 km"}
    items = [Item(f"x{n}", "Q", "", answer) for n, answer in enumerate([*shown, long])]
    write_sheet(Path("sheet.csv"), items)
    answers = [row["answer"] for row in rows_of(Path("sheet.csv"))]
    assert answers[:-2] == list(shown.values())
    assert "".join(answers[-2:]) == long
    assert Path("sheet.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert len(read_sheet(Path("sheet.csv"))) == 8


def test_bad_rows_are_named_and_nothing_is_stored():
    rows = filled(drawn(Cell("a", [RIGHT] * 3)))
    rows[0]["label"] = "maybe"
    rows[1]["item"] = "x1"
    rows.append(rows[2] | {"label": "n"})
    with pytest.raises(Refusal, match=r"(?s)row 2: cannot.*'maybe'.*row 3: the item.*row 5: row 4 gives"):
        read(rows)
    assert not Store(Path("sweep")).labels.scores


def test_drawing_again_never_replaces_labels():
    first = drawn(Cell("a", [RIGHT] * 9), tasks=2)
    assert rows_of(draw(Sweep("sweep"), 3).path)[:2] == first  # a blank sheet is replaced
    before = save(filled(first)).read_bytes()
    with pytest.raises(Refusal, match="not stored yet"):
        draw(Sweep("sweep"), 5)

    further = draw(read(filled(first)), 5)

    assert (further.path.name, further.answers) == ("labels-2.csv", 3)
    assert SHEET.read_bytes() == before


def test_hits_alone_cannot_be_labelled():
    with pytest.raises(Refusal, match="no scored answers"):
        drawn(Cell("a", [Run(1, answer="")]))


def test_a_folder_of_format_1_takes_labels(cli):
    (manifest,) = (ROOT / "tests/store/formats/1-judges").rglob("sweep.json")
    shutil.copytree(manifest.parent, "sweep")
    before = Sweep("sweep").summary["score"]
    assert cli("label", "sweep").code == 0
    sweep = read([row | {"label": "n"} for row in rows_of()])
    assert sweep.summary["score"].equals(before)
    assert (sweep.summary["corrected_score"] == 0).all()
