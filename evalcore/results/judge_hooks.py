"""The columns and tables that judges add. A judge that fails here costs a warning, never the report."""

import logging
from collections.abc import Callable, Sequence
from typing import TypeVar

import pandas as pd

from evalcore import registry
from evalcore.contracts.judge import Judge
from evalcore.results.cells import CellResults
from evalcore.store.manifest import JudgeEntry
from evalcore.text import printable

T = TypeVar("T")

log = logging.getLogger("evalcore")


class JudgeHooks:
    def __init__(self) -> None:
        self._built: dict[str, Judge] = {}
        self._warned: set[str] = set()

    def columns(self, cell: CellResults, label: str) -> dict[str, float]:
        def ask(judge: Judge) -> dict[str, float]:
            if type(judge).columns is Judge.columns or not cell.judges[label].scored.any():
                return {}
            found = judge.columns(cell.judged(label))
            return {str(name): float("nan" if value is None else value) for name, value in found.items()}

        return self._guarded(cell.judges[label].judge, ask)

    def tables(self, cells: Sequence[CellResults], label: str) -> dict[str, pd.DataFrame]:
        def ask(judge: Judge) -> dict[str, pd.DataFrame]:
            scored = [cell for cell in cells if cell.judges[label].scored.any()]
            if type(judge).tables is Judge.tables or not scored:
                return {}
            found = judge.tables(pd.concat([cell.judged(label) for cell in scored], ignore_index=True))
            return {str(title): _flat(frame) for title, frame in found.items() if not frame.empty}

        return self._guarded(cells[0].judges[label].judge, ask)

    def _guarded(self, entry: JudgeEntry, ask: Callable[[Judge], dict[str, T]]) -> dict[str, T]:
        try:
            if entry.key not in self._built:
                self._built[entry.key] = registry.build(Judge, entry.config, "judge")
            return ask(self._built[entry.key])
        except Exception as error:
            if entry.key not in self._warned:
                self._warned.add(entry.key)
                cause = printable(f"{type(error).__name__}: {error}")
                log.warning("The judge '%s' could not add its own columns or tables. %s", entry.label, cause)
            return {}


def _flat(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with plain headings, and with its index as columns unless that only numbers the rows."""
    if any(frame.index.names) or frame.index.dtype.kind != "i":
        frame = frame.rename_axis([name or "" for name in frame.index.names]).reset_index(
            allow_duplicates=True
        )
    parts = (name if isinstance(name, tuple) else (name,) for name in frame.columns)
    return frame.set_axis([" ".join(map(str, name)).strip() for name in parts], axis=1).reset_index(drop=True)
