"""The sheet as a file: written so that a spreadsheet leaves its text alone, and read however it was saved."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from evalcore.errors import Refusal
from evalcore.inputs.formats.reader import read_table
from evalcore.report.render.csv import write_csv
from evalcore.text import printable

COLUMNS = ("item", "question", "gold", "answer", "label")

_LONGEST_CELL = 30_000  # characters; Excel holds 32,767
_NO_ANSWER = "(no answer)"
_SAFE_NUMBER = re.compile(r"0|[1-9]\d{0,10}")
_PARTS_OF_A_VALUE = re.compile(
    r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*|[ap]m|[et](?=[-+\d])|[\W\d]", re.IGNORECASE
)

_RIGHT = {"y", "yes", "true", "t", "correct", "right", "pass", "passed", "ok", "✓", "✔", "✅"}
_WRONG = {"n", "no", "false", "f", "incorrect", "wrong", "fail", "failed", "not attempted", "✗", "✘", "❌"}
_SHARE = re.compile(r"(\d+(?:[.,]\d+)?|[.,]\d+) ?(%?)")


class Item(NamedTuple):
    id: str
    question: str
    gold: str
    answer: str


class FilledRow(NamedTuple):
    place: str
    item: str
    label: str  # as it was typed
    has_notes: bool  # in a column of the person's own


def write_sheet(path: Path, items: Sequence[Item]) -> None:
    rows = [row for item in items for row in _rows(item)]
    write_csv(path, pd.DataFrame(rows, columns=list(COLUMNS)), for_excel=True)


def read_sheet(path: Path) -> list[FilledRow]:
    """Only `item` and `label` are read, so what a spreadsheet did to the other columns does not matter."""
    table = read_table(path, expected=["item"])
    item = table.require("item")
    label = table.require("label")
    notes = set(table.columns) - set(table.matching(*COLUMNS))
    return [
        FilledRow(
            place=row.place,
            item=str(row.cells.get(item, "")).lower(),
            label=str(row.cells.get(label, "")),
            has_notes=not notes.isdisjoint(row.cells),
        )
        for row in table.rows
    ]


def score_of(label: str) -> float:
    """A yes or a no in its usual spellings, or partial credit. Anything else is refused."""
    word = " ".join(label.casefold().replace("_", " ").split()).strip("'!\ufe0f").removesuffix(".")
    if word in _RIGHT:
        return 1
    if word in _WRONG:
        return 0
    if share := _SHARE.fullmatch(word):
        score = float(share[1].replace(",", "."))
        if share[2]:
            score /= 100
        if score <= 1:
            return score
    raise Refusal(f"cannot read the label {label[:40]!r}")


def _rows(item: Item) -> Iterator[tuple[str, ...]]:
    """Text that is too long for one cell goes on in the next row, under the same item."""
    texts = (item.question, item.gold, item.answer or _NO_ANSWER)
    for parts in zip_longest(*map(_cells, texts), fillvalue=""):
        yield item.id, *parts, ""


def _cells(text: str) -> list[str]:
    text = printable(text)
    parts = [text[start : start + _LONGEST_CELL] for start in range(0, len(text), _LONGEST_CELL)]
    return [f"'{part}" if _would_be_converted(part) else part for part in parts]


def _would_be_converted(text: str) -> bool:
    """Whether a spreadsheet may show it as another number or a date, as it does `007`, `3-4` and `May 5`."""
    if _SAFE_NUMBER.fullmatch(text) or not any(map(str.isdigit, text)):
        return False
    return not _PARTS_OF_A_VALUE.sub("", text)
