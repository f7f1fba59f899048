"""A folder's rows in memory, and which of them count."""

from collections.abc import Mapping, Sequence
from itertools import chain

from msgspec import Struct

from evalcore.identity import verdict_key
from evalcore.records import AnyTask, Status, Trial
from evalcore.store.call_index import CallIndex, SavedCalls
from evalcore.store.convert import public_trial
from evalcore.store.labels import StoredLabels
from evalcore.store.made_on_access import MadeOnAccess
from evalcore.store.manifest import JudgeEntry
from evalcore.store.schema import (
    AnyRow,
    CallRow,
    LabelRow,
    LabelSheetRow,
    PreferenceRow,
    TrialRow,
    VerdictRow,
)


class SavedRows(Struct):
    """All that a `RowIndex` holds."""

    calls: SavedCalls
    used_calls: bytes
    trials: list[TrialRow]
    replaced: dict[str, list[TrialRow]]
    verdicts: list[VerdictRow]
    preferences: dict[str, PreferenceRow]
    labels: StoredLabels


class RowIndex:
    def __init__(self, saved: SavedRows | None = None) -> None:
        self.calls = CallIndex()
        self.trial_rows: dict[str, TrialRow] = {}  # the last of each key
        self.replaced: dict[str, list[TrialRow]] = {}  # the earlier records of a key, the oldest first
        self.labels = StoredLabels()
        self._verdicts: dict[str, VerdictRow] = {}
        self._preferences: dict[str, PreferenceRow] = {}
        self._used_calls: bytes | None = None
        if saved:
            self._restore(saved)
        self.trials: Mapping[str, Trial] = MadeOnAccess(self.trial_rows, public_trial)

    def add(self, rows: Sequence[AnyRow]) -> None:
        # `isinstance` would take eight times as long as `type`.
        self.calls.add([row for row in rows if type(row) is CallRow])
        for row in rows:
            if type(row) is TrialRow:
                self._add_trial(row)
            elif type(row) is VerdictRow:
                self._verdicts[row.key] = row
            elif type(row) is PreferenceRow:
                self._preferences[row.key] = row
            elif type(row) is LabelRow or type(row) is LabelSheetRow:
                self.labels.add(row)
        self._used_calls = None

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

    def used_calls(self) -> bytes:
        """For each position in `calls`, 1 if a trial as it stands lists that call, and otherwise 0."""
        if self._used_calls is None:
            used = bytearray(len(self.calls.ids))
            listed = chain.from_iterable(trial.calls for trial in self.trial_rows.values())
            for position in self.calls.positions(listed):
                used[position] = 1
            self._used_calls = bytes(used)
        return self._used_calls

    def spent_usd(self) -> float:
        """All known spend, including unfinished trials and those that the plan no longer holds."""
        return self.calls.total("cost_usd")

    def possibly_billed_usd(self) -> float:
        """The likely cost of the failed tries that a service may have billed."""
        return self.calls.total("possibly_billed_usd")

    def saved(self) -> SavedRows:
        return SavedRows(
            calls=self.calls.saved(),
            used_calls=self.used_calls(),
            trials=list(self.trial_rows.values()),
            replaced=self.replaced,
            verdicts=list(self._verdicts.values()),
            preferences=self._preferences,
            labels=self.labels,
        )

    def _restore(self, saved: SavedRows) -> None:
        self.calls = CallIndex.restored(saved.calls)
        self._used_calls = saved.used_calls
        self.trial_rows = {row.key: row for row in saved.trials}
        self.replaced = saved.replaced
        self._verdicts = {row.key: row for row in saved.verdicts}
        self._preferences = saved.preferences
        self.labels = saved.labels

    def _add_trial(self, row: TrialRow) -> None:
        try:
            positions = self.calls.positions(row.calls)
        except KeyError:  # a damaged line was deleted
            row.status = Status.UNSCORED
            row.error = "A call is lost."
            positions = []
        row.calls = tuple(map(self.calls.ids.__getitem__, positions))  # so that each id is in memory once
        if row.key in self.trial_rows:
            self.replaced.setdefault(row.key, []).append(self.trial_rows[row.key])
        self.trial_rows[row.key] = row

    def _are_current(self, trial_ids: Mapping[str, str]) -> bool:
        for key, trial_id in trial_ids.items():
            trial = self.trial_rows.get(key)
            if trial is None or trial.id != trial_id or trial.status == Status.UNSCORED:
                return False
        return True
