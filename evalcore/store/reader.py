"""Reading a folder. Its rows stay in memory, and a call's text is read when it is asked for."""

import io
import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pydantic_core import from_json

from evalcore.errors import Refusal
from evalcore.garbage import without_garbage_collection
from evalcore.identity import verdict_key
from evalcore.records import Call, JudgedPair, Label, LabelSheet, Status, Task, Trial, Verdict
from evalcore.secrets import redact_record
from evalcore.store.cells import PlannedCell, read_tasks
from evalcore.store.folder import inside
from evalcore.store.history import references, standing_alone
from evalcore.store.manifest import JudgeEntry, Manifest, read_manifest
from evalcore.store.migrate import RowMigration, check_format
from evalcore.store.rows import CALL_COLUMNS, CALL_DEFAULTS, KINDS, Row, Stored
from evalcore.store.text import Unpacker

_ROWS_AT_A_TIME = 5_000  # so that a large sweep's calls are never all in memory as objects
_MOST_CHUNKS = 100
_BAD_DATA = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)

log = logging.getLogger("evalcore")


class Store:
    """A folder's records, and the cells that say which of them count.

    A folder that has no `sweep.json` yet is given the `manifest` to start from.
    """

    def __init__(self, folder: Path, manifest: Manifest | None = None) -> None:
        self.folder = folder
        self.manifest = manifest or read_manifest(folder)
        tasks = {name: read_tasks(folder, name) for name in {entry.tasks for entry in self.manifest.cells}}
        self.cells = [PlannedCell(entry, tasks[entry.tasks]) for entry in self.manifest.cells]

        self.trials: dict[str, Trial] = {}  # the last of each key
        self.replaced: dict[str, list[Trial]] = {}  # the earlier records of a key, the oldest first
        self.labels = StoredLabels()
        self._verdicts: dict[str, Verdict] = {}
        self._pairs: dict[str, JudgedPair] = {}

        self._files: dict[str, _RecordsFile] = {}
        self._migration = RowMigration()
        self._calls = _CallTable()
        self._places: dict[str, tuple[_RecordsFile, int]] = {}  # of each call's line, by its id
        self._call_ids: defaultdict[tuple[str, str | None], list[str]] = defaultdict(list)  # by their owner
        with without_garbage_collection():
            for _ in self._take_in():
                pass
        self._calls.pack()

    @property
    def has_unnoted_secrets(self) -> bool:
        return self._migration.has_unnoted_secrets

    def refresh(self) -> list[Row | Stored]:
        """Take in what has been written since the last look, and return it. A call comes as its row."""
        return list(self._take_in())

    def finished(self, key: str) -> Trial | None:
        """The trial with this key, unless it has not been run or was left unscored."""
        trial = self.trials.get(key)
        return trial if trial and trial.status != Status.UNSCORED else None

    def first_finished(self, key: str) -> Trial | None:
        """A trial's first such record, even if the trial was done again later."""
        earlier = (trial for trial in self.replaced.get(key, ()) if trial.status != Status.UNSCORED)
        return next(earlier, self.finished(key))

    def verdict(self, trial: Trial, task: Task, judge: JudgeEntry) -> Verdict | None:
        """A judge's last word on this very record of a trial, against the task's present gold."""
        verdict = self._verdicts.get(verdict_key(trial.key, judge.scoring_key, task))
        if verdict and verdict.trial_id == trial.id and self._are_current(verdict.opponents or {}):
            return verdict
        return None

    def judged_pair(self, pair_key: str) -> JudgedPair | None:
        """How a pair was judged, unless either of its trials has been made again since."""
        pair = self._pairs.get(pair_key)
        if pair and self._are_current({key: side.trial_id for key, side in pair.sides.items()}):
            return pair
        return None

    def calls(self, trial_keys: Iterable[str] | None = None) -> pd.DataFrame:
        """A row for each call that was paid for, or for each of those made for some trials."""
        return self._calls.frame(trial_keys)

    def total(self, column: str) -> float:
        """The sum of the known values in a column of `calls`."""
        return self._calls.total(column)

    def spent_usd(self) -> float:
        """All known spend, including unfinished trials and those that the plan no longer holds."""
        return self.total("cost_usd")

    def possibly_billed_usd(self) -> float:
        """The likely cost of the tries that a service may have billed without saying so."""
        return self.total("possibly_billed_usd")

    def call_ids(self, trial_key: str, verdict_key: str | None = None) -> list[str]:
        """Of all that was paid for on behalf of a trial, or of one of its verdicts, in any run."""
        return self._call_ids.get((trial_key, verdict_key), [])

    def read_calls(self, ids: Iterable[str]) -> list[Call]:
        """Whole calls, such as a trial's or a verdict's. They refer to none but each other.

        One whose text is damaged is left out, and so is a chat that cannot be rebuilt without it.
        """
        wanted = list(ids)
        found = self._read(wanted)
        asked_for = set(found)
        lost = self._read_references(found)
        calls = [found[call_id] for call_id in wanted if call_id in asked_for and call_id not in lost]
        return [
            call if asked_for.issuperset(references(call)) else standing_alone(call, found) for call in calls
        ]

    def _take_in(self) -> Iterator[Row | Stored]:
        # Hidden files, such as the `._NAME` that macOS leaves beside a copy, are not records.
        for path in sorted(inside(self.folder, "records").glob("[!.]*.jsonl")):
            if path.name not in self._files:
                self._files[path.name] = _RecordsFile(self.folder, path.name)
            file = self._files[path.name]
            for line_at, line in file.new_lines():
                try:
                    record = self._add(from_json(line), file, line_at)
                except _BAD_DATA as error:
                    raise _damaged_line(file.path, file.lines_read) from error
                if record:
                    yield record

    def _add(self, row: Row, file: "_RecordsFile", line_at: int) -> Row | Stored | None:
        check_format(row["format"], file.path)
        row = self._migration.migrated(row, file.name)
        kind = row["record"]
        if kind == "call":
            return self._add_call(CALL_DEFAULTS | row, file, line_at)
        if kind not in KINDS:
            file.skip(kind)
            return None
        record = KINDS[kind].model_validate(row, extra="ignore")
        if isinstance(record, Trial):
            self._add_trial(record)
        elif isinstance(record, Verdict):
            self._verdicts[record.key] = record
        elif isinstance(record, JudgedPair):
            self._pairs[record.key] = record
        elif isinstance(record, Label):
            self.labels.scores[record.item] = record.score
        else:
            self.labels.sheets.append(record)
        return record

    def _add_call(self, row: Row, file: "_RecordsFile", line_at: int) -> Row | None:
        is_copy = row["id"] in self._places  # as when its file was copied within the folder
        self._places[row["id"]] = file, line_at
        if is_copy:
            return None
        self._call_ids[row["trial"], row["verdict"]].append(row["id"])
        self._calls.add(row, file.path, file.lines_read)
        return row

    def _add_trial(self, trial: Trial) -> None:
        if not all(call_id in self._places for call_id in trial.calls):  # a damaged line was deleted
            trial = trial.model_copy(
                update={"status": Status.UNSCORED, "error": "A call is lost.", "calls": ()}
            )
        if trial.error:  # it may quote a secret that was not known as one when it was stored
            trial = trial.model_copy(update={"error": redact_record(trial.error)})
        if trial.key in self.trials and self.trials[trial.key].id != trial.id:
            self.replaced.setdefault(trial.key, []).append(self.trials[trial.key])
        self.trials[trial.key] = trial

    def _are_current(self, trial_ids: Mapping[str, str]) -> bool:
        """The ids are by key."""
        return all(
            (trial := self.finished(key)) and trial.id == trial_id for key, trial_id in trial_ids.items()
        )

    def _read(self, ids: Iterable[str]) -> dict[str, Call]:
        by_file = defaultdict(list)
        for file, line_at in (self._places[call_id] for call_id in ids if call_id in self._places):
            by_file[file].append(line_at)
        calls = (call for file, places in by_file.items() for call in file.calls_at(places, self._migration))
        return {call.id: call for call in calls}

    def _read_references(self, found: dict[str, Call]) -> set[str]:
        """Add to `found` all that its calls refer to. Returns the ids of those that cannot be rebuilt."""
        needed_by: dict[str, list[str]] = defaultdict(list)
        unchecked = list(found.values())
        while unchecked:
            call = unchecked.pop()
            for other in references(call):
                needed_by[other].append(call.id)
                if other not in found:
                    read = self._read([other])
                    found |= read
                    unchecked += read.values()

        lost: set[str] = set()
        newly_lost = [call_id for call_id in needed_by if call_id not in found]
        while newly_lost:
            call_id = newly_lost.pop()
            if call_id not in lost:
                lost.add(call_id)
                newly_lost += needed_by[call_id]
        return lost


