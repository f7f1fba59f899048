"""All that `evalcore trend` says: each cell over time, and the latest sweep against the earlier ones."""

from collections.abc import Iterator, Sequence

import pandas as pd

from evalcore.report.changes.gates import NO_GATES, Gates
from evalcore.report.changes.history import History, histories, history_frame, in_order
from evalcore.report.changes.matching import MatchedCell, WatchedCell
from evalcore.report.changes.measures import BORROWED, DEFINITIONS, MEASURES
from evalcore.report.changes.watch import Watch
from evalcore.report.formats import Format, percent
from evalcore.report.table import ReportTable
from evalcore.results.sweep import SweepResults
from evalcore.store.rankings import grouped
from evalcore.text import listed


class Trend(Watch):
    """Judged by the margin of the latest sweep."""

    def __init__(self, sweeps: Sequence[SweepResults], gates: Gates = NO_GATES) -> None:
        self.sweeps = in_order(sweeps)
        self.latest = self.sweeps[-1]
        self.histories = histories(self.sweeps)
        self.frame = history_frame(self.histories)
        current = [cell for cell in self.histories if cell.last.sweep is self.latest]
        self._stopped = [cell.label for cell in self.histories if cell.last.sweep is not self.latest]
        self._new = [cell.last.run for cell in current if len(cell.points) == 1]
        cells = [_watched(cell) for cell in current if len(cell.points) > 1]
        super().__init__(cells, self._new, self.latest.sweep.settings.margin, gates)

    def why_score_is_untested(self, match: MatchedCell) -> str:
        """Unlike `compare`, which may be trying a new model on old searches, this is about the vendor."""
        for run in (match.new_run, match.old_run):
            if run.readings.is_borrowed:
                return run.reason(BORROWED)
        return match.untested_reason

    def headline(self) -> str:
        """Nothing, unless something is shown to be worse."""
        worse = [(label, "score") for label in self.regressions]
        worse += [(each.cell.label, each.measure.gate) for each in self.service if each.verdict == "worse"]
        parts = []
        for of_cell in grouped(dict.fromkeys(worse), lambda pair: pair[0]):
            label, _ = of_cell[0]
            parts.append(f"{label} in {listed([gate for _, gate in of_cell])}")
        return f"Worse than before: {'; '.join(parts)}." if parts else ""

    def rows(self, cell: History) -> pd.DataFrame:
        return self.frame[self.frame["cell"] == cell.label]

    def history_table(self, cell: History) -> ReportTable:
        rows = self.rows(cell)
        columns = {"Sweep": rows["sweep"], "Ran (UTC)": rows["ran_at"].str[:10]}
        columns |= {"Tasks": rows["tasks_with_score"], "Score": rows["score"]}
        formats: dict[str, Format] = {"Score": percent}
        for measure in () if cell.last.run.cell.is_baseline else MEASURES:
            heading = measure.name if measure.gate == "latency" else measure.name.capitalize()
            columns[heading] = rows[measure.column]
            formats[heading] = measure.text
        notes = []
        for note, names in rows[rows["note"] != ""].groupby("note", sort=False)["sweep"]:
            notes.append(f"In {listed(list(names))}, {note}.")
        return ReportTable("history", cell.label, pd.DataFrame(columns), " ".join(notes), formats)

    def tables(self) -> list[ReportTable]:
        return [*map(self.history_table, self.histories), *self.change_tables()]

    def sentences(self) -> list[str]:
        return [*self.caveats(), *self.findings(), *self.gate_sentences()]

    def caveats(self) -> Iterator[str]:
        if len(self.sweeps) == 1:
            yield f"There is only one sweep, so nothing to set it against. {DEFINITIONS}"
            return
        earlier = self.sweeps[0].name
        if len(self.sweeps) > 2:
            earlier = f"the {len(self.sweeps) - 1:,} earlier sweeps, taken together"
        yield f"After is the latest sweep, {self.latest.name}. Before is {earlier}."
        yield from self._left_out()
        for cell in self.histories:
            names = [point.sweep.name for point in cell.points if point.other_settings()]
            if names and cell.last.sweep is self.latest:
                yield f"{cell.label} had another config in {listed(names)}, which may explain a change."
        if self._new:
            labels = ", ".join(run.cell.label for run in self._new)
            yield f"Only in the latest sweep, so not compared: {labels}."
        if self._stopped:
            yield f"Not in the latest sweep, so not compared: {', '.join(self._stopped)}."
        yield from super().caveats()

    def _left_out(self) -> Iterator[str]:
        tested = [("score", change.cell, change.usable) for change in self.scores]
        tested += [(change.measure.gate, change.cell, change.usable) for change in self.service]
        left_out = []
        for gate, cell, usable in tested:
            names = [match.old_run.where for match in cell.matches if match not in usable.matches]
            if usable.matches and names:
                left_out.append((cell.label, listed(names), gate))
        for alike in grouped(dict.fromkeys(left_out), lambda each: each[:2]):
            label, sweeps, _ = alike[0]
            gates = listed([gate for _, _, gate in alike])
            yield f"For the {gates} of {label}, Before leaves out {sweeps}."


def _watched(cell: History) -> WatchedCell:
    return WatchedCell(cell.label, [point.match for point in cell.points if point.match])
