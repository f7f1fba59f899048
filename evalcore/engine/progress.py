"""Running counts for the progress display, fed with records as they are written."""

from collections import defaultdict
from dataclasses import dataclass
from typing import TYPE_CHECKING

from evalcore.identity import verdict_key
from evalcore.plan.cells import Cell
from evalcore.records import Call, Status, Trial, Verdict
from evalcore.resume.race.lineup import stored_cells
from evalcore.resume.racing import pending_trials
from evalcore.resume.remaining import RemainingWork
from evalcore.store.reader import CallRow, Records, Store
from evalcore.store.writer import next_run

if TYPE_CHECKING:
    from evalcore.resume.race.replay import Races


@dataclass
class CellProgress:
    label: str
    planned: int
    done: int = 0
    scored: int = 0
    score_sum: float = 0
    errors: int = 0
    spent_usd: float = 0
    unpriced: bool = False
    race: str = ""  # how it stands, if it is in one

    def add_call(self, call: Call | CallRow) -> None:
        if call.cost_usd is None:
            self.unpriced = True
        else:
            self.spent_usd += call.cost_usd

    def add_trial(self, trial: Trial) -> None:
        if trial.status != Status.OK:
            self.errors += 1
        if trial.status == Status.UNSCORED:  # no verdict will follow
            self.done += 1

    def add_verdict(self, verdict: Verdict) -> None:
        self.done += 1
        if verdict.grade is None:
            self.errors += 1
        elif verdict.grade.score is not None:
            self.scored += 1
            self.score_sum += verdict.grade.score


class RunProgress:
    def __init__(self, work: RemainingWork) -> None:
        self.folder = work.records.folder
        self.ended = False
        self.cells: list[CellProgress] = []
        # By the key of a trial, or of its first judge's verdict. Cells of overlapping datasets share trials.
        self._cells_by_key: defaultdict[str, list[CellProgress]] = defaultdict(list)
        to_solve = {job.key for job in work.jobs if not job.stored}
        for cell in work.plan.cells:
            self.cells.append(self._stored_progress(cell, work.records, to_solve))
        for call in work.records.calls.values():
            self.see(call)
        self._cell_ids = [cell.entry.id for cell in work.plan.cells]
        self._races = _races_of(work) if work.plan.is_race else None

    def follow_races(self) -> None:
        """Bring each cell's `race` up to date. This reads the folder."""
        if self._races is None:
            return
        self._races.refresh()
        for cell_id, cell in zip(self._cell_ids, self.cells, strict=True):
            replay = self._races.by_cell.get(cell_id)
            if replay:
                cell.race = replay.status(cell_id) or "alongside"
                if cell.race == "dropped":
                    cell.race = f"dropped at {replay.places_needed(cell_id):,}"

    def see(self, record: Call | CallRow | Trial | Verdict) -> None:
        key = record.key if isinstance(record, Trial | Verdict) else record.trial
        for cell in self._cells_by_key.get(key, ()):
            if isinstance(record, Trial):
                cell.add_trial(record)
            elif isinstance(record, Verdict):
                cell.add_verdict(record)
            else:
                cell.add_call(record)

    def _stored_progress(self, cell: Cell, records: Records, to_solve: set[str]) -> CellProgress:
        progress = CellProgress(cell.entry.label, planned=len(cell.tasks) * cell.entry.repeats)
        judge = cell.entry.judges[0]
        for slot in records.slots(cell.entry, cell.tasks):
            self._cells_by_key[slot.key].append(progress)
            self._cells_by_key[verdict_key(slot.key, judge.scoring_key, slot.task)].append(progress)
            if slot.trial and slot.finished and slot.key not in to_solve:
                progress.add_trial(slot.trial)
                verdict = records.verdict(slot, judge)
                if verdict and verdict.grade:
                    progress.add_verdict(verdict)
        return progress


def _races_of(work: RemainingWork) -> "Races":
    from evalcore.resume.race.replay import Races  # only now, since it loads scipy

    store = Store(work.records.folder)
    pending = pending_trials(work.rounds, next_run(store.folder))
    return Races(stored_cells(store), store, work.plan.settings, pending)
