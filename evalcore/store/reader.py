"""Reading a folder. Only its rows stay in memory; a call's text is read when it is asked for."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

from msgspec.structs import replace

from evalcore.identity import verdict_key
from evalcore.records import AnyTask, Call, Status, Task, Trial, Verdict
from evalcore.store.call_index import CallIndex
from evalcore.store.convert import public_trial, public_verdict
from evalcore.store.files import RecordsFile
from evalcore.store.history import references, standing_alone
from evalcore.store.labels import StoredLabels
from evalcore.store.made_on_access import MadeOnAccess
from evalcore.store.manifest import CellEntry, JudgeEntry, read_manifest
from evalcore.store.paths import inside
from evalcore.store.schema import AnyRow, CallRow, PreferenceRow, TrialRow, VerdictRow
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


class Records:
    """An index of a folder's records, which may be empty."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.calls = CallIndex()
        self.call_ids: dict[str, tuple[str, ...]] = {}  # of all that was paid for, by the key of the trial
        self.trial_rows: dict[str, TrialRow] = {}  # the last of each key
        self.trials: Mapping[str, Trial] = MadeOnAccess(self.trial_rows, public_trial)
        self.replaced: dict[str, list[TrialRow]] = {}  # the earlier records of a key, the oldest first
        self.labels = StoredLabels()
        self._verdicts: dict[str, VerdictRow] = {}
        self._preferences: dict[str, PreferenceRow] = {}
        self._files: dict[str, RecordsFile] = {}
        self._format_1 = Format1Calls(self.calls)
        for _ in self._take_in():
            pass
        for file in self._files.values():  # only now, since a live run's text may be slow to show
            file.warn_if_cut_short()

    def refresh(self) -> list[CallRow | Trial | Verdict]:
        """Take in what has been written since the last look, and return it."""
        return [_public(row) for rows in self._take_in() for row in rows]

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

    def verdict_row(self, trial: Trial | TrialRow, task: AnyTask, judge: JudgeEntry) -> VerdictRow | None:
        """A verdict holds only for the very records that were judged, and not for later ones."""
        row = self._verdicts.get(verdict_key(trial.key, judge.scoring_key, task))
        if row is None or row.trial_id != trial.id:
            return None
        if row.opponents and not self._are_current(row.opponents):
            return None
        return row

    def preference(self, pair_key: str) -> PreferenceRow | None:
        """How a pair was judged, unless either of its trials has been made again since."""
        row = self._preferences.get(pair_key)
        if row and self._are_current({key: side.trial_id for key, side in row.sides.items()}):
            return row
        return None

    def first_scored(self, key: str) -> TrialRow | None:
        """A trial's first record that was not `unscored`, even if the trial was done again later."""
        for row in (*self.replaced.get(key, ()), self.trial_rows.get(key)):
            if row and row.status != Status.UNSCORED:
                return row
        return None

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

    def spent_usd(self) -> float:
        """All known spend, including unfinished trials and those that the plan no longer holds."""
        return self.calls.total("cost_usd")

    def possibly_billed_usd(self) -> float:
        """The likely cost of the failed tries that a service may have billed."""
        return self.calls.total("possibly_billed_usd")

    def _are_current(self, trial_ids: Mapping[str, str]) -> bool:
        for key, trial_id in trial_ids.items():
            trial = self.trial_rows.get(key)
            if trial is None or trial.id != trial_id or trial.status == Status.UNSCORED:
                return False
        return True

    def _take_in(self) -> Iterator[list[_RunRow]]:
        for path in sorted(inside(self.folder, "records").glob("*.jsonl")):
            if path.name not in self._files:
                self._files[path.name] = RecordsFile(self.folder, path.name)
            for rows in self._files[path.name].new_rows():
                yield self._index(rows, path.name)

    def _index(self, rows: list[AnyRow], file: str) -> list[_RunRow]:
        self.calls.add([row for row in rows if isinstance(row, CallRow)])
        run_rows: list[_RunRow] = []
        for row in rows:
            if isinstance(row, CallRow):
                self.call_ids[row.trial] = (*self.call_ids.get(row.trial, ()), row.id)
            elif isinstance(row, TrialRow):
                row = self._index_trial(row)
            elif isinstance(row, VerdictRow):
                self._verdicts[row.key] = row
            elif isinstance(row, PreferenceRow):
                self._preferences[row.key] = row
                continue
            else:
                self.labels.add(row)
                continue
            if row.format == 1:
                self._index_format_1(row, file)
            run_rows.append(row)
        return run_rows

    def _index_trial(self, row: TrialRow) -> TrialRow:
        paid_for = self.call_ids.get(row.key, ())
        if row.calls == paid_for:
            row.calls = paid_for  # so that each id is in memory once
        elif any(call_id not in self.calls for call_id in row.calls):  # a damaged line was deleted
            row = replace(row, status=Status.UNSCORED, error="A call is lost.", calls=())
        if row.key in self.trial_rows:
            self.replaced.setdefault(row.key, []).append(self.trial_rows[row.key])
        self.trial_rows[row.key] = row
        return row

    def _index_format_1(self, row: _RunRow, file: str) -> None:
        if isinstance(row, CallRow):
            self._format_1.see_call(row)
        else:
            self._format_1.see_end(file, row.calls)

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
