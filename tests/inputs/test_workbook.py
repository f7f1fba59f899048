"""Excel workbooks."""

import io
import zipfile
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from evalcore import Refusal

ROWS = [["question", "answer"], ["A?", "x"]]
DISPLAYED = [
    (1969, "General", "1969"),
    (0.1 + 0.2, "General", "0.3"),
    (0.00001, "General", "0.00001"),
    ("007", "@", "007"),
    (7, "000", "007"),
    (1.1, "0.00", "1.10"),
    (2.5, "0", "3"),
    (-1234.5, "#,##0.0#", "-1,234.5"),
    (0.155, "0.0%", "15.5%"),
    (1200, '"$"#,##0_);[Red]\\("$"#,##0\\)', "$1,200"),
    (-1200, '"$"#,##0_);[Red]\\("$"#,##0\\)', "($1,200)"),
    (9.5, "#,##0.00\\ [$€-407]", "9.50 €"),
    (12, '0 "days"', "12 days"),
    (2_500_000, '0.0,,"M"', "2500000"),
    (12345, "0.00E+00", "12345"),
    (1.5, "# ?/?", "1.5"),
    (5551234, "000-0000", "5551234"),
    (True, "General", "TRUE"),
    ("#N/A", "General", "#N/A"),
    (date(2024, 3, 1), "mm-dd-yy", "2024-03-01"),
    (date(2024, 3, 1), "dd/mm/yyyy", "01/03/2024"),
    (date(2024, 3, 1), "[$-409]mmmm\\ d\\,\\ yyyy;@", "March 1, 2024"),
    (date(2024, 3, 1), "mmm-yy", "Mar-24"),
    (datetime(2024, 3, 1, 15, 7), "yyyy-mm-dd h:mm AM/PM", "2024-03-01 3:07 PM"),
    (time(0, 3, 43), "mm:ss", "03:43"),
    (timedelta(hours=26, minutes=5), "[h]:mm", "26:05"),
    (CellRichText("H", TextBlock(InlineFont(b=True), "2"), "O"), "General", "H2O"),
]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def test_cells_are_read_as_typed(load):
    book = workbook(Set=[["question", "answer"], *([f"Q{n}?", case[0]] for n, case in enumerate(DISPLAYED))])
    for row, (_, code, _) in enumerate(DISPLAYED, 2):
        book["Set"].cell(row, 2).number_format = code
    book.save("q.xlsx")
    assert [task.gold[0] for task in load("q.xlsx")] == [shown for *_, shown in DISPLAYED]


def test_the_table_is_found_behind_a_cover_sheet_and_under_a_title(load):
    book = workbook(
        Cover=[["Read me"]], Old=ROWS, Set=[["Our set"], [], [None, *ROWS[0]], [None, "B?", "y", "hm"]]
    )
    book["Old"].sheet_state = "hidden"
    book.save("q.xlsx")
    (task,) = load("q.xlsx")
    assert (task.question, task.gold, task.metadata) == ("B?", ("y",), {"column 4": "hm"})


def test_one_of_several_sheets_must_be_chosen(load):
    workbook(Easy=ROWS, Hard=[ROWS[0], ["B?", "y"]]).save("q.xlsx")
    with pytest.raises(Refusal, match=r"'Easy' and 'Hard'\. Choose one with dataset\.table"):
        load("q.xlsx")
    assert load("q.xlsx", table="hard")[0].question == "B?"
    with pytest.raises(Refusal, match="Did you mean 'Hard'"):
        load("q.xlsx", table="Hardd")


def test_a_formula_with_no_value_is_not_read_as_empty(load):
    workbook(Set=[ROWS[0], ["A?", "=1+1"]]).save("q.xlsx")
    with pytest.raises(Refusal, match="cell B2 holds a formula that was never calculated"):
        load("q.xlsx")


def test_another_zip_file_is_refused(load):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("content.xml", "<office/>")
    with pytest.raises(Refusal, match="not an xlsx workbook"):
        load("q.ods", data.getvalue())


def test_a_workbook_as_excel_stores_it(load):
    """openpyxl writes no phonetic guides, escapes or calculated formulas, so this one is spelt out."""
    book = workbook(Set=[[date(2024, 3, 1)]])
    book["Set"]["A1"].number_format = "mm-dd-yy"
    book.epoch = CALENDAR_MAC_1904
    book.save(saved := io.BytesIO())
    with zipfile.ZipFile(saved) as archive:
        members = {name: archive.read(name).decode() for name in archive.namelist()}
    members["[Content_Types].xml"] = members["[Content_Types].xml"].replace(
        "</Types>", f'<Override PartName="/xl/sharedStrings.xml" ContentType="{SHARED_STRINGS}"/></Types>'
    )
    members["xl/sharedStrings.xml"] = (
        f'<sst xmlns="{SHEET_MAIN_NS}"><si><t>question</t></si><si><t>answer</t></si>'
        "<si><r><t>東京</t></r><r><t>_x000D_\n_x005F_x0041_?</t></r>"
        '<rPh sb="0" eb="2"><t>トウキョウ</t></rPh></si></sst>'
    )
    members["xl/worksheets/sheet1.xml"] = (
        f'<worksheet xmlns="{SHEET_MAIN_NS}"><dimension ref="A1"/><sheetData>'
        '<row r="1"><c r="A1" t="s"><v>0</v></c><c r="C1" t="s"><v>1</v></c></row>'
        '<row r="5"><c t="s"><v>2</v></c><c s="1"/><c><f>1+1</f><v>2</v></c></row>'
        '<row r="6"><c r="A6" t="str"><f>A5</f><v>When?</v></c><c r="B6" t="str"><f>""</f><v/></c>'
        '<c r="C6" s="1"><v>366</v></c></row></sheetData></worksheet>'
    )
    with zipfile.ZipFile("q.xlsx", "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    tasks = [(task.question, task.gold) for task in load("q.xlsx")]
    assert tasks == [("東京\n_x0041_?", ("2",)), ("When?", ("1905-01-01",))]
