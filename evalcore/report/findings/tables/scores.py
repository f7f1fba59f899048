"""A leaderboard's table of scores. To show a column of the summary, add it to `_COLUMNS`."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import pandas as pd

from evalcore.report.tables import (
    Format,
    ReportTable,
    bill,
    interval,
    interval_ends,
    milliseconds,
    percent,
    whole,
)
from evalcore.results.cells import CellResults, candidates
from evalcore.results.summary import counts_correct_answers
from evalcore.text import dollars, plural

BASELINE = "no-search baseline"


def _always(summary: pd.DataFrame, name: str) -> bool:
    return True


def _any_above_zero(summary: pd.DataFrame, name: str) -> bool:
    return bool(summary[name].fillna(0).any())


def _any_known(summary: pd.DataFrame, name: str) -> bool:
    return bool(summary[name].notna().any())


def _tasks_differ(summary: pd.DataFrame, name: str) -> bool:
    is_a_race = summary["race_status"].notna().any()
    return bool(is_a_race or summary[name][summary[name] > 0].nunique() > 1)


def _any_known_without_the_model(summary: pd.DataFrame, name: str) -> bool:
    return bool((summary[name].notna() & summary["cost_per_1000_tasks_usd"].isna()).any())


def _any_trial_scored(summary: pd.DataFrame, name: str) -> bool:
    return bool(summary["scored"].any())


def _any_far_above_p95(summary: pd.DataFrame, name: str) -> bool:
    p95_ms = summary["search_ms_p95"].fillna(0)
    return bool((summary[name] > 1.2 * p95_ms + 20).any())


def _unsigned_points(fraction: float) -> str:
    return percent(fraction).rstrip("%")


def _dollars_if_known(usd: float) -> str:
    return "" if pd.isna(usd) else dollars(usd)


class _Column(NamedTuple):
    name: str  # in the summary
    heading: str
    format: Format | None  # None for text
    is_shown: Callable[[pd.DataFrame, str], bool]  # a column that would say nothing is left out
    note: str = ""


_COLUMNS = (
    _Column("rank", "#", whole, _any_above_zero),
    _Column("cell", "Vendor", None, _always),
    _Column("race_note", "Race", None, _any_known, "The intervals allow for stopping."),
    _Column(
        "tasks_with_score",
        "Tasks",
        whole,
        _tasks_differ,
        "Scores on different tasks cannot be subtracted.",
    ),
    _Column("score", "Score", percent, _always),
    _Column("win_rate", "Win rate", percent, _always),
    _Column("interval", "95% interval", interval, _always),
    _Column("trials_with_failed_calls", "Trials with failed calls", whole, _any_above_zero),
    _Column(
        "score_sd",
        "Run SD",
        _unsigned_points,
        _any_known,
        "Run SD is run-to-run noise, in points; the interval is the uncertainty over tasks.",
    ),
    _Column("vendor_errors", "Vendor errors", whole, _any_above_zero, "Vendor errors count as misses."),
    _Column("empty_searches", "Empty searches", whole, _any_above_zero),
    _Column("empty_answers", "Empty answers", whole, _any_above_zero),
    _Column("unscored", "Unscored", whole, _any_above_zero, "Unscored trials are left out."),
    _Column("failed_fetches", "Failed fetches", whole, _any_known),
    _Column("page_chars_median", "Median characters", whole, _any_known),
    _Column("search_ms_p50", "Latency p50 ms", milliseconds, _any_above_zero),
    _Column("search_ms_p95", "Latency p95 ms", milliseconds, _any_above_zero),
    _Column(
        "wait_ms_p95",
        "p95 wait ms",
        milliseconds,
        _any_far_above_p95,
        "The wait includes failed tries, which p50 and p95 leave out.",
    ),
    _Column("tokens_median", "Median tokens", whole, _any_above_zero),
    _Column(
        "cost_per_1000_tasks_usd",
        "Cost per 1,000 tasks",
        dollars,
        _any_trial_scored,
        "Costs are search plus model.",
    ),
    _Column("search_cost_per_1000_tasks_usd", "Search cost per 1,000", dollars, _any_known_without_the_model),
    _Column("monthly_usd", "Cost per month", bill, _any_known),
    _Column("monthly_search_usd", "Search cost per month", bill, _any_known_without_the_model),
    _Column("cost_per_correct_usd", "Cost per correct", _dollars_if_known, _any_known),
    _Column(
        "cost_per_full_score_usd",
        "Cost per full score",
        _dollars_if_known,
        _any_known,
        "Cost per full score is the cost over the sum of the scores.",
    ),
)


def scores_table(
    title: str, cells: Sequence[CellResults], summary: pd.DataFrame, monthly_tasks: int | None
) -> ReportTable:
    """`summary` has the cells' rows, in their order."""
    names = [
        f"{cell.label} ({tag})" if tag else cell.label for cell, tag in zip(cells, tags(cells), strict=True)
    ]
    summary = summary.assign(
        cell=names, rank=_ranks_among_vendors(cells, summary), interval=interval_ends(summary)
    )
    if monthly_tasks:
        summary["monthly_usd"] = summary["cost_per_1000_tasks_usd"] * monthly_tasks / 1000
        summary["monthly_search_usd"] = summary["search_cost_per_1000_tasks_usd"] * monthly_tasks / 1000
    with_scores = [cell for cell in cells if cell.trials["score"].any()]
    if not all(map(counts_correct_answers, with_scores)):
        summary = summary.rename(columns={"cost_per_correct_usd": "cost_per_full_score_usd"})
    if all(cell.judge.pairing for cell in cells):
        summary = summary.rename(columns={"score": "win_rate"})
    columns = [
        column for column in _COLUMNS if column.name in summary and column.is_shown(summary, column.name)
    ]
    frame = pd.DataFrame({column.heading: summary[column.name] for column in columns})
    note = " ".join(column.note for column in columns if column.note)
    if "win_rate" in summary:
        note = note.replace("count as misses", "count as losses")
    if monthly_tasks:
        note += f" A month is {plural(monthly_tasks, 'task')}."
    formats = {column.heading: column.format for column in columns if column.format}
    return ReportTable("leaderboard", title, frame, note, formats)


def tags(cells: Sequence[CellResults]) -> list[str]:
    """For each cell, why it is not ranked among the vendors, if it is not."""
    vendors = candidates(cells)
    return [cell.unranked or ("" if cell in vendors else BASELINE) for cell in cells]


def _ranks_among_vendors(cells: Sequence[CellResults], summary: pd.DataFrame) -> "pd.Series[float]":
    """The summary's own ranks count the baseline too."""
    vendors = [cell.label for cell in candidates(cells)]
    is_rival = summary["cell"].isin(vendors) & (len(vendors) > 1)
    return summary["rank"].astype(float).where(is_rival).rank(method="min")
