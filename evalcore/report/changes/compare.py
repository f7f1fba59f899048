"""All that `evalcore compare` says about two sweeps."""

from collections.abc import Iterator

from evalcore.errors import Refusal
from evalcore.report.changes.config import config_changes_table
from evalcore.report.changes.flips import flips_table
from evalcore.report.changes.gates import NO_GATES, Gates
from evalcore.report.changes.matching import WatchedCell, match_cells, runs_of
from evalcore.report.changes.watch import Watch
from evalcore.report.table import ReportTable, non_empty
from evalcore.results.sweep import SweepResults
from evalcore.text import listed


class SweepComparison(Watch):
    """The change from `old` to `new`, judged by the margin of `new`."""

    def __init__(self, old: SweepResults, new: SweepResults, gates: Gates = NO_GATES) -> None:
        old_runs = runs_of(old, "the first sweep")
        new_runs = runs_of(new, "the second sweep")
        self._matches = match_cells(old_runs, new_runs)
        if not self._matches:
            raise Refusal(
                f"No cell of {old.folder} ({_labels(old)}) is the clear match of one in {new.folder} "
                f"({_labels(new)}). Compare sweeps that share a vendor, with the same presets where it has "
                "several cells."
            )
        matched = {run for match in self._matches for run in (match.old_run, match.new_run)}
        self._only_old = [run for run in old_runs if run not in matched]
        self._only_new = [run for run in new_runs if run not in matched]
        self._is_one_sweep = old.manifest.id == new.manifest.id
        self._config = config_changes_table(old, new, self._matches)
        cells = [WatchedCell(match.label, [match]) for match in self._matches]
        super().__init__(cells, self._only_new, new.settings.margin, gates)

    def tables(self, most_flips: int) -> list[ReportTable]:
        flips = [flips_table(match, most_flips) for match in self._matches]
        return non_empty([*self.change_tables(), self._config, *flips])

    def sentences(self) -> list[str]:
        return [*self._what_was_compared(), *self.caveats(), *self.findings(), *self.gate_sentences()]

    def _what_was_compared(self) -> Iterator[str]:
        if self._is_one_sweep:
            yield "These are one sweep, or copies of it, so a trial that both hold cannot have changed."
        if self._config.frame.empty:
            yield "The config of the matching cells is the same."
        judges = dict.fromkeys(match.new_grades.judge.label for match in self._matches)
        yield f"The scores are by the judge {', '.join(judges)}."
        for runs in (self._only_old, self._only_new):
            if runs:
                labels = ", ".join(run.cell.label for run in runs)
                yield f"Only in {runs[0].where}, so not compared: {labels}."
        borrowed = [match.label for match in self._matches if match.new_run.readings.is_borrowed]
        if borrowed:
            yield f"Older searches were reused for {listed(borrowed)}, so its score says nothing of today."


def _labels(sweep: SweepResults) -> str:
    return ", ".join(cell.label for cell in sweep.cells)
