"""Everything that a report says, as plain data. The terminal, Markdown and HTML only lay it out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import pandas as pd

from evalcore.errors import suggest
from evalcore.report import decision, flags, standings, why
from evalcore.report.braintrust.links import links
from evalcore.report.cells import CellResults
from evalcore.report.groups import conditions, contests, grouped
from evalcore.report.judges import JudgeHooks
from evalcore.report.tables import Table, listed
from evalcore.store.manifest import AXES
from evalcore.text import plural

if TYPE_CHECKING:
    from evalcore.report.sweep import Sweep


@dataclass(frozen=True)
class Board:
    """Cells that share a table."""

    title: str
    sentences: list[str]
    summary: pd.DataFrame  # best first, and the unranked last
    comparisons: pd.DataFrame
    leaderboard: Table
    tables: list[Table]
    leader: str | None = None
    pick: str | None = None  # the cheapest that is shown to be within the margin


@dataclass(frozen=True)
class Findings:
    boards: list[Board]
    tables: list[Table]
    notes: list[str]
    flagged: flags.Flagged
    links: dict[str, str]  # to Braintrust, by the cell's label


def analyse(sweep: "Sweep", hooks: JudgeHooks) -> Findings:
    flagged = flags.find_flags(sweep.cells)
    groups = contests(sweep.cells)
    boards = [_ranking(sweep, cells, flagged) for cells in groups if len(cells) > 1 or len(groups) == 1]
    if len(groups) > 1 and (alone := [cells[0] for cells in groups if len(cells) == 1]):
        boards.append(_side_by_side(sweep, alone))

    summary = pd.concat([board.summary for board in boards], ignore_index=True)
    cells = _cells(sweep, summary)
    within = {index for board in boards if len(board.summary) > 1 for index in _ranked_pairs(board)}
    across = sweep.comparisons.drop(index=list(within))
    tables = [
        *(
            standings.pairs_table("across", f"Changing only the {axis}", pairs, sweep.settings.margin)
            for axis, pairs in across.groupby("axis", sort=False)
        ),
        standings.further_scores(summary),
        *_judges_tables(sweep, cells, hooks),
        why.causes(cells),
        flags.flag_counts(cells, flagged),
        flags.flagged_tasks(cells, flagged, sweep.withheld),
        *_breakdowns(sweep, cells),
        standings.spend(summary, sweep.store.spent_usd()),
    ]
    urls = links(sweep.folder)
    linked = {cell.label: urls[cell.entry.id] for cell in cells if cell.entry.id in urls}
    return Findings(boards, _filled(tables), list(_notes(sweep)), flagged, linked)


def _ranking(sweep: "Sweep", cells: list[CellResults], flagged: flags.Flagged) -> Board:
    summary, pairs = _rows(sweep, cells)
    cells, title, margin = _cells(sweep, summary), _title(cells), sweep.settings.margin
    outcome = decision.Decision(cells, summary, pairs, sweep.settings)
    tables = [standings.lift(cells, pairs)]
    if outcome.leader:
        ranked = _cells(sweep, summary[summary["rank"].notna()])
        tables.append(why.robustness(ranked, outcome.leader, flagged, margin))
    tables.append(standings.pairs_table("pairs", "Every pair", pairs, margin))
    leaderboard = standings.leaderboard(title, summary)
    sentences = outcome.sentences()
    return Board(title, sentences, summary, pairs, leaderboard, _filled(tables), outcome.leader, outcome.pick)


def _side_by_side(sweep: "Sweep", cells: list[CellResults]) -> Board:
    """The cells that have nothing to be ranked against."""
    summary, pairs = _rows(sweep, cells)
    subject = "These cells ran" if len(cells) > 1 else f"{cells[0].label} ran"
    sentences = [
        f"{subject} under {'different' if len(cells) > 1 else 'its own'} conditions, so there is no ranking.",
        *decision.contrasts(pairs),
        *decision.incomplete(cells),
    ]
    return Board(_title(cells), sentences, summary, pairs, standings.leaderboard(_title(cells), summary), [])


def _ranked_pairs(board: Board) -> list[int]:
    """The comparisons that a board shows in a table of its own."""
    return list(board.comparisons.index) if any(table.kind == "pairs" for table in board.tables) else []


def _rows(sweep: "Sweep", cells: Sequence[CellResults]) -> tuple[pd.DataFrame, pd.DataFrame]:
    labels = [cell.label for cell in cells]
    summary = sweep.summary[sweep.summary["cell"].isin(labels)]
    pairs = sweep.comparisons[sweep.comparisons["a"].isin(labels) & sweep.comparisons["b"].isin(labels)]
    return summary.sort_values(["rank", "unscored"], kind="stable").reset_index(drop=True), pairs


def _cells(sweep: "Sweep", summary: pd.DataFrame) -> list[CellResults]:
    by_label = {cell.label: cell for cell in sweep.cells}
    return [by_label[label] for label in summary["cell"]]


def _title(cells: Sequence[CellResults]) -> str:
    """What the cells have in common."""
    facts = [
        [
            *(f"{axis} {cell.entry.variants[axis]}".strip() for axis in AXES if axis != "vendor"),
            f"judge {cell.grades.judge.label}",
            plural(len(cell.tasks), "task"),
            plural(cell.entry.repeats, "repeat"),
        ]
        for cell in cells
    ]
    shared = [fact for fact in facts[0] if all(fact in others for others in facts)]
    return " · ".join(fact for fact in shared if fact not in ("model", "1 repeat")) or "Other cells"


def _judges_tables(sweep: "Sweep", cells: Sequence[CellResults], hooks: JudgeHooks) -> Iterator[Table]:
    judged = [(cell, label) for cell in cells for label in cell.judges]
    groups = grouped(judged, lambda pair: (conditions(pair[0]), pair[1]))
    for group in groups:
        members, label = [cell for cell, _ in group], group[0][1]
        private = any(cell.label in sweep.withheld for cell in members)
        for title, frame in hooks.tables(members, label).items():
            if not private or _only_figures(frame, members):
                note = f"From the judge {label}."
                yield _located(Table("judge", title, frame, note), members, cells)


def _only_figures(frame: pd.DataFrame, cells: Sequence[CellResults]) -> bool:
    """Whether a table cannot hold a task's text: it has a row for each cell at most, and no other words."""
    names = {name for cell in cells for name in (cell.label, *cell.entry.names.values())}
    texts = {str(value) for value in frame.select_dtypes(exclude=["number", "bool"]).to_numpy().ravel()}
    return "task_id" not in frame and len(frame) <= len(cells) and texts <= names


