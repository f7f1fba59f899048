"""The columns and tables that judges add. A judge that fails here costs a warning, never the report."""

import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pandas as pd

from evalcore import registry
from evalcore.contracts.judge import Judge
from evalcore.results.cells import CellResults
from evalcore.results.trusted_plugins import find_trusted, without_files
from evalcore.store.manifest import JudgeEntry
from evalcore.text import printable

log = logging.getLogger("evalcore")


class JudgeHooks:
    def __init__(self) -> None:
        self._classes: dict[str, type[Judge]] = {}  # by the judge's key
        self._warned: set[str] = set()

    def columns(self, cell: CellResults, label: str) -> dict[str, float]:
        grades = cell.judges[label]
        with self._warning_of_failure(grades.judge):
            has_columns = self._class_of(grades.judge).columns is not Judge.columns
            if has_columns and grades.scored.any():
                found = self._built(grades.judge).columns(cell.judged(label))
                return {str(name): math.nan if value is None else value for name, value in found.items()}
        return {}

    def tables(self, cells: Sequence[CellResults], label: str) -> dict[str, pd.DataFrame]:
        entry = cells[0].judges[label].judge
        scored = [cell for cell in cells if cell.judges[label].scored.any()]
        with self._warning_of_failure(entry):
            has_tables = self._class_of(entry).tables is not Judge.tables
            if has_tables and scored:
                trials = pd.concat([cell.judged(label) for cell in scored], ignore_index=True)
                found = self._built(entry).tables(trials)
                return {str(title): _flat(frame) for title, frame in found.items() if not frame.empty}
        return {}

    def _class_of(self, entry: JudgeEntry) -> type[Judge]:
        if entry.key not in self._classes:
            self._classes[entry.key] = find_trusted(Judge, str(entry.config.get("plugin")))
        return self._classes[entry.key]

    def _built(self, entry: JudgeEntry) -> Judge:
        judge_class = self._class_of(entry)
        return registry.validate(judge_class, without_files(judge_class, entry.config), "judge")

    @contextmanager
    def _warning_of_failure(self, entry: JudgeEntry) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if entry.key not in self._warned:
                self._warned.add(entry.key)
                cause = f"{type(error).__name__}: {error}"
                message = f"The judge '{entry.label}' could not add its own columns or tables. {cause}"
                log.warning("%s", printable(message))


def _flat(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with plain headings, and with its index as columns unless that only numbers the rows."""
    if any(frame.index.names) or frame.index.dtype.kind != "i":
        index_names = [name or "" for name in frame.index.names]
        frame = frame.rename_axis(index_names).reset_index(allow_duplicates=True)
    headings = []
    for name in frame.columns:
        levels = name if isinstance(name, tuple) else (name,)
        headings.append(" ".join(map(str, levels)).strip())
    return frame.set_axis(headings, axis=1).reset_index(drop=True)