@dataclass
class StoredLabels:
    sheets: list[LabelSheet] = field(default_factory=list)  # the oldest first
    scores: dict[str, float] = field(default_factory=dict)  # by item; the last label of each counts

    def drawn_items(self) -> set[str]:
        return {item for sheet in self.sheets for items in sheet.items.values() for item in items}

    def started(self) -> dict[str, tuple[str, ...]]:
        """For each question that has any label, its items on the first sheet that had a labelled one."""
        started: dict[str, tuple[str, ...]] = {}
        for sheet in self.sheets:
            for question, items in sheet.items.items():
                if any(item in self.scores for item in items):
                    started.setdefault(question, items)
        return started


class _RecordsFile:
    """One process's rows, and its calls' text."""

    def __init__(self, folder: Path, name: str) -> None:
        self.name = name
        self.path = inside(folder, "records", name)
        self.lines_read = 0
        self._bytes_read = 0
        self._text_path = inside(folder, "records", f"{self.path.stem}.text")
        self._warned: set[str] = set()

    def new_lines(self) -> Iterator[tuple[int, bytes]]:
        """Those that were added since the last look, each with its position."""
        try:
            file = self.path.open("rb")
        except FileNotFoundError:  # a writer removed it, having written nothing
            return
        except OSError as error:
            raise Refusal(f"Cannot read {self.path}: {error.strerror}.") from error
        with file:
            file.seek(self._bytes_read)
            for line in file:
                if not line.endswith(b"\n"):  # torn by a crash, or still being written
                    return
                line_at = self._bytes_read
                self._bytes_read += len(line)
                self.lines_read += 1
                if not line.isspace():
                    yield line_at, line

    def calls_at(self, places: Sequence[int], migration: RowMigration) -> Iterator[Call]:
        """Those of the calls on these lines whose text can be read."""
        with self.path.open("rb") as rows, self._open_text() as text:
            unpacker = Unpacker(text)
            for line_at in places:
                rows.seek(line_at)
                try:
                    row = from_json(rows.readline())
                    call = migration.whole_call(row) or unpacker.call(row)
                    references(call)  # raises if a chat's request has the wrong shape
                except (*_BAD_DATA, OSError):
                    self._warn_once(
                        f"Some of the text of {self.path} is damaged or missing, so some transcripts are "
                        f"not whole. Scores and costs are. Restore {self._text_path.name} if you can."
                    )
                else:
                    yield _without_later_secrets(call)

    def skip(self, kind: str) -> None:
        if not re.fullmatch("[a-z_]{1,40}", kind):
            raise ValueError("no version writes such a kind")
        self._warn_once(
            f"{self.path} has records of the kind {kind!r}, which are left out. "
            "Upgrade evalcore to read them."
        )

    def _open_text(self) -> BinaryIO:
        """A file that is missing reads as one that is cut short."""
        try:
            return self._text_path.open("rb")
        except OSError:
            return io.BytesIO()

    def _warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            log.warning(message)


