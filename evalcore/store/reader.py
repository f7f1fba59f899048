"""Reading a folder. Only its rows stay in memory; a call's text is read when it is asked for."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

from evalcore.records import Call, Status, Task, Trial, Verdict
from evalcore.store import saved_index
from evalcore.store.convert import public_trial, public_verdict
from evalcore.store.files import RecordsFile
from evalcore.store.history import references, standing_alone
from evalcore.store.manifest import CellEntry, JudgeEntry, read_manifest
from evalcore.store.paths import inside
from evalcore.store.row_index import RowIndex
from evalcore.store.schema import AnyRow, CallRow, TrialRow, VerdictRow
from evalcore.store.tasks import TasksFile
from evalcore.store.upgrade import Format1Calls

__all__ = ["CallRow", "Records", "Slot", "Store"]

_RunRow: TypeAlias = CallRow | TrialRow | VerdictRow


class Slot(NamedTuple):
    """A planned trial, with its record if it has one."""

    task: Task
    repeat: int
    key: str
    trial: Trial | None

    @property
    def finished(self) -> bool:
        return self.trial is not None and self.trial.status != Status.UNSCORED


class Records(RowIndex):
    """An index of a folder's records, which may be empty."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # It is taken before the rows are read, so that it never stands for rows that came later.
        self._stamp = saved_index.records_stamp(folder)
        saved = saved_index.read(folder, self._stamp)
        super().__init__(saved.rows if saved else None)
        bookmarks = saved.bookmarks if saved else {}
        self._files = {name: RecordsFile(folder, name, bookmark) for name, bookmark in bookmarks.items()}
        self._has_saved_index = saved is not None
        self._format_1 = Format1Calls(self.calls)
        for _ in self._take_in():
            pass
        for file in self._files.values():  # only now, since a live run's text may be slow to show
            file.warn_if_cut_short()

    def refresh(self) -> list[CallRow | Trial | Verdict]:
        """Take in what has been written since the last look, and return it."""
        return [_public(row) for rows in self._take_in() for row in rows if isinstance(row, _RunRow)]

    def slots(self, cell: CellEntry, tasks: Sequence[Task]) -> Iterator[Slot]:
        """Every trial that a cell plans, repeat by repeat. Repeats count from 0."""
        for repeat in range(cell.repeats):
            for task in tasks:
                key = cell.trial_key(task, repeat)
                row = self.trial_rows.get(key)
                yield Slot(task, repeat, key, public_trial(row) if row else None)

    def verdict(self, slot: Slot, judge: JudgeEntry) -> Verdict | None:
        """A judge's last word on a slot's present trial and present gold."""
        row = self.verdict_row(slot.trial, slot.task, judge) if slot.trial else None
        return public_verdict(row) if row else None

    def read_calls(self, ids: Iterable[str]) -> list[Call]:
        """Whole calls, such as a trial's or a verdict's `calls`. They refer to none but each other.

        A chat that needs a call whose line was deleted is as lost as that call, and is left out.
        """
        wanted = list(ids)
        found = self._read(wanted)
        asked_for = set(found)
        lost = self._read_references(found)
        calls = []
        for call in (found[call_id] for call_id in wanted if call_id not in lost):
            if asked_for.issuperset(references(call)):
                calls.append(call)
            else:
                calls.append(standing_alone(call, found))
        return calls

    def save_index(self) -> None:
        """Spare the next reader of a large folder the parsing of its rows."""
        if self._has_saved_index or len(self.calls) < saved_index.MIN_CALLS:
            return
        if self._format_1.has_calls or any(file.has_warned for file in self._files.values()):
            return  # the index has no room for what such rows need
        bookmarks = {name: file.bookmark for name, file in self._files.items()}
        saved_index.write(self.folder, self._stamp, saved_index.SavedIndex(bookmarks, self.saved()))

    def _take_in(self) -> Iterator[list[AnyRow]]:
        for path in sorted(inside(self.folder, "records").glob("*.jsonl")):
            if path.name not in self._files:
                self._files[path.name] = RecordsFile(self.folder, path.name)
            for rows in self._files[path.name].new_rows():
                self.add(rows)
                self._format_1.see([row for row in rows if row.format == 1], path.name)
                yield rows

    def _read(self, ids: Iterable[str]) -> dict[str, Call]:
        calls = []
        by_file: dict[str, list[CallRow]] = defaultdict(list)
        for row in (self.calls[call_id] for call_id in ids):
            if row.format == 1:
                calls.append(self._format_1.read(self._files[row.file].path, row))
            else:
                by_file[row.file].append(row)
        for name, rows in by_file.items():
            calls += self._files[name].read_calls(rows)
        return {call.id: call for call in calls}

    def _read_references(self, found: dict[str, Call]) -> set[str]:
        """Add to `found` all that its calls refer to. Returns the ids of those that cannot be rebuilt."""
        needed_by: dict[str, list[str]] = defaultdict(list)
        unchecked = list(found.values())
        while unchecked:
            call = unchecked.pop()
            for other in references(call):
                needed_by[other].append(call.id)
                if other not in found and other in self.calls:
                    found |= self._read([other])
                    unchecked.append(found[other])

        lost: set[str] = set()
        newly_lost = [call_id for call_id in needed_by if call_id not in found]
        while newly_lost:
            call_id = newly_lost.pop()
            if call_id not in lost:
                lost.add(call_id)
                newly_lost += needed_by[call_id]
        return lost


class Store(Records):
    """A sweep's folder: its records, and the manifest that says which of them count."""

    def __init__(self, folder: Path) -> None:
        self.manifest = read_manifest(folder)
        names = {cell.tasks for cell in self.manifest.cells}
        self._tasks = {name: TasksFile(folder, name) for name in names}
        super().__init__(folder)

    def tasks(self, cell: CellEntry) -> list[Task]:
        return self.tasks_file(cell).held()

    def tasks_file(self, cell: CellEntry) -> TasksFile:
        """The same tasks, in far less memory if there are many."""
        return self._tasks[cell.tasks]


def _public(row: _RunRow) -> CallRow | Trial | Verdict:
    if isinstance(row, TrialRow):
        return public_trial(row)
    if isinstance(row, VerdictRow):
        return public_verdict(row)
    return row
