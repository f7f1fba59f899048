import gzip
import io
import zipfile
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

from evalcore import Refusal
from evalcore.inputs import limits
from evalcore.inputs.formats import parquet

ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 45))
TOO_MUCH = {
    "cell.csv": ("question\n" + "x" * 1_000_001, "row 2 has a cell of more than 1,000,000 characters"),
    "cell.json": ([{"question": "A?", "notes": ["x" * 1_000_001]}], "item 1 has a cell of more than"),
    "wide.csv": ("question," + ",".join(map(str, range(1000))) + "\nA?\n", "more than 1,000 columns"),
    "rows.txt": ("A?\n" * 1_000_001, "more than 1,000,000 rows"),
    "rows.csv": ("question,answer\n" + "A?,x\n" * 1_000_100, "more than 1,000,000 rows"),
    "rows.jsonl": ('{"question": "A?"}\n' * 1_000_100, "more than 1,000,000 rows"),
    "deep.json": ('[{"question": "A?", "x": ' + "[" * 60 + "]" * 60 + "}]", "more than 50 levels"),
    "deeper.json": ("[" * 200_000, "more than 50 levels"),
    "deep.yaml": ("[" * 2_000, "more than 50 levels"),
    "empty.yaml": (
        "a: &a [" + "[], " * 2000 + "]\nb: [" + "*a, " * 2000 + "]",
        "with its aliases written out",
    ),
    "twice.csv.gz": (gzip.compress(gzip.compress(b"question\nA?\n")), "compressed with gzip twice"),
    "cut.csv.gz": (gzip.compress(b"question\nA?\n")[:-6], "damaged or cut-off gzip"),
    "values.json.gz": (gzip.compress(b"[" + b"[]," * 2_100_000, 1), "too many values"),
    "aliases.yaml": (ALIASES, "with its aliases written out"),
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_a_file_past_a_limit_is_refused(load, name):
    content, message = TOO_MUCH[name]
    with pytest.raises(Refusal, match=message):
        load(name, content)


def test_a_long_cell_below_the_limit_is_read(load):
    assert len(load("q.csv", 'question,answer\n"' + "x," * 500_000 + '",y')[0].question) == 1_000_000


def test_a_huge_file_is_refused(load):
    with Path("q.csv").open("wb") as file:
        file.truncate(256 * 2**20 + 1)
    with pytest.raises(Refusal, match="more than 256 MB"):
        load("q.csv")


@pytest.fixture
def small_limits(monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 2**20)
    monkeypatch.setattr(limits, "MAX_VALUES", 10_000)


def workbook(rows="", strings="", head="", compression=zipfile.ZIP_DEFLATED):
    members = {
        "_rels/workbook.xml.rels": '<Relationship Id="1" Type="x/worksheet" Target="sheet.xml"/>'
        '<Relationship Id="2" Type="x/sharedStrings" Target="strings.xml"/>',
        "workbook.xml": '<sheets><sheet name="Set" id="1"/></sheets>',
        "strings.xml": f"<si><t>question</t></si>{strings}",
        "sheet.xml": f'<sheetData><row><c t="s"><v>0</v></c></row>{rows}</sheetData>',
    }
    with zipfile.ZipFile(data := io.BytesIO(), "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(f"xl/{name}", f'{head}<part xmlns="urn:sheet">{content}</part>')
    return data.getvalue()


LONG = "x" * 10_000
ONE_ROW = "<row><c><v>1</v></c></row>"
SQUAD = {"data": [{"title": LONG, "paragraphs": [{"qas": [{"question": "A?"}] * 200}]}]}
TOO_LARGE = "unpacked, holds more than 1 MB"
PACKED = {
    "text.csv.gz": (gzip.compress(b"x" * 2**21), TOO_LARGE),
    "joined.csv.gz": (gzip.compress(b"x" * 2**19) * 3, TOO_LARGE),
    "spaces.xlsx": (workbook(strings=" " * 2**21), TOO_LARGE),
    "shared.xlsx": (workbook('<row><c t="s"><v>1</v></c></row>' * 200, f"<si><t>{LONG}</t></si>"), TOO_LARGE),
    "sparse.xlsx": (workbook('<row><c r="ZZ"><v>1</v></c></row>' * 50), "too many values"),
    "strings.xlsx": (workbook(strings="<si/>" * 50_000), "too many values"),
    "entities.xlsx": (workbook(ONE_ROW, head='<!DOCTYPE part [<!ENTITY a "b">]>'), "not an xlsx workbook"),
    "bzip2.xlsx": (workbook(ONE_ROW, compression=zipfile.ZIP_BZIP2), "not an xlsx workbook"),
    "titles.json": (SQUAD, TOO_LARGE),
    "heading.csv": (f"question,{LONG}\n" + "A?,x\n" * 200, TOO_LARGE),
}


@pytest.mark.parametrize("name", PACKED)
def test_a_small_file_counts_by_its_unpacked_size(load, small_limits, name):
    content, message = PACKED[name]
    with pytest.raises(Refusal, match=message):
        load(name, content)


def test_a_row_of_a_million_empty_cells_is_refused(load):
    assert len(load("q.xlsx", workbook(ONE_ROW))) == 1
    with pytest.raises(Refusal, match="too many values"):
        load("q.xlsx", workbook(f"<row>{'<c/>' * 1_100_000}</row>"))


PREFIXES = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}
PARQUET = {
    "dictionary": (lambda n: pyarrow.array([LONG] * n), {}),
    "large strings": (lambda n: pyarrow.array([LONG] * n, pyarrow.large_string()), {}),
    "categories": (lambda n: pyarrow.array([LONG] * n).dictionary_encode(), {}),
    "row groups": (lambda n: pyarrow.array([LONG] * n), {"row_group_size": 25}),
    "one list": (lambda n: pyarrow.array([[LONG] * n]), {}),
    "mappings": (lambda n: pyarrow.array([[{"a": "b", "c": LONG}]] * n), {}),
    "map": (
        lambda n: pyarrow.array([[("a", LONG)]] * n, pyarrow.map_(pyarrow.string(), pyarrow.string())),
        {},
    ),
    "fixed length": (lambda n: pyarrow.array([LONG.encode()] * n, pyarrow.binary(len(LONG))), {}),
    "plain": (lambda n: pyarrow.array([LONG] * n), {"use_dictionary": False}),
    "shared prefixes": (lambda n: pyarrow.array([LONG] * n), PREFIXES),
    "shared prefixes in a list": (lambda n: pyarrow.array([[LONG] * n]), PREFIXES),
}


@pytest.mark.parametrize("encoding", PARQUET)
def test_parquet_is_refused_before_it_is_unpacked(load, small_limits, monkeypatch, encoding):
    column, options = PARQUET[encoding]

    def write(copies):
        notes = column(copies)
        table = pyarrow.table({"question": ["A?"] * len(notes), "notes": notes})
        pyarrow.parquet.write_table(table, "q.parquet", **options)

    write(20)
    assert LONG in str(load("q.parquet")[0].metadata)
    write(200)
    monkeypatch.setattr(parquet, "_records", lambda *_: pytest.fail("It was unpacked."))
    with pytest.raises(Refusal, match="unpacked"):
        load("q.parquet")


def test_a_tiny_file_may_unpack_to_less_than_a_large_one(load):
    shared = pyarrow.DictionaryArray.from_arrays([0] * 7000, [LONG])
    pyarrow.parquet.write_table(pyarrow.table({"question": shared}), "q.parquet", store_schema=False)
    with pytest.raises(Refusal, match="more than 64 MB, which is the limit for a file of its size"):
        load("q.parquet")


def test_parquet_counts_its_gaps_too(load, small_limits):
    gaps = pyarrow.array([[None] * 50_000], pyarrow.list_(pyarrow.int8()))
    pyarrow.parquet.write_table(pyarrow.table({"question": ["A?"], "notes": gaps}), "q.parquet")
    with pytest.raises(Refusal, match="too many values"):
        load("q.parquet")


def test_parquet_of_many_different_texts_is_measured_and_read(load, small_limits):
    questions = [f"What is item {number}?" for number in range(2000)]
    pyarrow.parquet.write_table(pyarrow.table({"question": questions}), "q.parquet")
    assert [task.question for task in load("q.parquet")] == questions
