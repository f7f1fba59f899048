"""A sweep's results, read from its folder, and what they say of the cost and the size of a further run."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from evalcore.errors import Refusal, suggest
from evalcore.results.cells import CellResults, group_gaps
from evalcore.results.comparisons import comparisons_frame
from evalcore.results.costs import account_of
from evalcore.results.frames import Frames, is_among, read_frames
from evalcore.results.hits import hits_frame
from evalcore.results.judge_hooks import JudgeHooks
from evalcore.results.race import Races, Standing
from evalcore.results.rankings import ranking_groups
from evalcore.results.summary import summary_frame, trials_frame
from evalcore.settings import Settings
from evalcore.stats.betting import AnySize, strictest
from evalcore.stats.intervals import FixedSize
from evalcore.store.reader import Store


class SweepResults:
    """The folder as it was when it was read. Each frame is made on first use, and needs no key."""

    def __init__(self, folder: Path, settings: Settings | None = None) -> None:
        self.folder = Path(folder)
        self.store = Store(self.folder)
        self.manifest = self.store.manifest
        self.settings = settings or self.manifest.settings
        self.judge_hooks = JudgeHooks()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self.folder)!r})"

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each cell."""
        return summary_frame(self.cells, self.frames, self.judge_hooks)

    @cached_property
    def trials(self) -> pd.DataFrame:
        """A row for each planned trial. One that has not run, or has no grade, is `unscored`."""
        return trials_frame(self.cells)

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """A row for each pair of cells that differ in one axis."""
        return comparisons_frame(self.cells, self.settings.margin)

    @cached_property
    def calls(self) -> pd.DataFrame:
        """A row for each call, without its text. One for a trial that is no longer planned has no cell."""
        owners = self.frames.trials[["cell", "vendor", "task_id", "repeat", "key"]].drop_duplicates("key")
        owners = owners.rename(columns={"key": "trial"}).astype({"repeat": "Int64"})
        calls = self.store.calls()
        return owners.merge(calls.assign(account=account_of(calls)), on="trial", how="right")

    @cached_property
    def hits(self) -> pd.DataFrame:
        """A row for each hit and cited source. It reads the text of every search, so it can be slow."""
        return hits_frame(self.cells)

    @property
    def complete(self) -> bool:
        """Whether every planned trial has finished, and has been graded by every active judge.

        A race plans only the trials that it needs.
        """
        return all(cell.is_finished for cell in self.cells)

    def judged(self, label: str) -> pd.DataFrame:
        """The trials that a judge scored, with its further scores and details as columns."""
        frames = [cell.judged(label) for cell in self.cells if label in cell.judges]
        if not frames:
            known = {name for cell in self.cells for name in cell.judges}
            raise Refusal(f"This sweep has no judge named '{label}'. {suggest(label, known)}")
        return pd.concat(frames, ignore_index=True)

    @cached_property
    def frames(self) -> Frames:
        return read_frames(self.store, self.store.cells)

    @cached_property
    def cells(self) -> list[CellResults]:
        """Each with the tasks that count, and the test that is valid for them."""
        cells = list(self._as_planned())
        replays = Races(cells, self.store, self.settings).by_cell if self.settings.race else {}
        for number, cell in enumerate(cells):
            if cell.entry.id in replays:
                cells[number] = cell.in_race(Standing(replays[cell.entry.id], cell.entry))
                cells[number].method = AnySize()
            else:
                cell.method = FixedSize(self.manifest.look_number(cell.entry.id, len(cell.trials)))
        for group in ranking_groups(cells):  # a cell that was added later is tested as its rivals are
            method = strictest(cell.method for cell in group)
            for cell in group:
                cell.method = method
        return cells

    @property
    def withheld(self) -> set[str]:
        """The labels of the cells whose text must stay out of every written report."""
        if self.settings.share_private:
            return set()
        return {cell.label for cell in self.manifest.cells if cell.private}

    def _as_planned(self) -> Iterator[CellResults]:
        trials, calls = self.frames
        start = 0
        for cell in self.store.cells:
            end = start + len(cell.slots)
            first_call, last_call = calls["slot"].searchsorted([start, end])
            yield CellResults(cell, self.store, Frames(trials[start:end], calls[first_call:last_call]))
            start = end


