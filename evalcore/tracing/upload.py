"""Making Braintrust hold what a folder holds. A running sweep and `evalcore push` both use this."""

import json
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
from evalcore.store.reader import Slot, Store
from evalcore.tracing.experiments import register
from evalcore.tracing.ledger import Entry, Ledger
from evalcore.tracing.scrub import Scrubber
from evalcore.tracing.server import Server
from evalcore.tracing.spans import Span, Trace, trace_id

T = TypeVar("T")
BATCH_BYTES = 500_000  # far below Braintrust's limit, so that a slow line still sends one in time
_FRAME = {"id", "span_id", "root_span_id", "span_parents", "created", "metrics"}  # hold no outside text


class Change(NamedTuple):
    rows: list[str]
    during: Entry  # what may be in Braintrust while the rows are on their way
    after: Entry


@contextmanager
def uploading(store: Store, key: str, patience_s: float) -> Iterator["Upload"]:
    """Log in, and hold the folder's upload for this process alone."""
    (store.folder / STATE).mkdir(exist_ok=True)
    try:
        lock = FileLock(store.folder / STATE / "lock").acquire(blocking=False)
    except Timeout:
        raise Refusal(f"Another process is uploading {store.folder}. Let it finish first.") from None
    with lock, closing(Server(key, store.manifest.settings.braintrust.project, patience_s)) as server:
        yield Upload(store, server)


class Upload:
    """After an error, make a new one: the ledger knows what is left to do."""

    def __init__(self, store: Store, server: Server) -> None:
        self._store, self._server = store, server
        self._scrub = Scrubber(store.folder, store.manifest)
        self._ledger = Ledger(store.folder / STATE / "sent.jsonl")
        self._experiments = register(server, store.folder, store.manifest, self._scrub)
        self._planned: dict[str, list[tuple[CellEntry, Slot]]] = defaultdict(list)  # by trial key
        for cell in store.manifest.cells:
            for slot in store.slots(cell, store.tasks(cell)):
                self._planned[slot.key].append((cell, slot))
        self._keys = {trial.id: key for key, trial in store.trials.items()}
        self._further: dict[str, dict[str, set[str]]] = defaultdict(dict)  # by cell id, then judge key

    def everything(self) -> int:
        """Send all that differs, and give the number of traces that changed."""
        self._learn_scores(self._store.trials)
        return self._send(self._removals()) + self._send(self._changes(self._store.trials))

    def news(self) -> None:
        """Send what has been written since the last look."""
        records = self._store.refresh()
        self._keys.update((record.id, record.key) for record in records if isinstance(record, Trial))
        trials = [record.id for record in records if isinstance(record, Trial)]
        trials += [record.trial_id for record in records if isinstance(record, Verdict)]
        keys = {self._keys[trial] for trial in trials if trial in self._keys}
        # A new kind of score changes the earlier vendor errors too.
        self._send(self._changes(self._store.trials if self._learn_scores(keys) else keys))

    def _slots(self, keys: Iterable[str]) -> Iterator[tuple[CellEntry, Slot]]:
        for key in keys:
            for cell, slot in self._planned.get(key, ()):
                yield cell, slot._replace(trial=self._store.trials[key])

    def _learn_scores(self, keys: Iterable[str]) -> bool:
        """Note the names of these trials' further scores, and say whether any is new."""
        new = False
        for cell, slot in self._slots(keys):
            for judge in cell.judges:
                if (verdict := self._store.verdict(slot, judge)) and verdict.grade:
                    names = self._further[cell.id].setdefault(judge.key, set())
                    new |= not names.issuperset(verdict.grade.scores)
                    names.update(verdict.grade.scores)
        return new

    def _removals(self) -> Iterator[Change]:
        """Traces of trials that the sweep no longer holds, which would skew an experiment's mean."""
        wanted = {trace_id(self._store, cell, slot) for cell, slot in self._slots(self._store.trials)}
        ours = set(self._experiments.values())
        for entry in self._ledger.held():
            if entry.experiment in ours and entry.trace not in wanted:
                yield self._change(entry, "", [])

    def _changes(self, keys: Iterable[str]) -> Iterator[Change]:
        for cell, slot in self._slots(keys):
            trace = Trace(self._store, cell, slot, self._further[cell.id])
            before = self._ledger.get(self._experiments[cell.id], trace.id)
            if (version := trace.version()) != before.version:
                yield self._change(before, version, trace.spans())

    def _change(self, before: Entry, version: str, spans: Iterable[Span]) -> Change:
        owner = {"experiment_id": before.experiment}
        rows, digests = {}, {}
        for span in spans:
            row = {
                name: value if name in _FRAME else self._scrub(value)
                for name, value in span.items()
                if value is not None
            }
            text = json.dumps(row | owner | {"_is_merge": False})
            digests[span["id"]] = sha256(text.encode()).hexdigest()[:12]
            if digests[span["id"]] != before.spans.get(span["id"]):
                rows[span["id"]] = text
        for stale in before.spans.keys() - digests.keys():
            rows[stale] = json.dumps({"id": stale, "_object_delete": True} | owner)
        during = before._replace(version="", spans=before.spans | dict.fromkeys(rows, ""))
        return Change(list(rows.values()), during, before._replace(version=version, spans=digests))

    def _send(self, changes: Iterable[Change]) -> int:
        changed = 0
        for batch in _batches(changes, lambda change: sum(map(len, change.rows))):
            self._ledger.write([change.during for change in batch])
            # One long trace may need several requests.
            for rows in _batches((row for change in batch for row in change.rows), len):
                self._server.log(rows)
            self._ledger.write([change.after for change in batch])
            changed += sum(bool(change.rows) for change in batch)
        return changed


def _batches(items: Iterable[T], size: Callable[[T], int]) -> Iterator[list[T]]:
    batch: list[T] = []
    total = 0
    for item in items:
        if batch and total + size(item) > BATCH_BYTES:
            yield batch
            batch, total = [], 0
        batch.append(item)
        total += size(item)
    if batch:
        yield batch
