"""A table as plain data, which the terminal, Markdown and HTML all show alike."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import pandas as pd

from evalcore.report.formats import Format, guess_format, holds_numbers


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
