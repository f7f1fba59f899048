"""A ranking as the reports show it: its heading, its leaderboard, and the tables behind that."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import pandas as pd

from evalcore.report.findings.effects import effect_sentences
from evalcore.report.findings.tasks import TaskFlags
from evalcore.report.findings.titles import heading, with_scope
from evalcore.report.tables import (
    Format,
    ReportTable,
    interval,
    interval_ends,
    milliseconds,
    p_value,
    percent,
    points,
    signed_interval,
    whole,
)
from evalcore.results.cells import CellResults, index_of
from evalcore.results.comparisons import IN_DOUBT, JUDGE_IN_DOUBT, NOT_BORNE_OUT
from evalcore.results.decision import SEARCH_COST, WHOLE_COST, Decision, monthly_bills
from evalcore.results.leaderboard import Leaderboard
from evalcore.results.phrases import bill
from evalcore.results.summary import counts_correct_answers
from evalcore.results.sweep import Sweep
from evalcore.settings import Settings
from evalcore.text import dollars, plural

BASELINE = "no-search baseline"
UNTRUSTED = "untrusted"

_MONEY = {"search_cost_usd": "Search", "model_cost_usd": "Model", "judge_cost_usd": "Judge"}
_HEADINGS = {"cell": "Vendor", **_MONEY, "failed_calls": "Failed vendor calls", "retries": "Retries"}
_LIKELY_COST = "Their likely cost"
_DOUBTS = {
    IN_DOUBT: "In doubt means that doubtful trials could have changed the verdict.",
    NOT_BORNE_OUT: "Not borne out means that the gap gets another verdict once your labels correct it.",
    JUDGE_IN_DOUBT: "Judge in doubt means that the judge may be broken.",
}
_OF_FETCHES = {"failed_fetches": "Failed fetches", "page_chars_median": "Median characters"}
_FURTHER_FIGURES: dict[str, tuple[str, Format]] = {
    "score_sd": ("Run SD", lambda fraction: percent(fraction).rstrip("%")),
    "trials_with_failed_calls": ("Trials with failed calls", whole),
    "vendor_errors": ("Vendor errors", whole),
    "empty_searches": ("Empty searches", whole),
    "empty_answers": ("Empty answers", whole),
    "unscored": ("Unscored", whole),
    "task_seconds_p95": ("Task p95 s", lambda seconds: "" if pd.isna(seconds) else f"{seconds:,.1f}"),
    "tokens_median": ("Median tokens", whole),
    SEARCH_COST: ("Search per 1,000", dollars),
    "cost_per_correct_usd": ("Cost per correct", lambda usd: "" if pd.isna(usd) else dollars(usd)),
}


class Board:
    def __init__(self, sweep: Sweep, ranking: Leaderboard) -> None:
        self.cells = ranking.cells  # best first
        self.decision = ranking.decision
        self.pairs = ranking.pairs
        self.title = heading(sweep, self.cells)
        self._sweep = sweep
        self._ranking = ranking

    @cached_property
    def effects(self) -> list[str]:
        return list(effect_sentences(self._ranking))

    @cached_property
    def leaderboard(self) -> ReportTable:
        table = leaderboard_table(self.title, self.decision, self._sweep.settings)
        if not self.cells[0].judge.pairing:
            return table
        frame = table.frame.rename(columns={"Score": "Win rate"})
        return replace(table, frame=frame, formats={**table.formats, "Win rate": percent})

    def tables(self, flagged: TaskFlags) -> Iterator[ReportTable]:
        is_race = self.cells[0].standing is not None
        tables = [
            self._further_figures(),
            pairs_table("pairs", "Every pair", self._pairs_best_first(), self._sweep.settings.margin),
            *([] if is_race else [self._other_countings(flagged)]),
        ]
        return (with_scope(table, self.cells, self._sweep.cells) for table in tables)

    def _further_figures(self) -> ReportTable:
        table = self.decision.table
        shown = [name for name in _FURTHER_FIGURES if table[name].fillna(0).any()]
        headings = {name: _FURTHER_FIGURES[name][0] for name in shown}
        with_scores = [cell for cell in self.cells if cell.trials["score"].any()]
        if "cost_per_correct_usd" in shown and not all(map(counts_correct_answers, with_scores)):
            headings["cost_per_correct_usd"] = "Cost per full score"
        frame = table[["cell", *shown]].rename(columns={"cell": "Vendor", **headings})
        formats = {headings[name]: _FURTHER_FIGURES[name][1] for name in shown}
        note = "Vendor errors score nothing, and unscored trials are left out."
        if "score_sd" in shown:
            note += " Run SD is run-to-run noise, in points."
        return ReportTable("figures", "Further figures", frame, note, formats)

    def _pairs_best_first(self) -> pd.DataFrame:
        places = {cell.label: place for place, cell in enumerate(self.cells)}
        of_both = pd.DataFrame({side: self.pairs[side].map(places) for side in "ab"})
        order = pd.DataFrame({"first": of_both.min(axis=1), "second": of_both.max(axis=1)})
        return self.pairs.loc[order.sort_values(["first", "second"]).index]

    def _other_countings(self, flagged: TaskFlags) -> ReportTable:
        """Who has the top score when the trials are counted in other ways."""
        ranked = [cell for cell in self.cells if pd.notna(self.decision.table["place"][cell.label])]
        rows = []
        for name, scores in _countings(ranked, flagged) if len(ranked) > 1 else ():
            by_task = pd.DataFrame({cell.label: cell.task_scores(scores[cell]) for cell in ranked})
            by_group = index_of(ranked).group_means(by_task).dropna(how="all")
            means = by_group.mean().round(10).dropna().sort_values(ascending=False, kind="stable")
            if len(means) > 1:
                top, second = means.index[:2]
                rows.append((name, len(by_group), top, means[top], second, means[top] - means[second]))
        frame = pd.DataFrame(rows, columns=["Counting", "Tasks", "Top", "Score", "Next", "Gap"])
        note = "These gaps are not tested. Leaving trials out cannot show what they would have scored."
        formats: dict[str, Format] = {"Score": percent, "Gap": points}
        return ReportTable("countings", "The top score, counted in other ways", frame, note, formats)


def _countings(
    cells: Sequence[CellResults], flagged: TaskFlags
) -> "Iterator[tuple[str, dict[CellResults, pd.Series[float]]]]":
    """Each with a score for every planned trial, and NaN for one that is left out."""
    labels = {cell.label for cell in cells}
    left_out = {
        "doubtful": {task for cell in cells for task in cell.trials["task_id"][cell.trials["doubt"] != ""]},
        "flagged": {task for label, task in flagged if label in labels},
    }
    for kind, ids in left_out.items():
        if ids:
            scores = {cell: cell.trials["score"].mask(cell.trials["task_id"].isin(ids)) for cell in cells}
            yield f"Without the {kind} tasks", scores
    for judge in list(cells[0].judges)[1:]:
        if all(judge in cell.judges and cell.is_complete(judge) for cell in cells):
            yield f"Judged by {judge}", {cell: cell.grades[judge]["score"] for cell in cells}


def leaderboard_table(title: str, decision: Decision, settings: Settings) -> ReportTable:
    """Only what a choice goes by. A column that would say nothing is left out."""
    table = decision.table
    names = [
        f"{label} ({tag})" if tag else label for label, tag in zip(table.index, tags(table), strict=True)
    ]
    columns: dict[str, tuple[object, Format | None]] = {}
    if table["is_candidate"].sum() > 1 and table["place"].notna().any():
        columns["#"] = (table["place"], whole)
    columns["Vendor"] = (names, None)
    columns |= _score_columns(table)
    columns |= _time_columns(table, settings)
    columns |= _price_columns(table, settings)
    for name, title_of_column in _OF_FETCHES.items():
        if name in table and table[name].notna().any():
            columns[title_of_column] = (table[name], whole)
    if "fallback_share" in table and table["fallback_share"].notna().any():
        columns["Fell back"] = (
            table["fallback_share"],
            lambda share: "" if pd.isna(share) else percent(share),
        )
    if table["tasks_with_score"][table["tasks_with_score"] > 0].nunique() > 1:
        columns["Questions"] = (table["tasks_with_score"], whole)
    frame = pd.DataFrame({name: values for name, (values, _) in columns.items()}, table.index)
    formats = {name: as_text for name, (_, as_text) in columns.items() if as_text}

    notes = []
    if "Questions" in frame:
        notes.append("Scores on different questions cannot be subtracted.")
    if not table["latency_trusted"].all():
        notes.append("Untrusted: this machine was too busy to time the calls. Lower concurrency next time.")
    if settings.monthly_tasks:
        notes.append(f"A month is {plural(settings.monthly_tasks, 'question')}.")
    return ReportTable("leaderboard", title, frame, " ".join(notes), formats)


def tags(table: pd.DataFrame) -> list[str]:
    """For each row of a decision's table, why it has no place, if it has none."""
    reasons = table["unranked"].mask(table["race_status"] == "dropped", "dropped")
    return list(reasons.mask((reasons == "") & ~table["is_candidate"], BASELINE))


