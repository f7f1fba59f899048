"""Making Braintrust hold what a folder holds. A running sweep and `evalcore push` both use this.

Only the spans that changed are sent, in requests of about 500 kB. Those of a replaced attempt, or of a task
that was reworded or dropped, are deleted.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from hashlib import sha256
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeVar

from filelock import FileLock, Timeout

from evalcore.errors import Refusal
from evalcore.records import Trial, Verdict
from evalcore.results.frames import Frames, read_frames
from evalcore.results.sweep import Sweep
from evalcore.store.folder import inside
from evalcore.store.links import STATE
from evalcore.store.manifest import CellEntry
from evalcore.tracing.client import BraintrustClient
from evalcore.tracing.experiments import register
from evalcore.tracing.scrub import Uploadable
from evalcore.tracing.spans import Span, Trace, trace_id

T = TypeVar("T")
_Trials: TypeAlias = list[tuple[CellEntry, Any]]  # rows of the trials frame, each with its cell
BATCH_BYTES = 500_000  # far below Braintrust's limit, so that a slow line still sends one in time
_NO_OUTSIDE_TEXT = {"id", "span_id", "root_span_id", "span_parents", "created", "metrics"}


class SentTrace(NamedTuple):
    """An empty version or digest means that a request was begun, and may or may not have arrived."""

    experiment: str
    trace: str
    version: str
    spans: dict[str, str]  # a digest of each, by id


class SentLog:
    """What Braintrust holds of each trace. It is an append-only file, in which a trace's last line counts."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._traces: dict[tuple[str, str], SentTrace] = {}
        lines = path.read_bytes().splitlines() if path.exists() else []
        for line in lines:
            try:
                self._remember(SentTrace(*json.loads(line)))
            except (ValueError, TypeError):  # torn by a kill, so the trace is simply sent again
                continue

    def get(self, experiment: str, trace: str) -> SentTrace:
        return self._traces.get((experiment, trace)) or SentTrace(experiment, trace, "", {})

    def with_spans(self) -> list[SentTrace]:
        """The traces that have, or may have, spans in Braintrust."""
        return [sent for sent in self._traces.values() if sent.spans]

    def write(self, traces: list[SentTrace]) -> None:
        # The line break comes first, to end a torn line.
        lines = ["\n" + json.dumps(sent, separators=(",", ":")) for sent in traces]
        with self._path.open("a", encoding="utf-8") as file:
            file.write("".join(lines))
        for sent in traces:
            self._remember(sent)

    def _remember(self, sent: SentTrace) -> None:
        self._traces[sent.experiment, sent.trace] = sent


class _Row(NamedTuple):
    span: Span
    size: int  # in bytes


class _TraceUpdate(NamedTuple):
    rows: list[_Row]
    during: SentTrace  # what may be in Braintrust while the rows are on their way
    after: SentTrace

    def size(self) -> int:
        return sum(row.size for row in self.rows)


@contextmanager
def uploading(
    sweep: Sweep, api_key: str, patience_s: float, *, is_running: bool = False
) -> Iterator["Upload"]:
    """Log in, and hold the folder's upload for this process alone."""
    inside(sweep.folder, STATE).mkdir(exist_ok=True)
    try:
        lock = FileLock(inside(sweep.folder, STATE, "lock")).acquire(blocking=False)
    except Timeout:
        raise Refusal(f"Another process is uploading {sweep.folder}. Let it finish first.") from None
    project = sweep.manifest.settings.braintrust.project
    with lock, closing(BraintrustClient(api_key, project, patience_s)) as client:
        yield Upload(sweep, client, is_running=is_running)


