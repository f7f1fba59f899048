"""Everything that a report says, as plain data. The terminal, Markdown and HTML only lay it out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from evalcore.report.findings import decision, flags, standings
from evalcore.report.findings.breakdowns import breakdowns, metadata_columns, telling_columns
from evalcore.report.findings.causes import causes
from evalcore.report.findings.caveats import caveats
from evalcore.report.findings.robustness import robustness, upsets
from evalcore.report.tables import Table
from evalcore.results.cells import CellResults
from evalcore.results.groups import conditions, contests, grouped
from evalcore.results.judge_hooks import JudgeHooks
from evalcore.results.sweep import SweepResults
from evalcore.store.braintrust_links import links
from evalcore.store.manifest import AXES
from evalcore.text import plural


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


def analyse(sweep: SweepResults) -> Findings:
    flagged = flags.find_flags(sweep.cells)
    groups = contests(sweep.cells)
    boards = [_ranking(sweep, cells, flagged) for cells in groups if len(cells) > 1 or len(groups) == 1]
    in_rankings = [index for board in boards for index in board.comparisons.index]
    if len(groups) > 1 and (alone := [cells[0] for cells in groups if len(cells) == 1]):
        boards.append(_side_by_side(sweep, alone))

    summary = pd.concat([board.summary for board in boards], ignore_index=True)
    cells = _cells(sweep, summary)
    across = sweep.comparisons.drop(index=in_rankings)
    tables = [
        *(
            standings.pairs_table("across", f"Changing only the {axis}", pairs, sweep.settings.margin)
            for axis, pairs in across.groupby("axis", sort=False)
        ),
        standings.further_scores(summary),
        *_judges_tables(sweep, cells, sweep.judge_hooks),
        causes(cells),
        flags.flag_counts(cells, flagged),
        flags.flagged_tasks(cells, flagged, sweep.withheld),
        *_breakdowns(sweep, cells),
        standings.spend(summary, sweep.store.spent_usd()),
    ]
    urls = links(sweep.folder)
    linked = {cell.label: urls[cell.entry.id] for cell in cells if cell.entry.id in urls}
    return Findings(boards, _filled(tables), list(caveats(sweep, flagged)), flagged, linked)


def _ranking(sweep: SweepResults, cells: list[CellResults], flagged: flags.Flagged) -> Board:
    summary, pairs = _rows(sweep, cells)
    cells, title, margin = _cells(sweep, summary), _title(cells), sweep.settings.margin
    outcome = decision.Decision(cells, summary, pairs, sweep.settings)
    tables, sentences = [standings.lift(cells, pairs)], outcome.sentences()
    if outcome.leader:
        ranked = _cells(sweep, summary[summary["rank"].notna()])
        tables.append(robustness(ranked, outcome.leader, flagged, margin))
        sentences += upsets(tables[-1])
    tables.append(standings.pairs_table("pairs", "Every pair", pairs, margin))
    leaderboard = standings.leaderboard(title, summary)
    return Board(title, sentences, summary, pairs, leaderboard, _filled(tables), outcome.leader, outcome.pick)


def _side_by_side(sweep: SweepResults, cells: list[CellResults]) -> Board:
    """The cells that have nothing to be ranked against."""
    summary, pairs = _rows(sweep, cells)
    subject = "These cells ran" if len(cells) > 1 else f"{cells[0].label} ran"
    sentences = [
        f"{subject} under {'different' if len(cells) > 1 else 'its own'} conditions, so there is no ranking.",
        *decision.contrasts(pairs),
        *decision.incomplete(cells),
    ]
    return Board(_title(cells), sentences, summary, pairs, standings.leaderboard(_title(cells), summary), [])


def _rows(sweep: SweepResults, cells: Sequence[CellResults]) -> tuple[pd.DataFrame, pd.DataFrame]:
    labels = [cell.label for cell in cells]
    summary = sweep.summary[sweep.summary["cell"].isin(labels)]
    pairs = sweep.comparisons[sweep.comparisons["a"].isin(labels) & sweep.comparisons["b"].isin(labels)]
    ties_by_price = summary.assign(usd=summary["cost_per_1000_tasks_usd"].where(summary["rank"].notna()))
    order = ties_by_price.sort_values(["rank", "usd", "unscored"], kind="stable").index
    return summary.loc[order].reset_index(drop=True), pairs


def _cells(sweep: SweepResults, summary: pd.DataFrame) -> list[CellResults]:
    by_label = {cell.label: cell for cell in sweep.cells}
    return [by_label[label] for label in summary["cell"]]


def _title(cells: Sequence[CellResults]) -> str:
    sizes = {(len(cell.tasks), cell.entry.repeats) for cell in cells}
    tasks, repeats = min(sizes)
    size = plural(tasks, "task") + (f" × {repeats} repeats" if repeats > 1 else "") if len(sizes) == 1 else ""
    return ": ".join(filter(None, [size, " ".join(_in_common(cells))])) or "Other cells"


def _in_common(cells: Sequence[CellResults]) -> list[str]:
    """What the cells share besides a vendor, as a command would choose it."""
    facts = [
        [
            f"{axis}={cell.entry.variants[axis]}"
            for axis in AXES
            if axis != "vendor" and cell.entry.names[axis]
        ]
        + [f"judge={cell.grades.judge.label}"]
        for cell in cells
    ]
    return [fact for fact in facts[0] if all(fact in others for others in facts)]


def _judges_tables(sweep: SweepResults, cells: Sequence[CellResults], hooks: JudgeHooks) -> Iterator[Table]:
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
    worded = any(character.isalpha() for text in texts - names for character in text)
    per_task = len(frame) > len(cells) or {"task_id", "question", "gold", "answer"} & set(frame.columns)
    return not (worded or per_task)


def _breakdowns(sweep: SweepResults, cells: Sequence[CellResults]) -> Iterator[Table]:
    for members in grouped(cells, lambda cell: (conditions(cell), cell.grades.judge.key)):
        if sweep.settings.by is not None:
            columns = [name for name in sweep.settings.by if name in metadata_columns(members)]
        else:  # unasked, nothing of a private dataset is shown
            columns = [] if members[0].label in sweep.withheld else telling_columns(members)
        yield from (_located(table, members, cells) for table in breakdowns(members, columns))


def _located(table: Table, members: Sequence[CellResults], cells: Sequence[CellResults]) -> Table:
    """A table that covers only some cells says which."""
    own = [fact for fact in _in_common(members) if fact not in _in_common(cells)]
    return replace(table, scope=" ".join(own))


def _filled(tables: list[Table]) -> list[Table]:
    return [table for table in tables if not table.frame.empty]
