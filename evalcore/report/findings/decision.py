"""What follows from one ranking: who leads, and which cell to pick. It holds no wording."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, TypeAlias

import pandas as pd

from evalcore.results.cells import CellResults, candidates, gap_range, index_of
from evalcore.results.comparisons import IN_DOUBT, JUDGE_DOUBTS, pairs_of
from evalcore.results.summary import search_price_decides
from evalcore.settings import Settings
from evalcore.stats.intervals import compare

Row: TypeAlias = dict[Any, Any]
"""A row of the summary or of the comparisons, by column."""


def is_fast_enough(row: Row, settings: Settings) -> bool:
    """For a row of the summary. A wait that is not known is not within any limit."""
    limit_ms = settings.max_latency_ms
    return limit_ms is None or bool(row["wait_ms_p95"] <= limit_ms)


class Decision:
    """`cells` and `summary` come best first. Cells are named by their labels, and stay in that order."""

    def __init__(
        self, cells: Sequence[CellResults], summary: pd.DataFrame, pairs: pd.DataFrame, settings: Settings
    ) -> None:
        self.cells = {cell.label: cell for cell in cells}
        self.rows: dict[Any, Row] = summary.set_index("cell").to_dict("index")
        self.tested_pairs = pairs[pairs["complete"].astype(bool)]
        self.settings = settings
        self.method = cells[0].method  # which the cells of a ranking share
        self.ranked = [cell for cell in cells if pd.notna(self.rows[cell.label]["rank"])]
        self.candidates = [cell.label for cell in candidates(cells) if cell in self.ranked]

    @property
    def all_scored_zero(self) -> bool:
        return bool(self.candidates) and all(self.rows[label]["score"] == 0 for label in self.candidates)

    def share_a_rank(self, a: str, b: str) -> bool:
        return bool(self.rows[a]["rank"] == self.rows[b]["rank"])

    @cached_property
    def leader(self) -> str | None:
        if not self.candidates or self.all_scored_zero:
            return None
        return self.candidates[0]

    @cached_property
    def leader_against(self) -> dict[Any, Row]:
        """The leader's comparison with each cell that it was tested against."""
        if self.leader is None:
            return {}
        return pairs_of(self.tested_pairs, self.leader).to_dict("index")

    @cached_property
    def rivals(self) -> list[str]:
        """The candidates that the leader was tested against."""
        return [label for label in self.candidates if label in self.leader_against]

    def rivals_with_verdict(self, *verdicts: str) -> list[str]:
        return [label for label in self.rivals if self.leader_against[label]["verdict"] in verdicts]

    @property
    def baseline(self) -> str | None:
        """The no-search cell that the leader was tested against, if there is one."""
        for cell in self.ranked:
            if cell.label not in self.candidates and cell.label in self.leader_against:
                return cell.label
        return None

    @cached_property
    def doubted_rivals(self) -> list[str]:
        """The cells whose failures, or the leader's, may have decided who leads or which to pick."""
        if self.leader is None:
            return []
        leader = self.cells[self.leader]
        doubted = []
        for cell in candidates(list(self.cells.values())):
            if cell.label in self.rivals:
                is_doubted = self.is_in_doubt(cell.label) or self._is_close_only_as_scored(leader, cell)
            elif cell.unranked:
                is_doubted = self._might_keep_up(leader, cell)
            else:
                is_doubted = False
            if is_doubted:
                doubted.append(cell.label)
        return doubted

    @cached_property
    def unconfirmed_rivals(self) -> list[str]:
        """The rivals against which the judge's errors may have decided the verdict."""
        return [label for label in self.rivals if self.leader_against[label]["caveat"] in JUDGE_DOUBTS]

    @property
    def has_doubts(self) -> bool:
        return bool(self.doubted_rivals or self.unconfirmed_rivals)

    def is_in_doubt(self, label: str) -> bool:
        """Whether the leader's verdict against this cell was withdrawn because of failures."""
        return bool(self.leader_against[label]["caveat"] == IN_DOUBT)

    @cached_property
    def shortlist(self) -> list[str]:
        """The leader and the rivals that are shown to be within the margin of it, if fast enough."""
        if self.leader is None or not self.rivals:
            return []
        margin = self.settings.margin
        close = [label for label in self.rivals if self.leader_against[label]["ci_high"] < margin]
        return [label for label in [self.leader, *close] if is_fast_enough(self.rows[label], self.settings)]

    @cached_property
    def priced_by_search_alone(self) -> bool:
        cells = [self.cells[label] for label in self.candidates]
        return search_price_decides(cells, [self.rows[label] for label in self.shortlist])

    @cached_property
    def prices(self) -> dict[str, float]:
        """What 1,000 tasks cost with each cell on the shortlist, where that is known."""
        column = (
            "search_cost_per_1000_tasks_usd" if self.priced_by_search_alone else "cost_per_1000_tasks_usd"
        )
        prices = {label: self.rows[label][column] for label in self.shortlist}
        return {label: usd for label, usd in prices.items() if pd.notna(usd)}

    @property
    def pick(self) -> str | None:
        """The cheapest on the shortlist, unless failures or the judge's errors may have decided that."""
        if self.has_doubts or self.rivals_with_verdict("worse"):
            return None
        return self._cheapest()

    def _cheapest(self) -> str | None:
        """If none has a known cost, the one with the top score."""
        if self.prices:
            return min(self.prices, key=lambda label: self.prices[label])
        return self.shortlist[0] if self.shortlist else None

    def _is_close_only_as_scored(self, leader: CellResults, rival: CellResults) -> bool:
        """Whether the rival is the cheapest on the shortlist, but might not be on it without the trouble."""
        if rival.label != self._cheapest():
            return False
        _, highest = gap_range(leader, rival)
        highest = index_of([leader, rival]).group_means(highest)
        return bool(compare(highest, self.settings.margin, self.method).ci_high >= self.settings.margin)

    def _might_keep_up(self, leader: CellResults, unranked: CellResults) -> bool:
        """Whether a cell that is not ranked might have been, at its best, anything but worse."""
        lowest, _ = gap_range(leader, unranked)
        lowest = index_of([leader, unranked]).group_means(lowest)
        return bool(compare(lowest, self.settings.margin, self.method).verdict != "better")
