"""Everything that a report says about a sweep, put together. The terminal asks for little of it."""

from collections.abc import Iterator
from functools import cached_property

from evalcore.report.findings import caveats, hits, judges, tasks
from evalcore.report.findings.boards import Board, pairs_table, spend_table
from evalcore.report.tables import ReportTable, non_empty
from evalcore.results.preferences import Contest, contests
from evalcore.results.sweep import Sweep
from evalcore.store.links import links


class Findings:
    def __init__(self, sweep: Sweep) -> None:
        self.sweep = sweep
        self.boards = [Board(sweep, leaderboard) for leaderboard in sweep.leaderboards]
        self._cells = [cell for board in self.boards for cell in board.cells]

    @cached_property
    def warnings(self) -> list[str]:
        """The few that are said wherever the decision is."""
        return [
            *caveats.different_gold(self.sweep),
            *judges.agreement_sentence(self.sweep),
            *judges.bias_sentences(self._contests, self.sweep),
            *caveats.unknown_metadata_columns(self.sweep),
        ]

    @cached_property
    def spend(self) -> str:
        return caveats.spend_sentence(self.sweep)

    @cached_property
    def notes(self) -> list[str]:
        """For the written reports."""
        return [
            *judges.win_rate_notes(self._contests),
            *caveats.notes(self.sweep),
            *judges.label_notes(self.sweep),
            *hits.unsent_filter_sentences(self._filter_counts),
        ]

    @cached_property
    def flagged(self) -> tasks.TaskFlags:
        return tasks.find_flags(self._cells)

    @cached_property
    def tables(self) -> list[ReportTable]:
        """Each lists the cells in the order of the leaderboards."""
        sweep = self.sweep
        cells = self._cells
        summary = sweep.summary.set_index("cell", drop=False).loc[[cell.label for cell in cells]]
        summary = summary.reset_index(drop=True)
        tables = [
            *self._tables_of_boards(),
            *judges.bias_tables(self._contests, cells),
            *judges.label_tables(sweep, cells),
            judges.further_scores_table(summary),
            *judges.judges_tables(sweep, cells),
            tasks.causes_table(cells),
            tasks.flag_counts_table(cells, self.flagged),
            tasks.flagged_tasks_table(cells, self.flagged, sweep.withheld),
            *tasks.breakdown_tables(sweep),
            hits.filters_table(cells, self._filter_counts),
            *(table for board in self.boards for table in hits.hits_tables(sweep, board.cells)),
            spend_table(sweep, cells, summary),
        ]
        return non_empty(tables)

    @cached_property
    def links(self) -> dict[str, str]:
        """To Braintrust, by the cell's label."""
        urls = links(self.sweep.folder)
        return {cell.label: urls[cell.entry.id] for cell in self._cells if cell.entry.id in urls}

    def _tables_of_boards(self) -> Iterator[ReportTable]:
        across = self.sweep.comparisons
        for board in self.boards:
            yield from board.tables(self.flagged)
            across = across.drop(index=board.pairs.index)
        yield pairs_table("across", "Pairs across rankings", across, self.sweep.settings.margin)

    @cached_property
    def _contests(self) -> list[Contest]:
        return contests(self._cells)

    @cached_property
    def _filter_counts(self) -> dict[str, hits.FilterCounts]:
        return hits.filter_counts(self.sweep)
