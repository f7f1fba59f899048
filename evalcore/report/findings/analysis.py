"""Everything that a report says about a sweep, put together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from evalcore.report.findings.caveats.order import caveats
from evalcore.report.findings.caveats.win_rates import win_rate_sentences
from evalcore.report.findings.closing.doubts import (
    different_gold_sentences,
    pairs_in_doubt,
    trouble_sentences,
)
from evalcore.report.findings.closing.judge_doubts import broken_judge_sentences, not_borne_out_sentences
from evalcore.report.findings.closing.offers import Offers
from evalcore.report.findings.closing.other_axes import other_axis_sentences
from evalcore.report.findings.flags import TaskFlags, find_flags
from evalcore.report.findings.leaderboard import Leaderboard, leaderboards
from evalcore.report.findings.tables.bias import bias_tables
from evalcore.report.findings.tables.breakdowns import breakdown_tables
from evalcore.report.findings.tables.causes import causes_table
from evalcore.report.findings.tables.filters import filter_counts, filters_table, unsent_filter_sentences
from evalcore.report.findings.tables.flagged import flag_counts_table, flagged_tasks_table
from evalcore.report.findings.tables.hits import hits_tables
from evalcore.report.findings.tables.judges import further_scores_table, judges_tables
from evalcore.report.findings.tables.labels import label_tables
from evalcore.report.findings.tables.pairs import other_axes_tables
from evalcore.report.findings.tables.spend import spend_table
from evalcore.report.findings.tables.two_vendors import two_vendors_table
from evalcore.report.findings.titles import with_scope
from evalcore.report.tables import ReportTable, non_empty
from evalcore.results.preferences import contests
from evalcore.results.sweep import SweepResults
from evalcore.store.links import links


@dataclass(frozen=True)
class Findings:
    warnings: list[str]  # said before all else, about the judge or about cells on different leaderboards
    boards: list[Leaderboard]
    other_axes: list[str]  # what changing a budget or a model did, from one leaderboard to another
    tables: list[ReportTable]  # about the whole sweep
    notes: list[str]  # the caveats
    flagged: TaskFlags
    links: dict[str, str]  # to Braintrust, by the cell's label


def analyse(sweep: SweepResults) -> Findings:
    flagged = find_flags(sweep.cells)
    boards = leaderboards(sweep, flagged)
    counts = filter_counts(sweep)
    obedience = filters_table([cell for board in boards for cell in board.cells], counts)
    judged_in_pairs = contests([cell for board in boards for cell in board.cells])
    tables = [
        *bias_tables(judged_in_pairs, sweep.cells),
        *_sweep_tables(sweep, boards, flagged),
        obedience,
        *_retrieval_tables(sweep, boards),
    ]
    return Findings(
        warnings=_warnings(sweep, boards),
        boards=boards,
        other_axes=_other_axes(sweep, boards),
        tables=non_empty(tables),
        notes=[*win_rate_sentences(judged_in_pairs), *caveats(sweep), *unsent_filter_sentences(counts)],
        flagged=flagged,
        links=_braintrust_links(sweep, boards),
    )


def _warnings(sweep: SweepResults, boards: Sequence[Leaderboard]) -> list[str]:
    pairs = _pairs_outside(sweep, boards)
    return [
        *broken_judge_sentences(sweep),
        *different_gold_sentences(sweep.cells),
        *not_borne_out_sentences(pairs.to_dict("records")),
        *trouble_sentences(pairs_in_doubt(pairs, sweep.cells)),
    ]


def _other_axes(sweep: SweepResults, boards: Sequence[Leaderboard]) -> list[str]:
    pairs = _pairs_outside(sweep, boards)
    if pairs.empty:
        return []
    return other_axis_sentences(pairs, sweep.cells, Offers(sweep), sweep.settings.margin)


def _sweep_tables(
    sweep: SweepResults, boards: Sequence[Leaderboard], flagged: TaskFlags
) -> list[ReportTable]:
    """Each lists the cells in the order of the leaderboards."""
    summary = pd.concat([board.summary for board in boards], ignore_index=True)
    cells = [cell for board in boards for cell in board.cells]
    rankings = [board for board in boards if board.is_ranking]
    return [
        *other_axes_tables(_pairs_outside(sweep, rankings), sweep.settings.margin),
        *label_tables(sweep, cells),
        further_scores_table(summary),
        *judges_tables(sweep, cells),
        causes_table(cells),
        flag_counts_table(cells, flagged),
        flagged_tasks_table(cells, flagged, sweep.withheld),
        *breakdown_tables(sweep, cells),
        spend_table(sweep, cells, summary),
    ]


def _retrieval_tables(sweep: SweepResults, boards: Sequence[Leaderboard]) -> Iterator[ReportTable]:
    for board in boards:
        yield from hits_tables(sweep, board.cells, are_rivals=board.is_ranking)
        # The better of two win rates says nothing of what the two would win together.
        if board.is_ranking and not board.cells[0].judge.pairing:
            yield with_scope(two_vendors_table(board.cells, board.summary), board.cells, sweep.cells)


def _pairs_outside(sweep: SweepResults, boards: Sequence[Leaderboard]) -> pd.DataFrame:
    pairs = sweep.comparisons
    for board in boards:
        pairs = pairs.drop(index=board.comparisons.index)
    return pairs


def _braintrust_links(sweep: SweepResults, boards: Sequence[Leaderboard]) -> dict[str, str]:
    urls = links(sweep.folder)
    cells = [cell for board in boards for cell in board.cells]
    return {cell.label: urls[cell.entry.id] for cell in cells if cell.entry.id in urls}