class Saving(NamedTuple):
    usd: float  # NaN if a cost is not known
    is_capped: bool  # the ceiling would have stopped a run of the whole limit


def race_saving(sweep: SweepResults, cells: Sequence[CellResults]) -> Saving:
    """Of one race's cells. What is left under the ceiling is shared among all the sweep's races."""
    store = sweep.store
    raced = [cell for cell in sweep.cells if cell.standing and cell.standing.status != "withdrawn"]
    unspent_usd = {cell: _usd_of_the_rest(cell) for cell in raced}
    own_usd = sum(unspent_usd.get(cell, 0) for cell in cells)
    all_usd = sum(usd for usd in unspent_usd.values() if not math.isnan(usd))

    ceiling_usd = sweep.settings.max_cost_usd
    if ceiling_usd is not None:
        left_usd = max(0, ceiling_usd - store.spent_usd() - store.possibly_billed_usd())
        if all_usd > left_usd:
            return Saving(own_usd * left_usd / all_usd, is_capped=True)
    return Saving(own_usd, is_capped=False)


def _usd_of_the_rest(cell: CellResults) -> float:
    scored = int(cell.trials["scored"].sum())
    if not scored:
        return math.nan
    usd_per_trial = cell.usd_per_added_task() * cell.index.group_count / len(cell.trials)
    # Another cell would have paid for these. A folder that lent a search may have no more, so that counts.
    calls = cell.calls
    is_shared = is_among(calls["reused_from"], set(cell.store.calls()["id"].tolist()))
    usd_per_trial -= calls["price_usd"][calls["used"] & calls["scored"] & is_shared].sum() / scored
    return round(float(usd_per_trial), 12) * int((~cell.as_planned.trials["ran"]).sum())


def variance_parts(sweep: SweepResults) -> tuple[float, float | None] | None:
    """A pilot's variance of paired differences: between tasks, and within a task from run to run.

    With r repeats the variance is `between + within / r`. A pilot without repeats cannot tell the two
    apart, and gives their sum with None. A pilot with no pair of cells gives nothing.
    """
    pairs = _compared_pairs(sweep)
    if not pairs:
        return None
    scores = {cell.label: cell.index.group_means(cell.by_repeat()) for cell in sweep.cells}
    totals = []
    within_one_run = []
    within_the_means = []
    for first, second in pairs:
        a = scores[first.label]
        b = scores[second.label]
        totals.append(group_gaps(first, second).var())
        within_one_run.append(_noise_of_one_run(a) + _noise_of_one_run(b))
        within_the_means.append(_noise_of_the_mean(a) + _noise_of_the_mean(b))
    total = float(np.mean(totals))
    within = float(np.mean(within_one_run))
    if np.isnan(within):
        return total, None
    between = max(total - float(np.mean(within_the_means)), 0.0)
    return between, within


def _compared_pairs(sweep: SweepResults) -> list[tuple[CellResults, CellResults]]:
    """Pairs of vendors if there are any, since a pair with no search varies in another way."""
    cells = {cell.label: cell for cell in sweep.cells}
    compared = sweep.comparisons[sweep.comparisons["tasks"] > 1]
    pairs = [(cells[a], cells[b]) for a, b in zip(compared["a"], compared["b"], strict=True)]
    both_search = [(a, b) for a, b in pairs if not a.is_baseline and not b.is_baseline]
    return both_search or pairs


def _noise_of_one_run(by_repeat: pd.DataFrame) -> float:
    return float(by_repeat.var(axis=1).mean())


def _noise_of_the_mean(by_repeat: pd.DataFrame) -> float:
    return float((by_repeat.var(axis=1) / by_repeat.count(axis=1)).mean())
