"""What got worse in the latest sweep, what could not be tested, and which gates that fails."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from evalcore.report.changes.gates import Gates
from evalcore.report.changes.matching import CellRun, MatchedCell, WatchedCell
from evalcore.report.changes.scores import ScoreChange, score_changes_table
from evalcore.report.changes.service import ServiceChange, service_changes, service_changes_table
from evalcore.report.table import ReportTable, non_empty
from evalcore.results.own_prices import price_of
from evalcore.stats.intervals import FIRST_LOOK
from evalcore.text import listed, plural


class Watch:
    """`unmatched` are the cells of the latest sweep that no earlier one has."""

    def __init__(
        self, cells: Sequence[WatchedCell], unmatched: Sequence[CellRun], margin: float, gates: Gates
    ) -> None:
        self._cells = cells
        self._unfinished = [run for run in unmatched if not run.cell.grades.complete]
        self._gates = gates
        self.scores = [ScoreChange(cell, self.why_score_is_untested) for cell in cells]
        self.service = service_changes(cells, gates)
        self._score_table = score_changes_table(self.scores, margin)

    def why_score_is_untested(self, match: MatchedCell) -> str:
        return match.untested_reason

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
            found = [f"A regression is established in {', '.join(self.regressions)}: the score fell.", *worse]
        else:
            found = [*worse, *self._no_regression()]
        undecided = [change for change in self.service if change.verdict == "undecided"]
        return [*found, *self._largest_possible_drop(), *map(_rise_sentence, undecided), *self._not_tested()]

    def caveats(self) -> Iterator[str]:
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
        if any(match.new_grades.judge.pairing for match in matches):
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


def _has_own_price(cell: WatchedCell) -> bool:
    runs = [cell.latest.cell, *(match.old for match in cell.matches)]
    return any(price_of(run.entry).own and not run.is_baseline for run in runs)
