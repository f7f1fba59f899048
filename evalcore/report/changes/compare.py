"""All that `evalcore compare` says about two sweeps."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from evalcore.contracts.nested import flatten
from evalcore.errors import Refusal
from evalcore.inputs.task_groups import copy_key
from evalcore.report.changes.gates import NO_GATES, Gates
from evalcore.report.changes.history import (
    DatedSweep,
    Difference,
    MatchedCell,
    option_differences,
    setting_differences,
)
from evalcore.report.changes.trend import Trend
from evalcore.report.tables import ReportTable, non_empty, percent
from evalcore.results.sweep import Sweep
from evalcore.text import listed

FLIP = 0.5  # with repeats or partial credit, a task has flipped when its score moved this far

_HEADINGS = {"id": "Task", "before": "Before", "after": "After", "question": "Question"}


class SweepComparison(Trend):
    """A trend of two sweeps in the order given, with what differed and which tasks flipped."""

    _MAY_BORROW = ("cost",)  # it may be trying a new prompt

    def __init__(self, old: Sweep, new: Sweep, gates: Gates = NO_GATES) -> None:
        super().__init__([DatedSweep(old, "the first sweep"), DatedSweep(new, "the second sweep")], gates)
        if not self._cells:
            raise Refusal(
                f"No cell of {old.folder} ({_labels(old)}) is the clear match of one in {new.folder} "
                f"({_labels(new)}). Compare sweeps that share a vendor, with the same presets where it has "
                "several cells."
            )
        self._matches = [match for cell in self._cells for match in cell.matches]
        for cell, match in zip(self._cells, self._matches, strict=True):
            cell.label = match.label
        self._is_one_sweep = old.manifest.id == new.manifest.id
        self._config = config_changes_table(old, new, self._matches)

    def __repr__(self) -> str:
        return self.text

    @property
    def passed(self) -> bool:
        """False if a gate is shown to be worse, or could not be tested."""
        return not self.failures()

    @property
    def text(self) -> str:
        return "\n".join(self.sentences())

    @property
    def changes(self) -> pd.DataFrame:
        """A row for each cell and figure."""
        scores = self._score_table.frame[["Cell", "Before", "After", "Verdict"]].itertuples(index=False)
        rows = [(cell, "score", *figures) for cell, *figures in scores]
        for each in self.service:
            rows.append(
                (each.cell.label, each.measure.column, each.rise.before, each.rise.after, each.verdict)
            )
        return pd.DataFrame(rows, columns=["cell", "figure", "before", "after", "verdict"])

    @property
    def differences(self) -> pd.DataFrame:
        """What differed in the config, the tasks and the conditions."""
        return self._config.frame.rename(columns=str.lower)

    def why_score_is_untested(self, match: MatchedCell) -> str:
        """It may be trying a new model on old searches."""
        return match.untested_reason

    def tables(self, most_flips: int = 0) -> list[ReportTable]:
        flips = [flips_table(match, most_flips) for match in self._matches]
        return non_empty([*self.change_tables(), self._config, *flips])

    def caveats(self) -> Iterator[str]:
        if self._is_one_sweep:
            yield "These are one sweep, or copies of it, so a trial that both hold cannot have changed."
        if self._config.frame.empty:
            yield "The config of the matching cells is the same."
        judges = dict.fromkeys(match.new_judge.label for match in self._matches)
        yield f"The scores are by the judge {', '.join(judges)}."
        for runs in ([cell.last.run for cell in self._stopped], self._new):
            if runs:
                labels = ", ".join(run.cell.label for run in runs)
                yield f"Only in {runs[0].where}, so not compared: {labels}."
        borrowed = [match.label for match in self._matches if match.new_run.is_borrowed]
        if borrowed:
            yield f"Older searches were reused for {listed(borrowed)}, so its score says nothing of today."
        yield from self._caveats_of_the_test()


def _labels(sweep: Sweep) -> str:
    return ", ".join(cell.label for cell in sweep.cells)


def config_changes_table(old: Sweep, new: Sweep, matches: Sequence[MatchedCell]) -> ReportTable:
    cells_with: dict[Difference, list[str]] = defaultdict(list)
    for match in matches:
        for difference in (*option_differences(match), *_task_differences(match)):
            cells_with[difference].append(match.label)
    rows = []
    for difference, labels in cells_with.items():
        cells = "all" if len(labels) == len(matches) else ", ".join(labels)
        rows.append((*difference, cells))
    for difference in setting_differences(_settings(old), _settings(new)):
        rows.append((*difference, "all"))
    frame = pd.DataFrame(rows, columns=["Setting", "Before", "After", "Cells"])
    return ReportTable("config", "What differed", frame)


def _task_differences(match: MatchedCell) -> Iterator[Difference]:
    before = {(task.id, task.question) for task in match.old.tasks}
    after = {(task.id, task.question) for task in match.new.tasks}
    if before != after:
        yield Difference("tasks", f"{len(before):,}", f"{len(after):,} ({len(before & after):,} in both)")
    if match.changed_gold:
        yield Difference("gold", "", f"changed in {len(match.changed_gold):,} of the shared tasks")


def _settings(sweep: Sweep) -> dict[str, Any]:
    return flatten(sweep.settings.model_dump(exclude={"out", "repeats"}))


def flips_table(match: MatchedCell, most: int) -> ReportTable:
    """Up to so many flipped tasks, shared fairly between losses and gains."""
    flipped = _flipped(match)
    lost = flipped["change"] < 0
    place_among_its_kind = flipped.groupby(lost).cumcount()
    in_turns = place_among_its_kind.argsort(kind="stable")
    shown = flipped.iloc[in_turns[:most]].sort_values("change", kind="stable")

    frame = shown[list(_HEADINGS)].rename(columns=_HEADINGS)
    if match.private:  # this may be printed in a public CI log
        frame = frame.drop(columns="Question")
    title = f"Flipped in {match.label}: {lost.sum():,} lost, {(~lost).sum():,} gained"
    left_out = len(flipped) - len(shown)
    note = f"And {left_out:,} more. Raise --flips to list them." if left_out else ""
    return ReportTable("flips", title, frame, note, {"Before": percent, "After": percent})


def _flipped(match: MatchedCell) -> pd.DataFrame:
    """The worst drop first. Copies of a question are averaged, and listed once."""
    ids = [task.id for task in match.new.tasks]
    questions = [task.question for task in match.new.tasks]
    asked = [copy_key(task) for task in match.new.tasks]
    about = pd.DataFrame({"id": ids, "question": questions, "asked": asked}, index=match.new.index.labels)
    copies = match.scores.join(about).groupby("asked", sort=False)
    tasks = copies.agg({"id": "first", "question": "first", "before": "mean", "after": "mean"})
    tasks["change"] = (tasks["after"] - tasks["before"]).round(10)
    return tasks[tasks["change"].abs() >= FLIP].sort_values("change", kind="stable")
