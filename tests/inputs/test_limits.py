import io
import zipfile
from pathlib import Path

import pytest

from evalcore import Refusal
from evalcore.inputs import limits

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


def test_a_workbook_counts_by_its_unpacked_size(load, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 2**20)
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 2**21)
    with pytest.raises(Refusal, match="unpacked, holds more than 1 MB"):
        load("q.xlsx", data.getvalue())
