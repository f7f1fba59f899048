"""Where a cell stands in its race: which of its tasks count, and why it stopped."""

from dataclasses import dataclass

from evalcore.resume.race.replay import Replay
from evalcore.stats.race import TASKS_PER_LOOK, Drop
from evalcore.store.manifest import CellEntry


@dataclass(frozen=True)
class Standing:
    replay: Replay
    cell: CellEntry

    @property
    def entrant(self) -> int | None:
        """None for a baseline."""
        return self.replay.numbers.get(self.cell.id)

    @property
    def status(self) -> str | None:
        return self.replay.status(self.cell.id)

    @property
    def drop(self) -> Drop | None:
        return None if self.entrant is None else self.replay.race.drops.get(self.entrant)

    @property
    def has_left(self) -> bool:
        return self.status in ("dropped", "withdrawn")

    @property
    def is_in_doubt(self) -> bool:
        """Whether failed, empty or unscored trials could have decided its status."""
        if self.drop:
            return not self.drop.beyond_doubt_by
        if self.entrant is not None and self.status in ("pick", "cleared"):
            return bool(self.replay.race.doubted_rivals(self.entrant))
        return False

    @property
    def note(self) -> str | None:
        """Its status in words."""
        text = self.status
        if self.status == "running":
            text = "still running" if self.replay.race.pick is None else "not dropped"
        if self.drop:
            strongest = (self.drop.beyond_doubt_by or self.drop.by)[0]
            text = f"dropped, worse than {self.replay.lineup.entrants[strongest].entry.label}"
        return f"{text} (in doubt)" if self.is_in_doubt else text

    def counted_ids(self) -> set[str]:
        """The ids of the tasks up to its last look. Before any, of the first, to show how far it has got."""
        if self.status == "withdrawn":
            places = self._places_before_withdrawal()
        elif self.drop:
            places = self.drop.tasks
        else:
            places = self.replay.race.tasks
        groups = self.replay.lineup.order[: places or TASKS_PER_LOOK]
        return {task.id for group in groups for task in group}

    def _places_before_withdrawal(self) -> int:
        own = {key: slot for key, slot in self.replay.slots.items() if slot.cell.id == self.cell.id}
        not_run = (slot.place for key, slot in own.items() if not self.replay.has_ended(key))
        return min(not_run, default=self.replay.race.most_tasks)
