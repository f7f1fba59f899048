"""How a run ended, and its running counts for the display, which are fed with records as they are written."""

import math
from collections import defaultdict
from dataclasses import dataclass, field

from evalcore.identity import verdict_key
from evalcore.plan.cells import Cell
from evalcore.plan.remaining import RemainingWork
from evalcore.plan.rivals import races_of
from evalcore.records import Call, Status, Trial, Verdict
from evalcore.store.reader import Store
from evalcore.store.rows import Row, Stored


@dataclass
class RunResult:
    """How a run ended, beyond what the folder shows."""

    interrupted: bool = False
    at_ceiling: bool = False
    problems: list[str] = field(default_factory=list)
    too_large: int = 0  # trials left unscored by a request that the model cannot take
    nothing_to_do: bool = False
    did_its_share: bool = False  # of a worker: no other is left waiting for it
    to_finish: list[str] = field(default_factory=list)  # overrides that a resume needs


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

    def add_cost(self, usd: float | None) -> None:
        if usd is None or math.isnan(usd):
            self.unpriced = True
        else:
            self.spent_usd += usd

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
        self.folder = work.store.folder
        self.ended = False
        self.cells: list[CellProgress] = []
        # By the key of a trial, or of its first judge's verdict. Cells of overlapping datasets share trials.
        self._cells_by_key: defaultdict[str, list[CellProgress]] = defaultdict(list)
        to_solve = {job.key for job in work.jobs if not job.stored}
        for cell in work.plan.cells:
            self.cells.append(self._stored_progress(cell, work.store, to_solve))
        calls = work.store.calls()
        for key, usd in zip(calls["trial"].tolist(), calls["cost_usd"].tolist(), strict=True):
            self._see_cost(key, usd)
        self._cell_ids = [cell.entry.id for cell in work.plan.cells]
        self._races = races_of(work.plan, Store(self.folder), work.jobs) if work.plan.is_race else None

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

    def see(self, record: Call | Row | Stored) -> None:
        if isinstance(record, Call):
            self._see_cost(record.trial, record.cost_usd)
        elif isinstance(record, dict):
            self._see_cost(record["trial"], record["cost_usd"])
        elif isinstance(record, Trial):
            for cell in self._cells_by_key.get(record.key, ()):
                cell.add_trial(record)
        elif isinstance(record, Verdict):
            for cell in self._cells_by_key.get(record.key, ()):
                cell.add_verdict(record)

    def _see_cost(self, trial_key: str, usd: float | None) -> None:
        for cell in self._cells_by_key.get(trial_key, ()):
            cell.add_cost(usd)

    def _stored_progress(self, cell: Cell, store: Store, to_solve: set[str]) -> CellProgress:
        progress = CellProgress(cell.entry.label, planned=len(cell.tasks) * cell.entry.repeats)
        judge = cell.entry.judges[0]
        for slot in cell.slots:
            self._cells_by_key[slot.key].append(progress)
            self._cells_by_key[verdict_key(slot.key, judge.scoring_key, slot.task)].append(progress)
            trial = store.finished(slot.key)
            if trial and slot.key not in to_solve:
                progress.add_trial(trial)
                verdict = store.verdict(trial, slot.task, judge)
                if verdict and verdict.grade:
                    progress.add_verdict(verdict)
        return progress
