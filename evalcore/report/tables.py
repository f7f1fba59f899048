"""Tables as plain data, and figures as text, which the terminal, Markdown and HTML all show alike.

An unknown figure is left blank, unless a format's name says otherwise.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from evalcore.text import dollars

Format: TypeAlias = Callable[[Any], str]


def percent(score: float) -> str:
    return "" if pd.isna(score) else f"{100 * score:.1f}%"


def percent_or_unknown(share: float) -> str:
    return percent(share) or "unknown"


def points(difference: float) -> str:
    """A difference in score, in percentage points."""
    return "" if pd.isna(difference) else f"{100 * difference:+z.1f}"


def interval(ends: tuple[float, float]) -> str:
    low, high = ends
    return "" if pd.isna(low) else f"{100 * low:.1f}–{100 * high:.1f}"


def signed_interval(ends: tuple[float, float]) -> str:
    low, high = ends
    return "" if pd.isna(low) else f"{points(low)} to {points(high)}"


def interval_ends(frame: pd.DataFrame) -> "pd.Series[Any]":
    """A frame's `ci_low` and `ci_high` as one column, for the two formats above."""
    ends = list(zip(frame["ci_low"], frame["ci_high"], strict=True))
    return pd.Series(ends, frame.index, dtype=object)


def p_value(p: float) -> str:
    if pd.isna(p):
        return ""
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def whole(number: float) -> str:
    return "" if pd.isna(number) else f"{number:,.0f}"


def milliseconds(ms: float) -> str:
    return f"{ms:.1f}" if ms < 9.95 else whole(ms)


def guess_format(name: object, column: "pd.Series[Any]") -> Format:
    """For a column of which only the name and the values are known, such as a judge's."""
    if not holds_numbers(column):
        return _plain_text
    if str(name).lower().endswith("usd"):
        return dollars
    digits = _decimal_places(column)
    return lambda number: "" if pd.isna(number) else f"{number:,.{digits}f}"


def holds_numbers(column: "pd.Series[Any]") -> bool:
    return column.dtype.kind in "iuf"


def _decimal_places(column: "pd.Series[Any]") -> int:
    known = column.dropna().astype(float)
    largest = known.abs().max()
    if column.dtype.kind == "f" and largest <= 1:
        return 3
    all_whole = (known % 1 == 0).all()
    return 0 if all_whole or largest >= 100 else 2


def _plain_text(value: object) -> str:
    if value is None or value is pd.NA:
        return ""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        return ", ".join(map(_plain_text, value))
    if isinstance(value, float):
        return "" if np.isnan(value) else f"{value:g}"
    return str(value)


@dataclass(frozen=True)
class ReportTable:
    kind: str  # what the table is about, for a page that treats some tables in its own way
    title: str
    frame: pd.DataFrame  # raw values under headings for people; the index means nothing
    note: str = ""
    formats: Mapping[str, Format] = field(default_factory=dict)  # by heading
    scope: str = ""  # what sets its cells apart, if it covers only some

    @property
    def caption(self) -> str:
        return f"{self.title} ({self.scope})" if self.scope else self.title

    @property
    def headings(self) -> list[str]:
        return list(self.frame.columns)

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it lines up on the right."""
        return [holds_numbers(column) or name in self.formats for name, column in self.frame.items()]

    def rows(self, limit: int | None = None) -> list[list[str]]:
        """The values as text, which still has to be escaped."""
        formats = []
        for name, column in self.frame.items():
            formats.append(self.formats.get(str(name)) or guess_format(name, column))
        rows = []
        for values in self.frame.iloc[:limit].itertuples(index=False, name=None):
            rows.append([as_text(value) for as_text, value in zip(formats, values, strict=True)])
        return rows


def non_empty(tables: Iterable[ReportTable]) -> list[ReportTable]:
    return [table for table in tables if not table.frame.empty]
