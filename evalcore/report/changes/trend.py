"""All that `evalcore trend` says: what got worse, what could not be tested, and which gates that fails."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

import pandas as pd

from evalcore.report.changes.gates import NO_GATES, Gates
from evalcore.report.changes.history import DatedSweep, History, MatchedCell, histories, history_frame
from evalcore.report.changes.measures import BORROWED, DEFINITIONS, MEASURES
from evalcore.report.changes.verdicts import (
    ScoreChange,
    ServiceChange,
    score_changes_table,
    service_changes,
    service_changes_table,
)
from evalcore.report.tables import Format, ReportTable, non_empty, percent
from evalcore.results.costs import price_of
from evalcore.results.rankings import grouped
from evalcore.stats.intervals import FIRST_LOOK
from evalcore.store.vendors import backends
from evalcore.text import listed, plural


class Trend:
    """The last of some sweeps against the others, judged by its margin."""

    _MAY_BORROW: tuple[str, ...] = ()  # the gates that reused searches can pass

    def __init__(self, sweeps: Sequence[DatedSweep], gates: Gates = NO_GATES) -> None:
        self.sweeps = sweeps
        self.latest = sweeps[-1]
        self.histories = histories(sweeps)
        current = [cell for cell in self.histories if cell.last.sweep is self.latest]
        self._cells = [cell for cell in current if cell.matches]
        self._new = [cell.last.run for cell in current if not cell.matches]
        self._stopped = [cell for cell in self.histories if cell.last.sweep is not self.latest]
        self._unfinished = [run for run in self._new if not run.cell.is_complete()]
        self._gates = gates
        self.scores = [ScoreChange(cell, self.why_score_is_untested) for cell in self._cells]
        self.service = service_changes(self._cells, gates, self._MAY_BORROW)

    @cached_property
    def frame(self) -> pd.DataFrame:
        return history_frame(self.histories)

    @cached_property
    def _score_table(self) -> ReportTable:
        return score_changes_table(self.scores, self.latest.sweep.settings.margin)

    def why_score_is_untested(self, match: MatchedCell) -> str:
        """A trend is about the vendor, of which older searches say nothing."""
        for run in (match.new_run, match.old_run):
            if run.is_borrowed:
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

    def change_tables(self) -> list[ReportTable]:
        return non_empty([self._score_table, service_changes_table(self.service)])

    @property
    def regressions(self) -> list[str]:
        """The cells whose score is shown to be worse."""
        rows = self._score_table.frame
        return list(rows["Cell"][rows["Verdict"] == "worse"])

    @property
    def untested(self) -> dict[str, str]:
        """The cells that might hide a regression in score, each with the reason."""
        reasons = {change.cell.label: change.usable.untested_reason for change in self.scores}
        for run in self._unfinished:
            reasons[run.cell.label] = f"it is incomplete, and only in {run.where}"
        return {label: reason for label, reason in reasons.items() if reason}

    def failures(self) -> dict[str, str]:
        """Why each of the named gates fails, if it does."""
        reasons = {gate: self._failure(gate) for gate in self._gates.named}
        return {gate: reason for gate, reason in reasons.items() if reason}

    def findings(self) -> list[str]:
        """What is established comes first."""
        worse = [_rise_sentence(change) for change in self.service if change.verdict == "worse"]
        if self.regressions:
            found = [*self._falls(), *worse]
        else:
            found = [*worse, *self._no_regression()]
        undecided = [change for change in self.service if change.verdict == "undecided"]
        return [*found, *self._largest_possible_drop(), *map(_rise_sentence, undecided), *self._not_tested()]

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
            labels = ", ".join(cell.label for cell in self._stopped)
            yield f"Not in the latest sweep, so not compared: {labels}."
        yield from self._caveats_of_the_test()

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

    def _caveats_of_the_test(self) -> Iterator[str]:
        matches = [match for cell in self._cells for match in cell.matches]
        cells = [cell for match in matches for cell in (match.old, match.new)]
        if any(cell.standing for cell in cells):
            yield (
                "A race stops each vendor early, and on its scores, so this has few tasks and uses the wider "
                "intervals that allow for that. To watch for regressions, run a fixed size."
            )
        elif any(cell.method != FIRST_LOOK for cell in cells):
            yield "A sweep was extended, so the test is stricter and the intervals are wider."
        changed_gold = {task_id for match in matches for task_id in match.changed_gold}
        if changed_gold:
            yield f"The test of scores leaves out {plural(len(changed_gold), 'task')} whose gold has changed."
        if any(match.new_judge.pairing for match in matches):
            yield "A win rate also moves when an opponent changes, and cannot show a change that all share."
        own_prices = [cell.label for cell in self._cells if _has_own_price(cell)]
        if own_prices:
            yield f"Your own prices give the cost of {listed(own_prices)}, whatever the vendor now charges."

    def gate_sentences(self) -> Iterator[str]:
        failures = self.failures()
        passed = [gate for gate in self._gates.named if gate not in failures]
        if "score" in passed and self.regressions:
            yield f"No fall in score is shown to be over your {100 * self._gates.limit('score'):g} points."
        if passed:
            yield f"Passed on {listed(passed)}."
        for gate, reason in failures.items():
            yield f"Failed on {gate}: {reason}."

    def _failure(self, gate: str) -> str:
        if gate == "score":
            has_figures = bool(self.scores)
            worse = self._score_drops()
            untested = list(self.untested)
        else:
            changes = [change for change in self.service if change.measure.gate == gate]
            has_figures = bool(changes)
            worse = _labels([change for change in changes if change.verdict == "worse"])
            untested = _labels([change for change in changes if change.untested_reason])
            untested += [run.cell.label for run in self._unfinished]
        reasons = []
        if worse:
            reasons.append(f"worse in {listed(worse)}")
        if untested:
            reasons.append(f"not tested in {listed(untested)}")
        return ", ".join(reasons) if has_figures else "nothing to compare"

    def _score_drops(self) -> list[str]:
        """The regressions that are shown to be over the limit."""
        limit = self._gates.limit("score")
        rows = self._score_table.frame
        highest = {label: high for label, (_, high) in zip(rows["Cell"], rows["95% interval"], strict=True)}
        return [label for label in self.regressions if not limit or highest[label] < -limit]

    def _falls(self) -> Iterator[str]:
        for row in self._score_table.frame.query("Verdict == 'worse'").to_dict("records"):
            fall = f"from {percent(row['Before'])} to {percent(row['After'])}"
            yield f"A regression is established in {row['Cell']}: the score fell {fall}."

    def _no_regression(self) -> Iterator[str]:
        if any(change.usable.matches for change in self.scores):
            scores = "the other cells' scores" if self.untested else "the scores"
            yield f"No regression is established in {scores}."

    def _largest_possible_drop(self) -> Iterator[str]:
        drops = []
        for row in self._score_table.frame.to_dict("records"):
            low, _ = row["95% interval"]
            if row["Verdict"] == "undecided" and low < 0:
                drops.append((low, row["Cell"]))
        if drops:
            low, label = min(drops)
            yield f"These tasks do not rule out a drop of up to {-100 * low:.1f} points in {label}."

    def _not_tested(self) -> Iterator[str]:
        gates_by_cause: dict[tuple[str, str], list[str]] = defaultdict(list)
        for label, reason in self.untested.items():
            gates_by_cause[label, reason].append("score")
        for change in self.service:
            if change.untested_reason:
                gates_by_cause[change.cell.label, change.untested_reason].append(change.measure.gate)
        for (label, reason), gates in gates_by_cause.items():
            yield f"{label} was not tested for {listed(list(dict.fromkeys(gates)))}: {reason}."


def _rise_sentence(change: ServiceChange) -> str:
    measure = change.measure
    rise = f"from {measure.text(change.rise.before)} to {measure.text(change.rise.after)}"
    doubt = "" if change.verdict == "worse" else ", but may be chance"
    return f"{change.cell.label}: {measure.name} rose {rise}. That is over the limit{doubt}."


def _labels(changes: Sequence[ServiceChange]) -> list[str]:
    return list(dict.fromkeys(change.cell.label for change in changes))


def _has_own_price(cell: History) -> bool:
    runs = [cell.last.run.cell, *(match.old for match in cell.matches)]
    return any(
        price_of(vendor).own
        for run in runs
        if not run.is_baseline
        for vendor in backends(run.entry.config["vendor"])
    )
