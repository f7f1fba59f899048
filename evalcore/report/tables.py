"""A table as plain data, which the terminal, Markdown and HTML all show alike."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from evalcore.text import dollars

Format = Callable[[Any], str]


@dataclass(frozen=True)
class Table:
    kind: str  # what the table is about, for a page that treats some tables in its own way
    title: str
    frame: pd.DataFrame  # raw values under headings for people; the index means nothing
    note: str = ""
    formats: Mapping[str, Format] = field(default_factory=dict)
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
        return [dtype.kind in "iuf" or name in self.formats for name, dtype in self.frame.dtypes.items()]

    def rows(self, limit: int | None = None) -> list[list[str]]:
        """The cells as text, which still has to be escaped."""
        formats = [
            self.formats.get(str(name)) or _format_for(name, column) for name, column in self.frame.items()
        ]
        return [
            [show(value) for show, value in zip(formats, row, strict=True)]
            for row in self.frame.iloc[:limit].itertuples(index=False, name=None)
        ]


def percent(score: float) -> str:
    return "" if pd.isna(score) else f"{100 * score:.1f}%"


def points(difference: float) -> str:
    """A difference in score, in percentage points."""
    return "" if pd.isna(difference) else f"{100 * difference:+z.1f}"


def interval(ends: tuple[float, float]) -> str:
    return "" if pd.isna(ends[0]) else f"{100 * ends[0]:.1f}–{100 * ends[1]:.1f}"


def signed_interval(ends: tuple[float, float]) -> str:
    return "" if pd.isna(ends[0]) else f"{points(ends[0])} to {points(ends[1])}"


def p_value(p: float) -> str:
    return "" if pd.isna(p) else "<0.001" if p < 0.001 else f"{p:.3f}"


def whole(number: float) -> str:
    return "" if pd.isna(number) else f"{number:,.0f}"


def milliseconds(ms: float) -> str:
    return f"{ms:.1f}" if ms < 9.95 else whole(ms)


def _format_for(name: object, column: "pd.Series[Any]") -> Format:
    """For a column of which only the name and the values are known, such as a judge's."""
    if column.dtype.kind not in "iuf":
        return _text
    if str(name).lower().endswith("usd"):
        return dollars
    known = column.dropna().astype(float)
    if column.dtype.kind == "f" and known.abs().max() <= 1:
        digits = 3
    else:
        digits = 0 if (known % 1 == 0).all() or known.abs().max() >= 100 else 2
    return lambda number: "" if pd.isna(number) else f"{number:,.{digits}f}"


def _text(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        return ", ".join(map(_text, value))
    if isinstance(value, float):
        return "" if np.isnan(value) else f"{value:g}"
    return "" if value is None or value is pd.NA else str(value)
