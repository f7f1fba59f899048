"""A race played from its first task, until it is over or an entrant that is still running lacks a trial."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from evalcore.records import Task
from evalcore.resume.race.lineup import Lineup, RaceSlot, is_anchor, lineups
from evalcore.resume.race.outcomes import (
    NOTHING_PENDING,
    Outcome,
    Pending,
    Tally,
    Value,
    mean_value,
    outcome_of,
)
from evalcore.settings import Settings
from evalcore.stats.intervals import Floats
from evalcore.stats.race import Race, Scores
from evalcore.store.rankings import CellWithTasks
from evalcore.store.reader import Records


class Replay:
    """A look waits for every trial before it. Counting trials as they finish would favour slow misses."""

    def __init__(
        self, lineup: Lineup, records: Records, settings: Settings, pending: Pending = NOTHING_PENDING
    ) -> None:
        self.lineup = lineup
        self.race = Race(len(lineup.entrants), len(lineup.order), settings.margin, lineup.withdrawn)
        self.waits_for: dict[str, int] = {}  # the entrant of each trial that the next look lacks, by key
        self.scores: list[list[float]] = [[] for _ in lineup.entrants]  # at each place that counts
        self._records = records
        self._pending = pending
        self._wants_cheapest = settings.race == "cheapest"
        self.numbers = {cell.entry.id: number for number, cell in enumerate(lineup.entrants)}  # by id
        self._tallies = [Tally() for _ in lineup.entrants]
        self._tasks_by_id = [{task.id: task for task in cell.tasks} for cell in lineup.entrants]
        self._outcomes: dict[tuple[int, str], Outcome] = {}  # read for the next look, by entrant and key
        self.advance()

    def advance(self) -> None:
        """Make every look that the records now allow."""
        while not self.race.is_over:
            places = self.lineup.order[self.race.tasks : self.race.next_look]
            self.waits_for = {}
            values = np.full((len(self._tallies), len(places), len(Value._fields)), np.nan)
            running = np.flatnonzero(self.race.running).tolist()
            for entrant in running:
                values[entrant] = [self._value(entrant, group) for group in places]
            if self.waits_for:
                return

            for (entrant, _), outcome in self._outcomes.items():
                self._tallies[entrant].add(outcome)
            self._outcomes.clear()
            scores = Scores(*np.moveaxis(values, -1, 0))
            for entrant in running:
                self.scores[entrant] += scores.as_scored[entrant].tolist()
            unranked = np.array([tally.is_unranked for tally in self._tallies])
            self.race.look(scores, unranked, self.prices() if self._wants_cheapest else None)

    def prices(self) -> Floats:
        """What a trial costs with each entrant. Under a model with no price, that is its search alone."""
        prices = np.array([tally.usd_per_trial(search_alone=False) for tally in self._tallies])
        models = {cell.entry.variants["model"] for cell in self.lineup.entrants}
        if len(models) == 1 and np.isnan(prices).all():
            return np.array([tally.usd_per_trial(search_alone=True) for tally in self._tallies])
        return prices

    def status(self, cell_id: str) -> str | None:
        """A baseline has none."""
        entrant = self.numbers.get(cell_id)
        if entrant is None:
            return None
        if entrant in self.lineup.withdrawn:
            return "withdrawn"
        if entrant in self.race.drops:
            return "dropped"
        if entrant == self.race.pick:
            return "pick"
        return "cleared" if self.race.cleared[entrant] else "running"

    def places_needed(self, cell_id: str) -> int:
        """How far along the order a cell may still have to go."""
        entrant = self.numbers.get(cell_id)
        if entrant in self.lineup.withdrawn:
            return 0
        if entrant in self.race.drops:
            return self.race.drops[entrant].tasks
        return self.race.tasks if self.race.is_over else self.race.most_tasks

    @cached_property
    def slots(self) -> dict[str, RaceSlot]:
        """By the trial's key."""
        return dict(self.lineup.slots())

    def needs(self, key: str) -> bool:
        slot = self.slots.get(key)
        if slot is None:
            return False
        if is_anchor(slot.cell):  # the others are measured against it, even after it is dropped
            return any(slot.place < self.places_needed(cell.entry.id) for cell in self.lineup.cells)
        return slot.place < self.places_needed(slot.cell.id)

    def has_ended(self, key: str) -> bool:
        slot = self.slots[key]
        return outcome_of(key, slot.cell, slot.task, self._records, self._pending) is not None

    def _value(self, entrant: int, group: list[Task]) -> Value:
        """Notes in `waits_for` the trials that it lacks."""
        cell = self.lineup.entrants[entrant].entry
        by_task: defaultdict[str, list[Value]] = defaultdict(list)
        for shared in group:
            task = self._tasks_by_id[entrant][shared.id]
            for repeat in range(cell.repeats):
                key = cell.trial_key(task, repeat)
                outcome = self._outcomes.get((entrant, key))
                outcome = outcome or outcome_of(key, cell, task, self._records, self._pending)
                if outcome is None:
                    self.waits_for[key] = entrant
                else:
                    self._outcomes[entrant, key] = outcome
                    by_task[task.id].append(outcome.value)
        if self.waits_for:
            return Value(np.nan, np.nan, np.nan)
        return mean_value(mean_value(repeats) for repeats in by_task.values())


class Races:
    """All the races of a folder."""

    def __init__(
        self,
        cells: Sequence[CellWithTasks],
        records: Records,
        settings: Settings,
        pending: Pending = NOTHING_PENDING,
    ) -> None:
        self.replays = [Replay(lineup, records, settings, pending) for lineup in lineups(cells, settings)]
        self.by_cell = {cell.entry.id: replay for replay in self.replays for cell in replay.lineup.cells}
        self._records = records
        self._other_cells = [cell for cell in cells if cell.entry.id not in self.by_cell]

    def refresh(self) -> bool:
        """Take in what has been written since. Returns whether there was anything."""
        if not self._records.refresh():
            return False
        for replay in self.replays:
            replay.advance()
        return True

    @cached_property
    def unraced_keys(self) -> set[str]:
        """Of the trials of the cells that have no rival, which are run in full."""
        return {
            slot.key for cell in self._other_cells for slot in self._records.slots(cell.entry, cell.tasks)
        }

    def need(self, key: str) -> bool:
        """Whether a trial counts, or may come to."""
        return key in self.unraced_keys or any(replay.needs(key) for replay in self.replays)