class Upload:
    """After an error, make a new one: the log of what was sent knows what is left to do."""

    def __init__(self, sweep: Sweep, client: BraintrustClient, *, is_running: bool) -> None:
        self._sweep = sweep
        self._client = client
        self._scrub = Uploadable(sweep.store)
        self._sent = SentLog(inside(sweep.folder, STATE, "sent.jsonl"))
        self._experiment_ids = register(client, sweep, self._scrub, is_running=is_running)
        trials = sweep.store.trials.values()
        self._task_ids = {trial.id: trial.task_id for trial in trials}  # by the trial's id
        self._score_names: dict[str, dict[str, set[str]]] = defaultdict(dict)  # by cell id, then judge key

    def everything(self) -> int:
        """Send all that differs, and give the number of traces that changed."""
        trials = self._that_ran(self._sweep.frames)
        self._learn_score_names(trials)
        return self._send(self._removals(trials)) + self._send(self._updates(trials))

    def finish(self) -> None:
        """Once the run is over: send what is left, and add the decision to the descriptions."""
        self._sweep = Sweep(self._sweep.folder)
        self.everything()
        register(self._client, self._sweep, self._scrub, is_running=False)

    def new_records(self) -> None:
        """Send what has been written since the last look."""
        trial_ids = set()
        for record in self._sweep.store.refresh():
            if isinstance(record, Trial):
                self._task_ids[record.id] = record.task_id
                trial_ids.add(record.id)
            elif isinstance(record, Verdict):
                trial_ids.add(record.trial_id)
        task_ids = {self._task_ids[each] for each in trial_ids if each in self._task_ids}
        if not task_ids:
            return
        store = self._sweep.store
        trials = self._that_ran(read_frames(store, [cell.only(task_ids) for cell in store.cells]))
        if self._learn_score_names(trials):  # a new kind of score changes the earlier vendor errors too
            trials = self._that_ran(read_frames(store, store.cells))
        self._send(self._updates(trials))

    def _that_ran(self, frames: Frames) -> _Trials:
        """Each cell's come together, as a request holds rows of one experiment."""
        entries = {cell.label: cell for cell in self._sweep.manifest.cells}
        trials = frames.trials
        return [(entries[str(row.cell)], row) for row in trials[trials["ran"]].itertuples()]

    def _learn_score_names(self, trials: _Trials) -> bool:
        """Note the names of these trials' further scores, and say whether any is new."""
        any_is_new = False
        for cell, row in trials:
            for judge in cell.judges:
                verdict = self._sweep.store.verdict(row.trial, row.task, judge)
                if verdict is None or verdict.grade is None:
                    continue
                names = self._score_names[cell.id].setdefault(judge.key, set())
                if not names.issuperset(verdict.grade.scores):
                    any_is_new = True
                    names.update(verdict.grade.scores)
        return any_is_new

    def _removals(self, trials: _Trials) -> Iterator[_TraceUpdate]:
        """Traces of trials that the sweep no longer holds, which would skew an experiment's mean."""
        wanted = {trace_id(self._sweep.store, cell, row.key) for cell, row in trials}
        ours = set(self._experiment_ids.values())
        for sent in sorted(self._sent.with_spans()):
            if sent.experiment in ours and sent.trace not in wanted:
                yield self._update(sent, version="", spans=[])

    def _updates(self, trials: _Trials) -> Iterator[_TraceUpdate]:
        for cell, row in trials:
            trace = Trace(self._sweep.store, cell, row, self._score_names[cell.id])
            sent = self._sent.get(self._experiment_ids[cell.id], trace.id)
            version = trace.version()
            if version != sent.version:
                yield self._update(sent, version, trace.spans())

    def _update(self, sent: SentTrace, version: str, spans: Iterable[Span]) -> _TraceUpdate:
        """The rows that turn what was sent into these spans."""
        rows = {}  # by span id
        digests = {}
        for span in spans:
            row = self._scrubbed(span)
            encoded = json.dumps(row).encode()
            digests[span["id"]] = sha256(encoded).hexdigest()[:12]
            if digests[span["id"]] != sent.spans.get(span["id"]):
                rows[span["id"]] = _Row(row, len(encoded))
        for stale_id in sent.spans.keys() - digests.keys():
            deletion = {"id": stale_id, "_object_delete": True}
            rows[stale_id] = _Row(deletion, len(json.dumps(deletion)))
        during = sent._replace(version="", spans=sent.spans | dict.fromkeys(rows, ""))
        after = sent._replace(version=version, spans=digests)
        return _TraceUpdate(list(rows.values()), during, after)

    def _scrubbed(self, span: Span) -> Span:
        scrubbed = {}
        for name, value in span.items():
            if value is not None:
                scrubbed[name] = value if name in _NO_OUTSIDE_TEXT else self._scrub(value)
        return scrubbed

    def _send(self, updates: Iterable[_TraceUpdate]) -> int:
        """Gives the number of traces that changed."""
        changed = 0
        for experiment, its_updates in groupby(updates, lambda update: update.after.experiment):
            for batch in _batches(its_updates, _TraceUpdate.size):
                self._sent.write([update.during for update in batch])
                all_rows = [row for update in batch for row in update.rows]
                for rows in _batches(all_rows, lambda row: row.size):  # a long trace may need several
                    self._client.insert(experiment, [row.span for row in rows])
                self._sent.write([update.after for update in batch])
                changed += len([update for update in batch if update.rows])
        return changed


def _batches(items: Iterable[T], size: Callable[[T], int]) -> Iterator[list[T]]:
    batch: list[T] = []
    total = 0
    for item in items:
        item_bytes = size(item)
        if batch and total + item_bytes > BATCH_BYTES:
            yield batch
            batch = []
            total = 0
        batch.append(item)
        total += item_bytes
    if batch:
        yield batch
