"""A folder's races, replayed from its stored scores. The engine and the reports both ask here.

A race is played from its first task, until it is over or an entrant that is still running lacks a trial.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evalcore.records import Task, Trial, Verdict
from evalcore.results.frames import read_frames
from evalcore.results.rankings import Lineup, is_anchor, is_enough_to_rank, lineups
from evalcore.settings import Settings
from evalcore.stats.intervals import Floats
from evalcore.stats.race import TASKS_PER_LOOK, Drop, Race, Scores
from evalcore.store.cells import PlannedCell
from evalcore.store.folder import is_from_run
from evalcore.store.manifest import CellEntry
from evalcore.store.reader import Store


@dataclass(frozen=True)
class Pending:
    """The trials that a run is to make or grade. What earlier runs left of them no longer counts."""

    keys: frozenset[str]
    run: int

    def outdates(self, key: str, record_id: str) -> bool:
        return key in self.keys and not is_from_run(record_id, self.run)


NOTHING_PENDING = Pending(frozenset(), run=0)


class _Place(NamedTuple):
    """Where a planned trial comes in a race."""

    cell: PlannedCell
    task: Task
    place: int  # of its task in the race's order, from 0


class Replay:
    """A look waits for every trial before it. Counting trials as they finish would favour slow misses."""

    def __init__(
        self, lineup: Lineup, store: Store, settings: Settings, pending: Pending = NOTHING_PENDING
    ) -> None:
        self.lineup = lineup
        self.race = Race(len(lineup.entrants), len(lineup.order), settings.margin, lineup.withdrawn)
        self.numbers = {cell.entry.id: number for number, cell in enumerate(lineup.entrants)}  # by id
        self.waits_for: dict[str, int] = {}  # the entrant of each trial that the next look lacks, by key
        self.scores: list[list[float]] = [[] for _ in lineup.entrants]  # at each place that counts
        self.places: dict[str, _Place] = {}  # by the trial's key
        self._keys_at: list[list[str]] = [[] for _ in lineup.order]  # the entrants', at each place
        for cell in lineup.cells:
            for task, _, key in cell.slots:
                if task.id in lineup.places:
                    self.places[key] = _Place(cell, task, lineup.places[task.id])
                    if not cell.is_baseline:
                        self._keys_at[lineup.places[task.id]].append(key)
        self._store = store
        self._pending = pending
        self._wants_cheapest = settings.race == "cheapest"
        self._totals = np.zeros((len(lineup.entrants), len(_Totals._fields)))
        self.advance()

    def advance(self) -> None:
        """Make every look that the records now allow."""
        while not self.race.is_over:
            start = self.race.tasks
            end = self._last_look_ready()
            if end == start:
                return
            values, amounts = self._read(start, end)
            while not self.race.is_over and self.race.tasks < end:
                of_look = slice(self.race.tasks - start, self.race.next_look - start)
                self._look(values[:, of_look], amounts[:, of_look])
        self.waits_for = {}

    def prices(self) -> Floats:
        """What a trial costs with each entrant. Under a model with no price, that is its search alone."""
        totals = _Totals(*self._totals.T)
        priced = np.where(totals.went_well > 0, totals.went_well, np.nan)
        prices: Floats = ((totals.search_usd + totals.model_usd) / priced).round(12)
        models = {cell.entry.variants["model"] for cell in self.lineup.entrants}
        if len(models) == 1 and np.isnan(prices).all():
            prices = (totals.search_usd / priced).round(12)
        return prices

    def status(self, cell_id: str) -> str | None:
        """A baseline has none. Which of those cleared is the pick is for the decision to say."""
        entrant = self.numbers.get(cell_id)
        if entrant is None:
            return None
        if entrant in self.lineup.withdrawn:
            return "withdrawn"
        if entrant in self.race.drops:
            return "dropped"
        return "cleared" if self.race.cleared[entrant] else "running"

    def places_needed(self, cell_id: str) -> int:
        """How far along the order a cell may still have to go."""
        entrant = self.numbers.get(cell_id)
        if entrant in self.lineup.withdrawn:
            return 0
        if entrant in self.race.drops:
            return self.race.drops[entrant].tasks
        return self.race.tasks if self.race.is_over else self.race.most_tasks

    def needs(self, key: str) -> bool:
        if key not in self.places:
            return False
        own, _, place = self.places[key]
        # The others are measured against an anchor, even after it is dropped.
        cells = self.lineup.cells if is_anchor(own.entry) else [own]
        return any(place < self.places_needed(cell.entry.id) for cell in cells)

    def has_ended(self, key: str) -> bool:
        """Whether a trial has its score, or has been left without one."""
        cell, task, _ = self.places[key]
        last: Trial | Verdict | None = self._store.trials.get(key)
        if trial := self._store.finished(key):
            last = self._store.verdict(trial, task, cell.entry.judges[0])
        return last is not None and not self._pending.outdates(key, last.id)

    def _last_look_ready(self) -> int:
        """The place up to which every running entrant has its trials. Notes what the next look lacks."""
        ready = self.race.tasks
        while ready < self.race.most_tasks:
            next_look = min(ready + TASKS_PER_LOOK, self.race.most_tasks)
            self.waits_for = dict(self._lacking(ready, next_look))
            if self.waits_for:
                break
            ready = next_look
        return ready

    def _lacking(self, start: int, end: int) -> Iterator[tuple[str, int]]:
        for keys in self._keys_at[start:end]:
            for key in keys:
                entrant = self.numbers[self.places[key].cell.entry.id]
                if self.race.running[entrant] and not self.has_ended(key):
                    yield key, entrant

    def _read(self, start: int, end: int) -> tuple[Floats, Floats]:
        """For each entrant and each of these places: the fields of `Scores`, and those of `_Totals`."""
        ids = {task.id for group in self.lineup.order[start:end] for task in group}
        cells = [cell.only(ids) for cell in self.lineup.entrants]
        trials = read_frames(self._store, cells).trials
        places = [trials["cell"], trials["task_id"].map(self.lineup.places).rename("place")]
        by_task = trials[["score", "lowest", "highest"]].groupby([*places, trials["task_id"]]).mean()
        values = by_task.groupby(["cell", "place"]).mean()
        amounts = _amounts(trials).groupby(places).sum(skipna=False)
        every_place = pd.MultiIndex.from_product([[cell.label for cell in cells], range(start, end)])
        shape = (len(cells), end - start, -1)
        return (
            values.reindex(every_place).to_numpy(dtype=float).reshape(shape),
            amounts.reindex(every_place).to_numpy(dtype=float).reshape(shape),
        )

    def _look(self, values: Floats, amounts: Floats) -> None:
        running = self.race.running
        self._totals[running] += amounts[running].sum(axis=1)
        scores = Scores(*np.moveaxis(np.where(running[:, None, None], values, np.nan), -1, 0))
        for entrant in np.flatnonzero(running):
            self.scores[entrant] += scores.as_scored[entrant].tolist()
        unranked = np.array([_Totals(*totals).is_unranked for totals in self._totals])
        self.race.look(scores, unranked, self.prices() if self._wants_cheapest else None)


class _Totals(NamedTuple):
    """What an entrant's trials so far show, apart from their scores."""

    trials: Any
    scored: Any
    searches: Any
    found_hits: Any
    went_well: Any
    search_usd: Any
    model_usd: Any

    @property
    def is_unranked(self) -> bool:
        never_had_a_hit = self.searches > 0 and self.found_hits == 0
        return bool(never_had_a_hit or not is_enough_to_rank(self.scored, self.trials))


