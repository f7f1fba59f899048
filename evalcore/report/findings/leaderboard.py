"""A leaderboard: the cells that share a table, with what is said about them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from evalcore.report.findings.decision import Decision
from evalcore.report.findings.flags import TaskFlags
from evalcore.report.findings.more_tasks import extension_sentences, race_suggestion
from evalcore.report.findings.race import RaceFindings
from evalcore.report.findings.sentences import ranking_sentences, side_by_side_sentences
from evalcore.report.findings.tables.pairs import every_pair_table, lift_table
from evalcore.report.findings.tables.race import leads_table
from evalcore.report.findings.tables.robustness import other_leader_sentences, robustness_table
from evalcore.report.findings.tables.scores import scores_table
from evalcore.report.findings.titles import leaderboard_title
from evalcore.report.table import ReportTable, non_empty
from evalcore.results.cells import CellResults
from evalcore.results.groups import ranking_groups
from evalcore.results.sweep import SweepResults
from evalcore.resume.race.replay import Replay


@dataclass(frozen=True)
class Leaderboard:
    title: str
    cells: list[CellResults]  # best first, and the unranked last
    summary: pd.DataFrame  # their rows, in that order
    comparisons: pd.DataFrame  # the pairs among them
    sentences: list[str]  # the closing text
    is_ranking: bool  # false for cells that only stand side by side
    tables: list[ReportTable] = field(default_factory=list)  # those that follow the scores
    leader: str | None = None
    pick: str | None = None  # the cheapest that is shown to be within the margin

    @property
    def leaderboard(self) -> ReportTable:
        """The table of scores."""
        return scores_table(self.title, self.cells, self.summary)


def leaderboards(sweep: SweepResults, flagged: TaskFlags) -> list[Leaderboard]:
    """One for each group that can be ranked, and then one for the cells that are in no such group."""
    groups = ranking_groups(sweep.cells)
    if len(groups) == 1:
        return [ranked_leaderboard(sweep, groups[0], flagged)]
    boards = [ranked_leaderboard(sweep, group, flagged) for group in groups if len(group) > 1]
    alone = [group[0] for group in groups if len(group) == 1]
    if alone:
        boards.append(side_by_side(sweep, alone))
    return boards


def ranked_leaderboard(sweep: SweepResults, group: list[CellResults], flagged: TaskFlags) -> Leaderboard:
    summary = _summary_best_first(sweep, group)
    cells = _in_order_of(summary, group)
    pairs = _pairs_among(sweep, group)
    if cells[0].standing:
        return _race_leaderboard(sweep, cells[0].standing.replay, cells, summary, pairs)
    decision = Decision(cells, summary, pairs, sweep.settings)
    robustness = robustness_table(decision, flagged)
    tables = [lift_table(cells, pairs), robustness, every_pair_table(pairs, sweep.settings.margin)]
    return Leaderboard(
        title=leaderboard_title(group),
        cells=cells,
        summary=summary,
        comparisons=pairs,
        sentences=[
            *ranking_sentences(decision),
            *other_leader_sentences(robustness),
            *extension_sentences(cells),
            *race_suggestion(sweep, decision),
        ],
        is_ranking=True,
        tables=non_empty(tables),
        leader=decision.leader,
        pick=decision.pick,
    )


def _race_leaderboard(
    sweep: SweepResults, replay: Replay, cells: list[CellResults], summary: pd.DataFrame, pairs: pd.DataFrame
) -> Leaderboard:
    race = RaceFindings(sweep, replay, cells, summary, pairs)
    tables = [
        leads_table(race.front, cells, pairs),
        lift_table(cells, pairs),
        every_pair_table(pairs, sweep.settings.margin, is_race=True),
    ]
    return Leaderboard(
        title=leaderboard_title(cells),
        cells=cells,
        summary=summary,
        comparisons=pairs,
        sentences=race.sentences(),
        is_ranking=True,
        tables=non_empty(tables),
        leader=race.pick,
        pick=race.pick,
    )


def side_by_side(sweep: SweepResults, cells: list[CellResults]) -> Leaderboard:
    """The cells that have nothing to be ranked against."""
    summary = _summary_best_first(sweep, cells)
    pairs = _pairs_among(sweep, cells)
    return Leaderboard(
        title=leaderboard_title(cells),
        cells=_in_order_of(summary, cells),
        summary=summary,
        comparisons=pairs,
        sentences=side_by_side_sentences(cells, pairs) + extension_sentences(cells),
        is_ranking=False,
    )


def _summary_best_first(sweep: SweepResults, cells: Sequence[CellResults]) -> pd.DataFrame:
    """Of cells that share a rank, the cheaper comes first. Of those that a race dropped, the latest does."""
    summary = sweep.summary[sweep.summary["cell"].isin([cell.label for cell in cells])]
    price_if_ranked = summary["cost_per_1000_tasks_usd"].where(summary["rank"].notna())
    dropped = summary[summary["race_status"] == "dropped"]
    order = summary.assign(price=price_if_ranked, early=-dropped["tasks"], low=-dropped["score"])
    order = order.sort_values(["rank", "price", "early", "low", "unscored"], kind="stable")
    return summary.loc[order.index].reset_index(drop=True)


def _in_order_of(summary: pd.DataFrame, cells: Sequence[CellResults]) -> list[CellResults]:
    by_label = {cell.label: cell for cell in cells}
    return [by_label[label] for label in summary["cell"]]


def _pairs_among(sweep: SweepResults, cells: Sequence[CellResults]) -> pd.DataFrame:
    labels = [cell.label for cell in cells]
    pairs = sweep.comparisons
    return pairs[pairs["a"].isin(labels) & pairs["b"].isin(labels)]
