import gzip
from pathlib import Path

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from evalcore import Refusal
from evalcore.inputs import files, grids, table

ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 45))
TOO_MUCH = {
    "cell.csv": ("question\n" + "x" * 1_000_001, "row 2 has more than 1,000,000 characters in one cell"),
    "cell.json": (
        [{"question": "A?", "notes": ["x" * 1_000_001]}],
        "item 1 has more than 1,000,000 characters",
    ),
    "wide.csv": ("question," + ",".join(map(str, range(1000))) + "\nA?\n", "more than 1,000 columns"),
    "deep.json": ('[{"question": "A?", "x": ' + "[" * 60 + "]" * 60 + "}]", "more than 50 levels"),
    "deeper.json": ("[" * 200_000, "more than 50 levels"),
    "deep.yaml": ("- x: " + "[" * 60 + "]" * 60, "more than 50 levels"),
    "deeper.yaml": ("[" * 200_000, "nesting depth"),
    "empty.yaml": (
        "a: &a [" + "[], " * 2000 + "]\nb: [" + "*a, " * 2000 + "]",
        "with its aliases written out",
    ),
    "twice.csv.gz": (gzip.compress(gzip.compress(b"question\nA?\n")), "compressed with gzip twice"),
    "cut.csv.gz": (gzip.compress(b"question\nA?\n")[:-6], "damaged or cut-off gzip"),
    "circle.yaml": ("&a [*a]", "more than 50 levels"),
    "aliases.yaml": (ALIASES, "with its aliases written out"),
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_a_file_past_a_limit_is_refused(load, name):
    content, message = TOO_MUCH[name]
    with pytest.raises(Refusal, match=message):
        load(name, content)


@pytest.mark.parametrize(
    ("name", "header", "row"),
    [
        ("q.txt", "", "A?\n"),
        ("q.csv", "question,answer\n", "A?,x\n"),
        ("q.jsonl", "", '{"question": "A?"}\n'),
    ],
)
def test_too_many_rows_are_refused(load, monkeypatch, name, header, row):
    assert table.MAX_ROWS == grids.MAX_ROWS == 1_000_000
    monkeypatch.setattr(table, "MAX_ROWS", 1000)
    monkeypatch.setattr(grids, "MAX_ROWS", 1000)
    assert len(load(name, header + row * 1000)) == 1000
    for rows in (1001, 2000):
        with pytest.raises(Refusal, match="more than 1,000 rows"):
            load(name, header + row * rows)


def test_a_long_cell_below_the_limit_is_read(load):
    assert len(load("q.csv", 'question,answer\n"' + "x," * 500_000 + '",y')[0].question) == 1_000_000


def test_a_huge_file_is_refused(load):
    with Path("q.csv").open("wb") as file:
        file.truncate(256 * 2**20 + 1)
    with pytest.raises(Refusal, match="more than 256 MB"):
        load("q.csv")


@pytest.fixture
def small_limits(monkeypatch):
    monkeypatch.setattr(table, "MAX_BYTES", 2**20)
    monkeypatch.setattr(files, "MAX_BYTES", 2**20)


LONG = "x" * 10_000
TOO_LARGE = "more than 1 MB"
PACKED = {
    "text.csv.gz": gzip.compress(b"x" * 2**21),
    "joined.csv.gz": gzip.compress(b"x" * 2**19) * 3,
    "titles.json": {"data": [{"title": LONG, "paragraphs": [{"qas": [{"question": "A?"}] * 200}]}]},
}


@pytest.mark.parametrize("name", PACKED)
def test_a_small_file_counts_by_its_unpacked_size(load, small_limits, name):
    with pytest.raises(Refusal, match=TOO_LARGE):
        load(name, PACKED[name])


def test_a_workbook_counts_by_its_unpacked_size(load, small_limits):
    book = openpyxl.Workbook()
    for cell in ["question", *[LONG] * 200]:
        book.active.append([cell])
    book.save("q.xlsx")
    with pytest.raises(Refusal, match=TOO_LARGE):
        load("q.xlsx")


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
def test_parquet_counts_by_its_unpacked_size(load, small_limits, encoding):
    column, options = PARQUET[encoding]

    def write(copies):
        notes = column(copies)
        rows = pyarrow.table({"question": ["A?"] * len(notes), "notes": notes})
        pyarrow.parquet.write_table(rows, "q.parquet", **options)

    write(20)
    assert LONG in str(load("q.parquet")[0].metadata)
    write(200)
    with pytest.raises(Refusal, match=TOO_LARGE):
        load("q.parquet")
