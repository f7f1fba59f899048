"""The columns and tables that judges add. A judge that fails here costs a warning, never the report.

A folder may be someone else's, and is only data. So a name in it can choose only an installed judge or one of
the user's own, and options in it cannot make that judge read a file.
"""

import logging
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any, get_args

import pandas as pd
from pydantic import BaseModel

from evalcore import registry
from evalcore.contracts.judge import Judge
from evalcore.contracts.nested import map_text
from evalcore.contracts.options import expanded
from evalcore.results.cells import CellResults
from evalcore.results.trusted import find_trusted, is_file
from evalcore.store.manifest import JudgeEntry
from evalcore.text import printable

_NO_FILE = f"{os.devnull}/reports read no file that a sweep's folder names"
"""It cannot exist. A plugin that needs the file then fails and says why, where a default would mislead."""

log = logging.getLogger("evalcore")


class JudgeHooks:
    def __init__(self) -> None:
        self._classes: dict[str, type[Judge]] = {}  # by the judge's key
        self._warned: set[str] = set()

    def columns(self, cell: CellResults, label: str) -> dict[str, float]:
        entry = cell.judges[label]
        with self._warning_of_failure(entry):
            has_columns = self._class_of(entry).columns is not Judge.columns
            if has_columns and cell.grades[label]["scored"].any():
                found = self._built(entry).columns(cell.judged(label))
                return {str(name): math.nan if value is None else value for name, value in found.items()}
        return {}

    def tables(self, cells: Sequence[CellResults], label: str) -> dict[str, pd.DataFrame]:
        entry = cells[0].judges[label]
        scored = [cell for cell in cells if cell.grades[label]["scored"].any()]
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


def without_files(options: type[BaseModel], config: Mapping[str, Any]) -> dict[str, Any]:
    """Stored options with `_NO_FILE` for each that is typed as a path, or that is the name of a file."""
    safe = {}
    for name, value in config.items():
        field = options.model_fields.get(name)
        annotation = field.annotation if field else None
        if _may_hold_a_path(annotation):
            safe[name] = map_text(value, lambda text: _NO_FILE)
        else:
            safe[name] = map_text(value, _unless_a_file)
    return safe


def _may_hold_a_path(annotation: object, within: tuple[type, ...] = ()) -> bool:
    """`within` has the classes being looked into, since one may hold options of its own class."""
    if not isinstance(annotation, type):
        return any(_may_hold_a_path(argument, within) for argument in get_args(annotation))
    if issubclass(annotation, BaseModel) and annotation not in within:
        fields = annotation.model_fields.values()
        return any(_may_hold_a_path(field.annotation, (*within, annotation)) for field in fields)
    return issubclass(annotation, PurePath)


def _unless_a_file(text: str) -> str:
    return _NO_FILE if is_file(expanded(text)) else text
