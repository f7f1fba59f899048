"""Making Braintrust hold what a folder holds. A running sweep and `evalcore push` both use this.

Only the spans that changed are sent, in requests of about 500 kB. Those of a replaced attempt, or of a task
that was reworded or dropped, are deleted. An experiment that was renamed keeps its rows, and one that was
deleted is made again.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from hashlib import sha256
from typing import NamedTuple, TypeVar

from filelock import FileLock, Timeout

from evalcore.errors import Refusal
from evalcore.records import Trial, Verdict
from evalcore.store.braintrust_links import STATE
from evalcore.store.manifest import CellEntry
from evalcore.store.paths import inside
from evalcore.store.reader import Slot, Store
from evalcore.tracing.client import BraintrustClient
from evalcore.tracing.experiments import register
from evalcore.tracing.scrub import Scrubber
from evalcore.tracing.sdk import deleting_row, replacing_row
from evalcore.tracing.sent_log import SentLog, SentTrace
from evalcore.tracing.spans import Span, Trace, trace_id

T = TypeVar("T")
BATCH_BYTES = 500_000  # far below Braintrust's limit, so that a slow line still sends one in time
_NO_OUTSIDE_TEXT = {"id", "span_id", "root_span_id", "span_parents", "created", "metrics"}


class _TraceUpdate(NamedTuple):
    rows: list[str]
    during: SentTrace  # what may be in Braintrust while the rows are on their way
    after: SentTrace

    def size(self) -> int:
        return sum(len(row) for row in self.rows)


@contextmanager
def uploading(store: Store, api_key: str, patience_s: float) -> Iterator["Upload"]:
    """Log in, and hold the folder's upload for this process alone."""
    inside(store.folder, STATE).mkdir(exist_ok=True)
    try:
        lock = FileLock(inside(store.folder, STATE, "lock")).acquire(blocking=False)
    except Timeout:
        raise Refusal(f"Another process is uploading {store.folder}. Let it finish first.") from None
    project = store.manifest.settings.braintrust.project
    with lock, closing(BraintrustClient(api_key, project, patience_s)) as client:
        yield Upload(store, client)


class Upload:
    """After an error, make a new one: the log of what was sent knows what is left to do."""

    def __init__(self, store: Store, client: BraintrustClient) -> None:
        self._store = store
        self._client = client
        self._scrub = Scrubber(store.folder, store.manifest)
        self._sent = SentLog(inside(store.folder, STATE, "sent.jsonl"))
        self._experiment_ids = register(client, store.folder, store.manifest, self._scrub)
        self._planned: dict[str, list[tuple[CellEntry, Slot]]] = defaultdict(list)  # by trial key
        for cell in store.manifest.cells:
            for slot in store.slots(cell, store.tasks(cell)):
                self._planned[slot.key].append((cell, slot))
        self._key_by_trial_id = {trial.id: key for key, trial in store.trials.items()}
        self._score_names: dict[str, dict[str, set[str]]] = defaultdict(dict)  # by cell id, then judge key

    def everything(self) -> int:
        """Send all that differs, and give the number of traces that changed."""
        self._learn_score_names(self._store.trials)
        removed = self._send(self._removals())
        updated = self._send(self._updates(self._store.trials))
        return removed + updated

    def new_records(self) -> None:
        """Send what has been written since the last look."""
        trial_ids = set()
        for record in self._store.refresh():
            if isinstance(record, Trial):
                self._key_by_trial_id[record.id] = record.key
                trial_ids.add(record.id)
            elif isinstance(record, Verdict):
                trial_ids.add(record.trial_id)
        keys = {self._key_by_trial_id[each] for each in trial_ids if each in self._key_by_trial_id}
        if self._learn_score_names(keys):  # a new kind of score changes the earlier vendor errors too
            keys = set(self._store.trials)
        self._send(self._updates(keys))

    def _slots(self, keys: Iterable[str]) -> Iterator[tuple[CellEntry, Slot]]:
        for key in keys:
            for cell, slot in self._planned.get(key, ()):
                yield cell, slot._replace(trial=self._store.trials[key])

    def _learn_score_names(self, keys: Iterable[str]) -> bool:
        """Note the names of these trials' further scores, and say whether any is new."""
        any_is_new = False
        for cell, slot in self._slots(keys):
            for judge in cell.judges:
                verdict = self._store.verdict(slot, judge)
                if verdict is None or verdict.grade is None:
                    continue
                names = self._score_names[cell.id].setdefault(judge.key, set())
                if not names.issuperset(verdict.grade.scores):
                    any_is_new = True
                    names.update(verdict.grade.scores)
        return any_is_new

    def _removals(self) -> Iterator[_TraceUpdate]:
        """Traces of trials that the sweep no longer holds, which would skew an experiment's mean."""
        wanted = {trace_id(self._store, cell, slot) for cell, slot in self._slots(self._store.trials)}
        ours = set(self._experiment_ids.values())
        for sent in self._sent.with_spans():
            if sent.experiment in ours and sent.trace not in wanted:
                yield self._update(sent, version="", spans=[])

    def _updates(self, keys: Iterable[str]) -> Iterator[_TraceUpdate]:
        for cell, slot in self._slots(keys):
            trace = Trace(self._store, cell, slot, self._score_names[cell.id])
            sent = self._sent.get(self._experiment_ids[cell.id], trace.id)
            version = trace.version()
            if version != sent.version:
                yield self._update(sent, version, trace.spans())

    def _update(self, sent: SentTrace, version: str, spans: Iterable[Span]) -> _TraceUpdate:
        """The rows that turn what was sent into these spans."""
        rows = {}  # by span id
        digests = {}
        for span in spans:
            row = replacing_row(sent.experiment, self._scrubbed(span))
            digests[span["id"]] = sha256(row.encode()).hexdigest()[:12]
            if digests[span["id"]] != sent.spans.get(span["id"]):
                rows[span["id"]] = row
        for stale_id in sent.spans.keys() - digests.keys():
            rows[stale_id] = deleting_row(sent.experiment, stale_id)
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
        for batch in _batches(updates, _TraceUpdate.size):
            self._sent.write([update.during for update in batch])
            all_rows = [row for update in batch for row in update.rows]
            for rows in _batches(all_rows, len):  # one long trace may need several requests
                self._client.write_rows(rows)
            self._sent.write([update.after for update in batch])
            changed += len([update for update in batch if update.rows])
        return changed


def _batches(items: Iterable[T], size: Callable[[T], int]) -> Iterator[list[T]]:
    batch: list[T] = []
    total = 0
    for item in items:
        if batch and total + size(item) > BATCH_BYTES:
            yield batch
            batch = []
            total = 0
        batch.append(item)
        total += size(item)
    if batch:
        yield batch
