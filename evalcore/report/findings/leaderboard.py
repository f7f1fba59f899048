"""A leaderboard: the cells that share a table, with what is said about them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from evalcore.report.findings.closing.more_tasks import extension_sentences, race_suggestion
from evalcore.report.findings.closing.offers import Offers
from evalcore.report.findings.closing.paragraphs import Closing, ranking_closing, side_by_side_closing
from evalcore.report.findings.closing.race import RaceFindings
from evalcore.report.findings.closing.unmeasured import Unmeasured
from evalcore.report.findings.decision import Decision
from evalcore.report.findings.flags import TaskFlags
from evalcore.report.findings.tables.pairs import every_pair_table, leads_table, lift_table
from evalcore.report.findings.tables.robustness import other_leader_sentences, robustness_table
from evalcore.report.findings.tables.scores import scores_table
from evalcore.report.findings.titles import leaderboard_title
from evalcore.report.tables import ReportTable, non_empty
from evalcore.results.cells import CellResults, candidates
from evalcore.results.rankings import ranking_groups
from evalcore.results.sweep import SweepResults


@dataclass(frozen=True)
class Leaderboard:
    title: str
    cells: list[CellResults]  # best first, and the unranked last
    summary: pd.DataFrame  # their rows, in that order
    comparisons: pd.DataFrame  # the pairs among them
    closing: Closing
    is_ranking: bool  # false for cells that only stand side by side
    tables: list[ReportTable] = field(default_factory=list)  # those that follow the scores
    leader: str | None = None
    pick: str | None = None  # the cheapest that is shown to be within the margin
    monthly_tasks: int | None = None

    @property
    def sentences(self) -> list[str]:
        """The paragraphs of the closing text."""
        return [*self.closing.doubts, self.recommendation, *self.closing.details]

    @property
    def recommendation(self) -> str:
        return self.closing.recommendation

    @property
    def leaderboard(self) -> ReportTable:
        """The table of scores."""
        return scores_table(self.title, self.cells, self.summary, self.monthly_tasks)


class _Wording(NamedTuple):
    """What every leaderboard of a sweep draws on."""

    offers: Offers
    unmeasured: Unmeasured


def leaderboards(sweep: SweepResults, flagged: TaskFlags) -> list[Leaderboard]:
    """One for each group that can be ranked, and then one for the cells that are in no such group."""
    groups = ranking_groups(sweep.cells)
    wording = _Wording(Offers(sweep), Unmeasured(sweep))
    if len(groups) == 1:
        return [_ranked_leaderboard(sweep, groups[0], flagged, wording)]
    boards = [_ranked_leaderboard(sweep, group, flagged, wording) for group in groups if len(group) > 1]
    alone = [group[0] for group in groups if len(group) == 1]
    if alone:
        boards.append(_side_by_side(sweep, alone, wording))
    return boards


def _ranked_leaderboard(
    sweep: SweepResults, group: list[CellResults], flagged: TaskFlags, wording: _Wording
) -> Leaderboard:
    summary = _summary_best_first(sweep, group)
    cells = _in_order_of(summary, group)
    pairs = _pairs_among(sweep, group)
    if cells[0].standing:
        race = RaceFindings(sweep, cells[0].standing.replay, cells, pairs, wording.offers)
        return _race_leaderboard(sweep, race, cells, pairs, race.closing(wording.unmeasured))
    decision = Decision(cells, summary, pairs, sweep.settings)
    robustness = robustness_table(decision, flagged)
    tables = [lift_table(cells, pairs), robustness, every_pair_table(pairs, sweep.settings.margin)]
    closing = ranking_closing(decision, wording.offers, wording.unmeasured)
    closing.details.extend(other_leader_sentences(robustness))
    closing.details.extend(extension_sentences(cells))
    closing.details.extend(race_suggestion(sweep, decision))
    return Leaderboard(
        title=leaderboard_title(group),
        cells=cells,
        summary=summary,
        comparisons=pairs,
        closing=closing,
        is_ranking=True,
        tables=non_empty(tables),
        leader=decision.leader,
        pick=decision.pick,
        monthly_tasks=sweep.settings.monthly_tasks,
    )


def _race_leaderboard(
    sweep: SweepResults, race: RaceFindings, cells: list[CellResults], pairs: pd.DataFrame, closing: Closing
) -> Leaderboard:
    tables = [
        leads_table(race.front, cells, pairs),
        lift_table(cells, pairs),
        every_pair_table(pairs, sweep.settings.margin, is_race=True),
    ]
    return Leaderboard(
        title=leaderboard_title(cells),
        cells=cells,
        summary=_summary_best_first(sweep, cells),
        comparisons=pairs,
        closing=closing,
        is_ranking=True,
        tables=non_empty(tables),
        leader=race.pick,
        pick=race.pick,
        monthly_tasks=sweep.settings.monthly_tasks,
    )


def _side_by_side(sweep: SweepResults, cells: list[CellResults], wording: _Wording) -> Leaderboard:
    """The cells that have nothing to be ranked against."""
    summary = _summary_best_first(sweep, cells)
    pairs = _pairs_among(sweep, cells)
    title = leaderboard_title(cells)
    cells = _in_order_of(summary, cells)
    closing = side_by_side_closing(cells, pairs, wording.offers, wording.unmeasured, sweep.settings.margin)
    closing.details.extend(extension_sentences(cells))
    return Leaderboard(
        title=title,
        cells=cells,
        summary=summary,
        comparisons=pairs,
        closing=closing,
        is_ranking=False,
        monthly_tasks=sweep.settings.monthly_tasks,
    )


def _summary_best_first(sweep: SweepResults, cells: Sequence[CellResults]) -> pd.DataFrame:
    """Of cells that share a rank, the cheaper comes first. Of those that a race dropped, the latest does.

    The no-search baseline comes after the vendors.
    """
    summary = sweep.summary[sweep.summary["cell"].isin([cell.label for cell in cells])]
    ranked = summary[summary["rank"].notna()]
    dropped = summary[summary["race_status"] == "dropped"]
    keys = {
        "is_baseline": ~summary["cell"].isin([cell.label for cell in candidates(cells)]),
        "rank": summary["rank"],
        "price": ranked["cost_per_1000_tasks_usd"],
        "search_price": ranked["search_cost_per_1000_tasks_usd"],
        "early": -dropped["tasks"],
        "low": -dropped["score"],
        "unscored": summary["unscored"],
    }
    order = pd.DataFrame(keys, index=summary.index).sort_values(list(keys), kind="stable")
    return summary.loc[order.index].reset_index(drop=True)


def _in_order_of(summary: pd.DataFrame, cells: Sequence[CellResults]) -> list[CellResults]:
    by_label = {cell.label: cell for cell in cells}
    return [by_label[label] for label in summary["cell"]]


def _pairs_among(sweep: SweepResults, cells: Sequence[CellResults]) -> pd.DataFrame:
    labels = [cell.label for cell in cells]
    pairs = sweep.comparisons
    return pairs[pairs["a"].isin(labels) & pairs["b"].isin(labels)]