def shown_scores(table: pd.DataFrame) -> pd.DataFrame:
    """`score`, `ci_low` and `ci_high`, as labels correct them where they do."""
    scores = table[["score", "ci_low", "ci_high"]]
    if table["corrected_score"].isna().all():
        return scores
    return table[[f"corrected_{name}" for name in scores]].set_axis(scores.columns, axis=1).fillna(scores)


def _score_columns(table: pd.DataFrame) -> dict[str, tuple[object, Format | None]]:
    scores = shown_scores(table)
    ends = (interval_ends(scores), interval)
    if table["corrected_score"].isna().all():
        return {"Score": (table["score"], percent), "95% interval": ends}
    corrected = (table["corrected_score"], percent)
    return {"By your labels": corrected, "95% interval": ends, "By the judge": (table["score"], percent)}


def _time_columns(table: pd.DataFrame, settings: Settings) -> dict[str, tuple[object, Format | None]]:
    """An untrusted time is infinite, so that it sorts last."""

    def marked(as_text: Format) -> Format:
        return lambda value: UNTRUSTED if value == float("inf") else as_text(value)

    times = table[["wait_ms_p95", "task_seconds_p95"]].mask(~table["latency_trusted"], float("inf"), axis=0)
    columns: dict[str, tuple[object, Format | None]] = {}
    if times["wait_ms_p95"].notna().any():
        columns["p95 ms"] = (times["wait_ms_p95"], marked(milliseconds))
    if settings.max_task_seconds:
        name, as_text = _FURTHER_FIGURES["task_seconds_p95"]
        columns[name] = (times["task_seconds_p95"], marked(as_text))
    return columns


