"""A sweep's results, read from its folder, and what they say of the size of a further run."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from evalcore.errors import Refusal, suggest
from evalcore.results.cells import CellResults, group_gaps
from evalcore.results.comparisons import COMPARED, comparisons_frame
from evalcore.results.costs import account_of
from evalcore.results.decision import Decision
from evalcore.results.frames import Frames, read_frames
from evalcore.results.hits import hits_frame
from evalcore.results.judge_hooks import JudgeHooks
from evalcore.results.leaderboard import Leaderboard
from evalcore.results.obstacles import Obstacle, obstacles
from evalcore.results.race import Races, Standing
from evalcore.results.rankings import ranking_groups
from evalcore.results.summary import summary_frame, trials_table, with_picks
from evalcore.settings import Settings
from evalcore.stats.betting import AnySize, strictest
from evalcore.stats.intervals import FixedSize
from evalcore.store.reader import Store

_COMMAND = re.compile(r"(evalcore \w+) FOLDER\b")


class Sweep:
    """The folder as it was when it was read. Each frame is made on first use, and needs no key."""

    def __init__(self, folder: Path, settings: Settings | None = None) -> None:
        self.folder = Path(folder)
        self.store = Store(self.folder)
        self.manifest = self.store.manifest
        self.settings = settings or self.manifest.settings
        self.judge_hooks = JudgeHooks()

    def __repr__(self) -> str:
        return f"Sweep({str(self.folder)!r})"

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each cell."""
        return with_picks(self.figures, [board.decision for board in self.leaderboards])

    @cached_property
    def decision(self) -> Decision:
        """What to use. Datasets are ranked apart, so a sweep of several has no one pick, and gives each's."""
        decisions = [board.decision for board in self.leaderboards]
        first, *others = decisions
        if others:
            lines = [line for decision in decisions for line in (decision.recommendation, *decision.details)]
            apart = f"This sweep has {len(decisions)} rankings, each with its own decision."
            first = Decision(None, False, apart, tuple(lines), pd.concat(each.table for each in decisions))
        return replace(
            first,
            recommendation=self.with_folder(first.recommendation),
            details=tuple(map(self.with_folder, first.details)),
        )

    @cached_property
    def trials(self) -> pd.DataFrame:
        """A row for each planned trial. One that has not run, or has no grade, is `unscored`."""
        return trials_table(self.cells)

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """A row for each pair of cells that are ranked together, or that differ in one axis."""
        return comparisons_frame(self.cells, self.rankings, self.settings.margin)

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

    def with_folder(self, text: str) -> str:
        """A written report may be shared, so its commands name no path. Anywhere else they should run."""
        return _COMMAND.sub(lambda command: f"{command[1]} {shlex.quote(str(self.folder))}", text)

    @property
    def name(self) -> str:
        return self.settings.name or self.manifest.name

    @cached_property
    def figures(self) -> pd.DataFrame:
        """The summary before any decision is made."""
        return summary_frame(self.cells, self.rankings, self.frames, self.judge_hooks)

    @cached_property
    def rankings(self) -> list[list[CellResults]]:
        return self._ranked(self.cells)

    @cached_property
    def leaderboards(self) -> list[Leaderboard]:
        return [
            Leaderboard(cells, self.figures, self.comparisons, self.obstacles, self.settings)
            for cells in self.rankings
        ]

    @cached_property
    def obstacles(self) -> dict[CellResults, Obstacle]:
        return obstacles(self.cells, self.withheld)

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
        for group in self._ranked(cells):  # a cell that was added later is tested as its rivals are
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

    def _ranked(self, cells: Sequence[CellResults]) -> list[list[CellResults]]:
        return ranking_groups(cells, by_vendor=self.manifest.races_by_vendor)

    def _as_planned(self) -> Iterator[CellResults]:
        trials, calls = self.frames
        start = 0
        for cell in self.store.cells:
            end = start + len(cell.slots)
            first_call, last_call = calls["slot"].searchsorted([start, end])
            yield CellResults(cell, self.store, Frames(trials[start:end], calls[first_call:last_call]))
            start = end


def variance_parts(sweep: Sweep) -> tuple[float, float | None] | None:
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


def _compared_pairs(sweep: Sweep) -> list[tuple[CellResults, CellResults]]:
    """Pairs of vendors if there are any, since a pair with no search varies in another way."""
    cells = {cell.label: cell for cell in sweep.cells}
    compared = sweep.comparisons[(sweep.comparisons["tasks"] > 1) & sweep.comparisons["axis"].isin(COMPARED)]
    pairs = [(cells[a], cells[b]) for a, b in zip(compared["a"], compared["b"], strict=True)]
    both_search = [(a, b) for a, b in pairs if not a.is_baseline and not b.is_baseline]
    return both_search or pairs


def _noise_of_one_run(by_repeat: pd.DataFrame) -> float:
    return float(by_repeat.var(axis=1).mean())


def _noise_of_the_mean(by_repeat: pd.DataFrame) -> float:
    return float((by_repeat.var(axis=1) / by_repeat.count(axis=1)).mean())
