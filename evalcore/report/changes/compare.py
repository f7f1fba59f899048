"""All that `evalcore compare` says about two sweeps."""

from collections.abc import Iterator

from evalcore.report.changes.config import config_changes_table
from evalcore.report.changes.flips import flips_table
from evalcore.report.changes.matching import match_cells
from evalcore.report.changes.scores import score_changes_table
from evalcore.report.table import ReportTable, non_empty
from evalcore.results.sweep import SweepResults
from evalcore.stats.intervals import FIRST_LOOK
from evalcore.text import plural


class SweepComparison:
    """The change from `old` to `new`, judged by the margin of `new`."""

    def __init__(self, old: SweepResults, new: SweepResults) -> None:
        self._matches = match_cells(old, new)
        matched_old = [match.old for match in self._matches]
        matched_new = [match.new for match in self._matches]
        self._only_old = [cell for cell in old.cells if cell not in matched_old]
        self._only_new = [cell for cell in new.cells if cell not in matched_new]
        self._scores = score_changes_table(self._matches, new.settings.margin)
        self._config = config_changes_table(old, new, self._matches)

    @property
    def regressions(self) -> list[str]:
        rows = self._scores.frame
        return list(rows["Cell"][rows["Verdict"] == "worse"])

    @property
    def untested(self) -> dict[str, str]:
        """The cells that might hide a regression, each with the reason."""
        reasons = {match.label: match.untested_reason for match in self._matches if match.untested_reason}
        for cell in self._only_new:
            if not cell.grades.complete:
                reasons[cell.label] = "it is incomplete, and only in the second sweep"
        return reasons

    def tables(self, most_flips: int) -> list[ReportTable]:
        flips = [flips_table(match, most_flips) for match in self._matches]
        return non_empty([self._scores, self._config, *flips])

    def sentences(self) -> list[str]:
        return [*self._what_was_compared(), *self._whether_any_got_worse(), *self._largest_possible_drop()]

    def _what_was_compared(self) -> Iterator[str]:
        if self._config.frame.empty:
            yield "The config of the matching cells is the same."
        judges = dict.fromkeys(match.new_grades.judge.label for match in self._matches)
        yield f"The scores are by the judge {', '.join(judges)}."
        cells = [cell for match in self._matches for cell in (match.old, match.new)]
        if any(cell.standing for cell in cells):
            yield (
                "A race stops each vendor early, and on its scores, so this has few tasks and uses the wider "
                "intervals that allow for that. To watch for regressions, run a fixed size."
            )
        elif any(cell.method != FIRST_LOOK for cell in cells):
            yield "A sweep was extended, so the test is stricter and the intervals are wider."
        changed_gold = {task_id for match in self._matches for task_id in match.changed_gold}
        if changed_gold:
            yield f"That leaves out {plural(len(changed_gold), 'task')} whose gold has changed."
        for which, cells in (("first", self._only_old), ("second", self._only_new)):
            if cells:
                labels = ", ".join(cell.label for cell in cells)
                yield f"Only in the {which} sweep, so not compared: {labels}."
        for label, reason in self.untested.items():
            yield f"{label} was not tested: {reason}."

    def _whether_any_got_worse(self) -> Iterator[str]:
        any_tested = any(not match.untested_reason for match in self._matches)
        if self.regressions:
            yield f"A regression is established in {', '.join(self.regressions)}."
        elif any_tested and self.untested:
            yield "No regression is established in the other cells."
        elif any_tested:
            yield "No regression is established."

    def _largest_possible_drop(self) -> Iterator[str]:
        drops = []
        for row in self._scores.frame.to_dict("records"):
            low, _ = row["95% interval"]
            if row["Verdict"] == "undecided" and low < 0:
                drops.append((low, row["Cell"]))
        if drops:
            low, label = min(drops)
            yield f"These tasks do not rule out a drop of up to {-100 * low:.1f} points in {label}."