def _price_columns(table: pd.DataFrame, settings: Settings) -> dict[str, tuple[object, Format | None]]:
    has_whole_costs = table[WHOLE_COST].notna().any()
    column = WHOLE_COST if has_whole_costs else SEARCH_COST
    usd = table[column]
    if usd.isna().all():
        return {}
    per = "Per" if has_whole_costs else "Search per"
    columns: dict[str, tuple[object, Format | None]] = {f"{per} 1,000": (usd, dollars)}
    if settings.monthly_tasks:
        columns[f"{per} month"] = (monthly_bills(table, column, settings.monthly_tasks), bill)
    return columns


def pairs_table(kind: str, title: str, pairs: pd.DataFrame, margin: float) -> ReportTable:
    columns = {
        "A": pairs["a"],
        "B": pairs["b"],
        "Gap": pairs["diff"],
        "Verdict": pairs["verdict"].where(pairs["caveat"] == "", pairs["caveat"]),
        "95% interval": interval_ends(pairs),
        "Adjusted p": pairs["p_adjusted"],
        "Tasks": pairs["tasks"],
    }
    notes = ["The gap is A minus B, in points, on the tasks that both scored."]
    if pairs["p_adjusted"].isna().all():
        del columns["Adjusted p"]
        notes.append("In a race, A is better only if it was shown to be when B was dropped.")
    else:
        notes.append("Each interval stands alone, while p allows for the other pairs.")
        notes.append(f"Equivalent means within {100 * margin:g} points.")
    notes += [meaning for doubt, meaning in _DOUBTS.items() if (pairs["caveat"] == doubt).any()]
    formats: dict[str, Format] = {"Gap": points, "95% interval": signed_interval, "Adjusted p": p_value}
    return ReportTable(kind, title, pd.DataFrame(columns), " ".join(notes), formats)


def spend_table(sweep: Sweep, cells: Sequence[CellResults], summary: pd.DataFrame) -> ReportTable:
    """`summary` has the cells' rows, in their order."""
    frame = summary[list(_HEADINGS)].rename(columns=_HEADINGS)
    total = dollars(sweep.store.spent_usd())
    note = f"Known spend in this folder, unfinished and replaced trials included: {total}."
    tries = [int(cell.calls["possibly_billed_tries"].sum()) for cell in cells]
    if any(tries):
        frame["Possibly billed tries"] = tries
        frame[_LIKELY_COST] = [cell.calls["possibly_billed_usd"].sum(skipna=False) for cell in cells]
        note += " Tries that timed out, broke or gave no cost may have been billed on top of that."
    formats = dict.fromkeys([*_MONEY.values(), _LIKELY_COST], dollars)
    return ReportTable("spend", "Spend", frame, note, formats)
