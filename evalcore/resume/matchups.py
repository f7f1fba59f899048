"""The pairs that a trial's win rate rests on, and which of them are still to be judged."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

from evalcore.plan.cells import Cell
from evalcore.records import Status, Task
from evalcore.store.manifest import CellEntry, JudgeEntry
from evalcore.store.pairing import pair_key
from evalcore.store.reader import Records, Slot


@dataclass(frozen=True, slots=True)
class Matchup:
    """A trial's meeting with one opponent."""

    key: str  # of the pair
    opponent: str  # the key of its trial
    opponent_label: str
    is_against_anchor: bool  # both orders are then this trial's cost, and otherwise one each
    is_opponent_coming: bool  # this run is to make its trial
    is_stored: bool  # the pair is judged already
    orders_to_pay: int


class Matchups:
    """`to_make` has the keys of the trials that this run is to make."""

    def __init__(self, cells: Sequence[Cell], to_make: Container[str], records: Records) -> None:
        self._cells = {cell.entry.id: cell for cell in cells}
        self._tasks: dict[str, dict[str, Task]] = {}  # by the name of their file, and then by id
        self._to_make = to_make
        self._records = records

    def of(self, cell: CellEntry, judge: JudgeEntry, slot: Slot) -> list[Matchup]:
        """There are none under a judge that grades each trial by itself."""
        if judge.pairing is None:
            return []
        matchups = []
        for opponent_id in judge.pairing.opponents(cell.id, slot.task, slot.repeat):
            opponent = self._cells[opponent_id]
            opponent_key = opponent.entry.trial_key(self._task_in(opponent, slot.task), slot.repeat)
            key = pair_key(slot.key, opponent_key, judge.key, slot.task)
            is_coming = opponent_key in self._to_make
            has_a_new_trial = is_coming or slot.key in self._to_make
            is_stored = not has_a_new_trial and self._records.preference(key) is not None
            matchups.append(
                Matchup(
                    key=key,
                    opponent=opponent_key,
                    opponent_label=opponent.entry.label,
                    is_against_anchor=judge.pairing.anchor is not None,
                    is_opponent_coming=is_coming,
                    is_stored=is_stored,
                    orders_to_pay=0 if is_stored else judge.pairing.orders_per_opponent,
                )
            )
        return matchups

    def can_meet(self, matchup: Matchup) -> bool:
        """Whether the opponent has a finished trial, or may have one by the end of this run."""
        trial = self._records.trial_rows.get(matchup.opponent)
        return matchup.is_opponent_coming or (trial is not None and trial.status != Status.UNSCORED)

    def _task_in(self, cell: Cell, task: Task) -> Task:
        """The cell's own copy, whose budget or filters may have been read from an older file."""
        if cell.entry.tasks not in self._tasks:
            self._tasks[cell.entry.tasks] = {each.id: each for each in cell.tasks}
        return self._tasks[cell.entry.tasks].get(task.id, task)
