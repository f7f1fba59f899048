"""The options, settings, tasks and gold that differ between two sweeps."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import pandas as pd

from evalcore.contracts.nested import flatten
from evalcore.report.changes.matching import MatchedCell
from evalcore.report.config_text import cell_config, value_text
from evalcore.report.table import ReportTable
from evalcore.results.cells import CellResults
from evalcore.results.grades import Grades
from evalcore.results.sweep import SweepResults

_IN_THE_SETUP_KEY = ("vendor", "model", "solver")


class _Difference(NamedTuple):
    setting: str
    before: str
    after: str


def config_changes_table(old: SweepResults, new: SweepResults, matches: Sequence[MatchedCell]) -> ReportTable:
    cells_with: dict[_Difference, list[str]] = defaultdict(list)
    for match in matches:
        for difference in (*option_differences(match), *_task_differences(match)):
            cells_with[difference].append(match.label)
    rows = []
    for difference, labels in cells_with.items():
        cells = "all" if len(labels) == len(matches) else ", ".join(labels)
        rows.append((*difference, cells))
    for difference in _differences(_settings(old), _settings(new)):
        rows.append((*difference, "all"))
    frame = pd.DataFrame(rows, columns=["Setting", "Before", "After", "Cells"])
    return ReportTable("config", "What differed", frame)


def option_differences(match: MatchedCell) -> list[_Difference]:
    found = list(_differences(_options(match.old, match.old_grades), _options(match.new, match.new_grades)))
    old_setup = match.old.entry.setup
    new_setup = match.new.entry.setup
    changed_groups = {difference.setting.partition(".")[0] for difference in found}
    if old_setup != new_setup and changed_groups.isdisjoint(_IN_THE_SETUP_KEY):
        found.append(_Difference("a prompt, corpus or plugin version", old_setup[:8], new_setup[:8]))
    return found


def _task_differences(match: MatchedCell) -> Iterator[_Difference]:
    before = {(task.id, task.question) for task in match.old.tasks}
    after = {(task.id, task.question) for task in match.new.tasks}
    if before != after:
        yield _Difference("tasks", f"{len(before):,}", f"{len(after):,} ({len(before & after):,} in both)")
    if match.changed_gold:
        yield _Difference("gold", "", f"changed in {len(match.changed_gold):,} of the shared tasks")


def _options(cell: CellResults, grades: Grades) -> dict[str, Any]:
    return cell_config(cell.entry) | flatten({"judge": grades.judge.config, "repeats": cell.entry.repeats})


def _settings(sweep: SweepResults) -> dict[str, Any]:
    return flatten(sweep.settings.model_dump(exclude={"out", "repeats"}))


def _differences(before: dict[str, Any], after: dict[str, Any]) -> Iterator[_Difference]:
    for name in before | after:
        old = value_text(before[name]) if name in before else "not set"
        new = value_text(after[name]) if name in after else "not set"
        if old != new:
            yield _Difference(name, old, new)