class _CallTable:
    """The calls' rows, packed into Arrow's columns a batch at a time."""

    _TYPE = pa.struct(
        (name, pa.list_(pa.string()) if column.type == "texts" else pa.type_for_alias(column.type))
        for name, column in CALL_COLUMNS.items()
    )
    _SIGNED = pa.schema(each.with_type(pa.int32()) if each.type == pa.uint32() else each for each in _TYPE)
    _NEVER_NULL = [
        name
        for name, column in CALL_COLUMNS.items()
        if column.is_required or (column.default is not None and name != "possibly_billed_usd")
    ]

    def __init__(self) -> None:
        self._table = self._packed([])
        self._rows: list[Row] = []
        self._lines: list[tuple[Path, int]] = []

    def add(self, row: Row, path: Path, line: int) -> None:
        self._rows.append(row)
        self._lines.append((path, line))
        if len(self._rows) == _ROWS_AT_A_TIME:
            self.pack()

    def pack(self) -> None:
        if not self._rows:
            return
        try:
            self._table = pa.concat_tables([self._table, self._packed(self._rows)])
        except _BAD_DATA as error:
            raise _damaged_line(*self._first_damaged()) from error
        if self._table["id"].num_chunks > _MOST_CHUNKS:  # a reader that follows a run adds many small ones
            self._table = self._table.combine_chunks()
        self._rows = []
        self._lines = []

    def frame(self, trial_keys: Iterable[str] | None) -> pd.DataFrame:
        self.pack()
        table = self._table
        if trial_keys is not None:
            table = table.filter(pc.is_in(table["trial"], pa.array(trial_keys, pa.string())))
        frame: pd.DataFrame = table.to_pandas(use_threads=False)
        return frame

    def total(self, name: str) -> float:
        self.pack()
        return float(pc.sum(self._table[name], min_count=0).as_py())

    def _packed(self, rows: list[Row]) -> Any:
        table = pa.table(pa.RecordBatch.from_struct_array(pa.array(rows, self._TYPE)))
        if any(table[name].null_count for name in self._NEVER_NULL):
            raise ValueError("a figure is missing")
        table = table.cast(self._SIGNED)
        found_hits = pc.add(pc.add(table["hits"], table["dropped_hits"]), table["marked_hits"])
        # A search with the fault `empty` is not one: that was an outage, and left its trial unscored.
        searched = pc.and_(pc.equal(table["kind"], "search"), table["fault"].is_null())
        is_empty_search = pc.and_(searched, pc.equal(found_hits, 0))
        return table.append_column("found_hits", found_hits).append_column("is_empty_search", is_empty_search)

    def _first_damaged(self) -> tuple[Path, int]:
        for row, line in zip(self._rows, self._lines, strict=True):
            try:
                self._packed([row])
            except _BAD_DATA:
                return line
        return self._lines[0]


def _without_later_secrets(call: Call) -> Call:
    """As for a trial's error, of which this is the whole."""
    if call.request.get("name") != "standard error":
        return call
    return call.model_copy(update={"shown": redact_record(call.shown)})


def _damaged_line(path: Path, line: int) -> Refusal:
    return Refusal(f"{path}, line {line}, is damaged. Restore the file, or delete that line and resume.")
