"""The summary and the comparisons as tables for people."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from evalcore.report.tables import (
    Format,
    Table,
    interval,
    milliseconds,
    p_value,
    percent,
    points,
    signed_interval,
    whole,
)
from evalcore.results.cells import CellResults
from evalcore.results.comparisons import seen_from
from evalcore.results.summary import LAST_FIXED_COLUMN
from evalcore.text import dollars

_LEADERBOARD: dict[str, tuple[str, Format]] = {
    "rank": ("#", whole),
    "score": ("Score", percent),
    "interval": ("95% interval", interval),
    "score_sd": ("Run SD", lambda sd: percent(sd).rstrip("%")),
    "vendor_errors": ("Vendor errors", whole),
    "unscored": ("Unscored", whole),
    "search_ms_p50": ("p50 ms", milliseconds),
    "search_ms_p95": ("p95 ms", milliseconds),
    "tokens_median": ("Median tokens", whole),
    "cost_per_1000_tasks_usd": ("Per 1,000 tasks", dollars),
    "cost_per_correct_usd": ("Per correct", lambda usd: "" if pd.isna(usd) else dollars(usd)),
}
_ONLY_IF_ANY = ["rank", "vendor_errors", "unscored", "search_ms_p50", "search_ms_p95", "tokens_median"]
_PAIR_FORMATS: dict[str, Format] = {
    "Gap": points,
    "Lift": points,
    "95% interval": signed_interval,
    "Adjusted p": p_value,
}


def leaderboard(title: str, summary: pd.DataFrame) -> Table:
    """A column that would say nothing is left out."""
    frame = summary.assign(
        cell=summary["cell"].where(summary["complete"], summary["cell"] + " (incomplete)"),
        interval=_ends(summary),
    )
    empty = [name for name in _ONLY_IF_ANY if not frame[name].fillna(0).any()]
    empty += [name for name in ("score_sd", "cost_per_correct_usd") if frame[name].isna().all()]
    empty += [] if frame["scored"].any() else ["cost_per_1000_tasks_usd"]
    shown = [name for name in ["rank", "cell", *list(_LEADERBOARD)[1:]] if name not in empty]
    headings = {"cell": "Cell"} | {name: heading for name, (heading, _) in _LEADERBOARD.items()}
    notes = {
        "score_sd": "Run SD is run-to-run noise, in points; the interval is the uncertainty over tasks.",
        "vendor_errors": "Vendor errors count as misses.",
        "unscored": "Unscored trials are left out.",
        "cost_per_1000_tasks_usd": "Costs are search plus model.",
    }
    note = " ".join(text for name, text in notes.items() if name in shown)
    return Table(
        "leaderboard", title, frame[shown].rename(columns=headings), note, dict(_LEADERBOARD.values())
    )


def pairs_table(kind: str, title: str, pairs: pd.DataFrame, margin: float) -> Table:
    frame = pd.DataFrame({"A": pairs["a"], "B": pairs["b"], **_outcome(pairs, "Gap")})
    note = (
        "The gap is A minus B, in points, on the tasks that both scored. Each interval stands alone, while p "
        f"allows for the other pairs. Equivalent means within {100 * margin:g} points."
    )
    return Table(kind, title, frame, note, _PAIR_FORMATS)


def lift(cells: Sequence[CellResults], pairs: pd.DataFrame) -> Table:
    vendors = [cell.label for cell in cells if not cell.is_baseline]
    baseline = next((cell.label for cell in cells if cell.is_baseline), "")
    rows = pd.concat([seen_from(pairs, label).reset_index() for label in vendors or [""]])
    rows = rows[rows["b"] == baseline].reset_index(drop=True)
    frame = pd.DataFrame({"Cell": rows["a"], **_outcome(rows, "Lift")})
    note = "Points gained over the same model answering from memory."
    return Table("lift", "Lift over no search", frame, note, _PAIR_FORMATS)


def further_scores(summary: pd.DataFrame) -> Table:
    columns = list(summary.columns)
    further = summary[columns[columns.index(LAST_FIXED_COLUMN) + 1 :]].dropna(axis=1, how="all")
    frame = pd.concat([summary["cell"].rename("Cell"), further], axis=1).dropna(thresh=2)
    return Table("scores", "Further scores", frame, "From the judges, under their names in summary.csv.")


def spend(summary: pd.DataFrame, total_usd: float) -> Table:
    money = {"search_cost_usd": "Search", "model_cost_usd": "Model", "judge_cost_usd": "Judge"}
    headings = {"cell": "Cell", **money, "failed_calls": "Failed vendor calls", "retries": "Retries"}
    note = f"Known spend in this folder, unfinished and replaced trials included: {dollars(total_usd)}."
    frame = summary[list(headings)].rename(columns=headings)
    return Table("spend", "Spend", frame, note, dict.fromkeys(money.values(), dollars))


def _outcome(pairs: pd.DataFrame, gap_heading: str) -> dict[str, object]:
    return {
        "Tasks": pairs["tasks"],
        gap_heading: pairs["diff"],
        "95% interval": _ends(pairs),
        "Adjusted p": pairs["p_adjusted"],
        "Verdict": pairs["verdict"].where(pairs["complete"].astype(bool), "incomplete"),
    }


def _ends(frame: pd.DataFrame) -> "pd.Series[Any]":
    return pd.Series(list(zip(frame["ci_low"], frame["ci_high"], strict=True)), frame.index, dtype=object)