def _breakdowns(sweep: "Sweep", cells: Sequence[CellResults]) -> Iterator[Table]:
    for members in grouped(cells, lambda cell: (conditions(cell), cell.grades.judge.key)):
        if sweep.settings.by is not None:
            columns = [name for name in sweep.settings.by if name in why.metadata_columns(members)]
        else:  # unasked, nothing of a private dataset is shown
            columns = [] if members[0].label in sweep.withheld else why.telling_columns(members)
        yield from (_located(table, members, cells) for table in why.breakdowns(members, columns))


def _located(table: Table, members: Sequence[CellResults], cells: Sequence[CellResults]) -> Table:
    """A table that covers only some cells says which."""
    return (
        table if len(members) == len(cells) else replace(table, note=f"{table.note} For {_title(members)}.")
    )


def _filled(tables: list[Table]) -> list[Table]:
    return [table for table in tables if not table.frame.empty]


def _notes(sweep: "Sweep") -> Iterator[str]:
    summary = sweep.summary
    if late := list(summary["cell"][~summary["latency_trusted"]]):
        yield (
            f"Latency could not be trusted for {listed(late)}: this machine was too busy to time the replies. "
            "Lower concurrency or max_lag_ms, or add workers, and run into a new folder."
        )
    for account in ("search", "model", "judge"):
        if unpriced := list(summary["cell"][summary[f"{account}_cost_usd"].isna()]):
            yield f"The {account} cost of {listed(unpriced)} is unknown, because some calls have no price."
    for cell in sweep.cells:
        errors = cell.grades.frame["error"][~cell.grades.scored & (cell.grades.frame["error"] != "")]
        if not cell.grades.complete and len(errors) and cell.label not in sweep.withheld:
            yield f"The commonest cause of {cell.label}'s unscored trials: {errors.mode()[0][:300]}"
            break
    behind = {
        g.judge.label for cell in sweep.cells for g in cell.judges.values() if _is_behind(cell, g.scored)
    }
    for label in sorted(behind):
        yield f"The judge {label} has not graded every trial, so its columns cover fewer of them."
    known = why.metadata_columns(sweep.cells) if sweep.settings.by else []
    for name in sweep.settings.by or ():
        if name not in known:
            yield f"No task has the metadata column '{name}'. {suggest(name, known)}"
    if sweep.withheld:
        yield "A private dataset's text is left out of the reports. share_private=true puts it in."


def _is_behind(cell: CellResults, scored: "pd.Series[bool]") -> bool:
    return bool((cell.grades.scored & ~scored).any())