def _amounts(trials: pd.DataFrame) -> pd.DataFrame:
    """What each trial adds to its entrant's totals."""
    scored = trials["scored"]
    went_well = trials["went_well"]
    amounts = _Totals(
        trials=1,
        scored=scored,
        searches=trials["searches"].where(scored, 0),
        found_hits=trials["found_hits"].where(scored, 0),
        went_well=went_well,
        search_usd=trials["search_bought_usd"].where(went_well, 0),
        model_usd=trials["model_bought_usd"].where(went_well, 0),
    )
    return pd.DataFrame(amounts._asdict())


class Races:
    """All the races of a folder."""

    def __init__(
        self,
        cells: Sequence[PlannedCell],
        store: Store,
        settings: Settings,
        pending: Pending = NOTHING_PENDING,
    ) -> None:
        self.pending = pending
        found = lineups(cells, settings, by_vendor=store.manifest.races_by_vendor)
        self.replays = [Replay(lineup, store, settings, pending) for lineup in found]
        self.by_cell = {cell.entry.id: replay for replay in self.replays for cell in replay.lineup.cells}
        self._store = store
        self._other_cells = [cell for cell in cells if cell.entry.id not in self.by_cell]

    def refresh(self) -> bool:
        """Take in what has been written since. Returns whether there was anything."""
        if not self._store.refresh():
            return False
        for replay in self.replays:
            replay.advance()
        return True

    @cached_property
    def unraced_keys(self) -> set[str]:
        """Of the trials of the cells that have no rival, which are run in full."""
        return {slot.key for cell in self._other_cells for slot in cell.slots}

    def need(self, key: str) -> bool:
        """Whether a trial counts, or may come to."""
        return key in self.unraced_keys or any(replay.needs(key) for replay in self.replays)


@dataclass(frozen=True)
class Standing:
    """Where a cell stands in its race: which of its tasks count, and why it stopped."""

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
        """Whether doubtful trials could have decided its status."""
        if self.drop:
            return not self.drop.beyond_doubt_by
        if self.entrant is not None and self.status == "cleared":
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
        own = {key: slot for key, slot in self.replay.places.items() if slot.cell.entry.id == self.cell.id}
        not_run = (slot.place for key, slot in own.items() if not self.replay.has_ended(key))
        return min(not_run, default=self.replay.race.most_tasks)
