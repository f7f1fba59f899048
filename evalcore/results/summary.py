"""The frames behind summary.csv, with a row for each cell, and trials.csv, with one for each planned trial.

To add a column to the summary, put it at the end of `_own_columns` and name it in `LAST_OWN_COLUMN`, so that
the earlier ones keep their places.
"""

from collections.abc import Container, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evalcore.records import Status
from evalcore.results.cells import CellResults
from evalcore.results.costs import ACCOUNTS, saved_by_failures
from evalcore.results.decision import Decision
from evalcore.results.frames import USAGE_COLUMNS, Frames, further_scores, trial_sums
from evalcore.results.judge_hooks import JudgeHooks
from evalcore.results.labels import corrected_score_columns
from evalcore.results.rankings import grouped
from evalcore.store.manifest import AXES
from evalcore.store.vendors import within

LAST_OWN_COLUMN = "marked_hits"  # the judges' columns follow it

_TRIAL_COLUMNS = ["cell", "vendor", "task_id", "repeat", "status", "score", "question", "gold", "answer"]
_TRIAL_COLUMNS += ["reason", "cause", "flags", "error", *USAGE_COLUMNS, "doubt", "task"]
_COUNTS = ["searches", "fetches", "hits", "tokens", "input_tokens", "output_tokens", "model_calls"]


def summary_frame(
    cells: Sequence[CellResults], rankings: Sequence[Sequence[CellResults]], frames: Frames, hooks: JudgeHooks
) -> pd.DataFrame:
    """`frames` has all that is planned, of which a race counts only a part. `with_picks` finishes it."""
    own = _own_columns(cells, frames)
    of_judges = [_judges_columns(cell, hooks, taken=own) for cell in cells]
    summary = own.join(pd.DataFrame(of_judges, own.index))
    for group in rankings:
        # One that has left a race ran other tasks than the rest, so its score cannot be set against theirs.
        have_left = [cell for cell in group if cell.standing and cell.standing.has_left]
        rankable = [cell.label for cell in group if not cell.unranked and cell not in have_left]
        scores = summary.loc[rankable, "score"].dropna()
        if len(scores) > 1 or have_left:
            summary.loc[scores.index, "rank"] = scores.round(10).rank(method="min", ascending=False)
    return summary.assign(rank=summary["rank"].astype("Int64")).reset_index(drop=True)


def with_picks(summary: pd.DataFrame, decisions: Iterable[Decision]) -> pd.DataFrame:
    kinds = {decision.pick: decision.kind for decision in decisions if decision.pick}
    is_chosen = summary["cell"].isin(kinds)
    won_its_race = is_chosen & (summary["race_status"] == "cleared")
    return summary.assign(
        pick=pd.Series([kinds.get(label, "") for label in summary["cell"]], dtype="str"),
        race_status=summary["race_status"].mask(won_its_race, "pick"),
        race_note=summary["race_note"].mask(
            won_its_race, summary["race_note"].str.replace("cleared", "pick")
        ),
    )


def trials_table(cells: Sequence[CellResults]) -> pd.DataFrame:
    parts = []
    for cell in cells:
        trials = cell.trials[_TRIAL_COLUMNS]
        for judge in cell.judges:
            for name, scores in _further_scores(cell, judge):
                trials[_column_name(cell, judge, name, trials.columns)] = scores
        parts.append(trials)
        if cell.standing and not cell.store.manifest.races_by_vendor:
            parts.append(_past_the_last_look(cell))
    trials = pd.concat(parts, ignore_index=True)
    trials = trials.assign(**{name: trials[name].astype("Int64") for name in _COUNTS})
    metadata = pd.DataFrame([task.metadata for task in trials.pop("task")], trials.index)
    return trials.join(metadata.rename(columns=lambda name: f"metadata_{name}" if name in trials else name))


def _past_the_last_look(cell: CellResults) -> pd.DataFrame:
    """Trials that a race paid for, and that no score counts."""
    trials = cell.as_planned.trials.drop(index=cell.trials.index)
    return trials.loc[trials["ran"], _TRIAL_COLUMNS].assign(status="uncounted", score=np.nan, cause="")


def counts_correct_answers(cell: CellResults) -> bool:
    """Whether each score says that an answer is right or wrong, unlike a share of relevant hits."""
    if cell.judge.pairing or not cell.trials["score"].dropna().isin([0, 1]).all():
        return False
    has_gold = any(task.gold or task.expected for task in cell.tasks)
    has_answers = any(trial.answer or trial.output for trial in cell.trials["trial"] if trial)
    return has_gold and has_answers


def _own_columns(cells: Sequence[CellResults], frames: Frames) -> pd.DataFrame:
    labels = [cell.label for cell in cells]
    trials, calls = frames
    standings = {cell.label: cell.standing for cell in cells if cell.standing}
    if standings:
        trials = pd.concat(cell.trials for cell in cells)
        calls = pd.concat(cell.calls for cell in cells)

    def per_cell(values: "pd.Series[Any]", frame: pd.DataFrame = trials) -> Any:
        return values.groupby(frame["cell"])

    def count_of_calls(values: "pd.Series[Any]") -> "pd.Series[int]":
        counts: pd.Series[int] = per_cell(values, calls).sum().reindex(labels, fill_value=0)
        return counts

    to_vendor = calls["account"] == "search"
    latency_ms = per_cell(calls["latency_ms"][calls["is_timed"]], calls)
    # Of the cells that only fetch.
    is_page = (calls["kind"] == "fetch") & calls["is_of_timed_kind"] & calls["used"]
    pages = calls[["cell", "fault", "shown_chars", "is_timed"]][is_page]
    # A refusal comes at once and says nothing of a search, and neither do failures where none ever worked.
    waited = calls["is_of_timed_kind"] & (calls["is_timed"] | calls["is_failed"])
    wait_ms = per_cell(calls["wait_ms"][waited], calls).quantile(0.95).reindex(latency_ms.size().index)
    seconds = trial_sums(trials, calls, True, calls["wait_ms"]) / 1000
    scores = _scores(cells)
    columns = {
        "cell": labels,
        **{axis: [cell.entry.names[axis] for cell in cells] for axis in AXES},
        "tasks": [len(cell.tasks) for cell in cells],
        "repeats": [cell.entry.repeats for cell in cells],
        "scored": per_cell(trials["scored"]).sum(),
        "vendor_errors": per_cell(trials["status"] == Status.VENDOR_ERROR).sum(),
        "unscored": per_cell(~trials["scored"]).sum(),
        **scores[["score", "score_sd", "ci_low", "ci_high"]],
        "search_ms_mean": latency_ms.mean(),
        "search_ms_p50": latency_ms.quantile(0.5),
        "search_ms_p95": latency_ms.quantile(0.95),
        "tokens_median": per_cell(trials["tokens"][trials["scored"]]).median(skipna=False),
        **_spend(frames, labels).round(12),
        **_prices(cells, Frames(trials, calls)).round(12),
        "rank": np.nan,  # filled in once every cell has its score
        "complete": [cell.is_complete() for cell in cells],
        "judge": [cell.judge.label for cell in cells],
        "tasks_with_score": scores["tasks_with_score"],
        "failed_calls": count_of_calls(to_vendor & calls["fault"].notna()),
        "retries": count_of_calls(calls["retries"].where(to_vendor, 0)),
        "latency_trusted": [cell.is_latency_trusted for cell in cells],
        "empty_searches": count_of_calls(calls["is_empty_search"] & calls["used"]),
        "empty_answers": per_cell(trials["said_nothing"]).sum(),
        "trials_with_failed_calls": per_cell(trials["has_failed_call"]).sum(),
        # What a caller would wait: all the tries of each search, whether or not it worked in the end.
        "wait_ms_p95": wait_ms,
        "race_status": pd.Series({label: each.status for label, each in standings.items()}, dtype="str"),
        "race_note": pd.Series({label: each.note for label, each in standings.items()}, dtype="str"),
        **pd.DataFrame(map(corrected_score_columns, cells), labels),
        "failed_fetches": per_cell(pages["fault"].notna(), pages).sum(),
        "page_chars_median": per_cell(pages["shown_chars"].where(pages["is_timed"]), pages).median(),
        "task_seconds_p95": per_cell(seconds[trials["scored"]]).quantile(0.95),
        "pick": "",
        "fallback_share": (
            per_cell(trials["fallbacks"]).sum() / per_cell(trials["vendor_calls"]).sum()
        ).where(pd.Series([_has_a_fallback(cell) for cell in cells], labels)),
        "marked_hits": count_of_calls(calls["marked_hits"].where(calls["used"], 0)),
    }
    return pd.DataFrame(columns, labels)


def _has_a_fallback(cell: CellResults) -> bool:
    vendors = within(cell.entry.config["vendor"])
    return not cell.is_baseline and any(vendor.get("fallback") for vendor in vendors)


def _scores(cells: Sequence[CellResults]) -> pd.DataFrame:
    """Cells that are tested alike get their intervals in one go."""
    frames = []
    for alike in grouped(cells, lambda cell: (cell.method, cell.index.group_count)):
        scores = [cell.group_scores() for cell in alike]
        estimate = alike[0].method.estimate(scores)
        columns = {
            "score": [each.mean() for each in scores],
            "score_sd": np.round([_run_to_run_sd(cell) for cell in alike], 12),
            "ci_low": estimate.low.round(12),
            "ci_high": estimate.high.round(12),
            "tasks_with_score": estimate.tasks,
        }
        frames.append(pd.DataFrame(columns, [cell.label for cell in alike]))
    return pd.concat(frames)


def _run_to_run_sd(cell: CellResults) -> float:
    return cell.index.group_means(cell.by_repeat()).mean().std() if cell.entry.repeats > 1 else np.nan


def _spend(frames: Frames, labels: list[str]) -> pd.DataFrame:
    """What a race started past its last look was paid for too."""
    trials, calls = frames
    by_account = {
        f"{account}_cost_usd": calls["cost_usd"].where(calls["account"] == account, 0) for account in ACCOUNTS
    }
    spend = pd.DataFrame(by_account).groupby(calls["cell"]).sum(skipna=False).reindex(labels, fill_value=0.0)
    has_unseen_model = trials["has_unseen_model"].groupby(trials["cell"]).any()
    return spend.assign(model_cost_usd=spend["model_cost_usd"].mask(has_unseen_model))


def _prices(cells: Sequence[CellResults], frames: Frames) -> pd.DataFrame:
    """A failed call is seldom billed and gives the model nothing to read, which must not look like a saving.

    So each is priced as if it had worked, and a mean is never less than that of the trials without one.
    """
    trials, calls = frames
    saved_usd = trial_sums(trials, calls, calls["is_failed"], saved_by_failures(calls))

    def per_1000_tasks(usd: "pd.Series[float]") -> "pd.Series[float]":
        of_all = (usd + saved_usd)[trials["scored"]].groupby(trials["cell"]).mean(skipna=False)
        of_good = usd[trials["went_well"]].groupby(trials["cell"]).mean(skipna=False)
        return 1000 * of_all.clip(lower=of_good.reindex(of_all.index))

    search_usd = trials["search_cost_usd"]
    trial_usd = search_usd + trials["model_cost_usd"]
    graded_usd = trial_usd[trials["score"].notna()].groupby(trials["cell"]).sum(skipna=False)
    correct = trials["score"].groupby(trials["cell"]).sum()
    win_rates = [cell.label for cell in cells if cell.judge.pairing]  # a win is not a correct answer
    prices = {
        "cost_per_correct_usd": graded_usd / correct[correct > 0].drop(win_rates, errors="ignore"),
        "cost_per_1000_tasks_usd": per_1000_tasks(trial_usd),
        "search_cost_per_1000_tasks_usd": per_1000_tasks(search_usd),
    }
    return pd.DataFrame(prices)


def _judges_columns(cell: CellResults, hooks: JudgeHooks, taken: Container[str]) -> dict[str, float]:
    """The mean of each further score, and what each judge's `columns` adds."""
    columns = {}
    for judge in cell.judges:
        values = {name: cell.group_scores(scores).mean() for name, scores in _further_scores(cell, judge)}
        for name, value in (values | hooks.columns(cell, judge)).items():
            columns[_column_name(cell, judge, name, taken)] = value
    return columns


def _further_scores(cell: CellResults, judge: str) -> "Iterable[tuple[str, pd.Series[float]]]":
    """A judge's scores of each trial by name, apart from the one that is the cell's `score`."""
    grades = cell.grades[judge]
    scores = {str(name): column for name, column in further_scores(grades).items()}
    if judge != cell.judge.label:
        scores["score"] = grades["score"]
    return scores.items()


def _column_name(cell: CellResults, judge: str, name: str, taken: Container[str]) -> str:
    """The first judge's columns go by their own names, and the others' start with the judge's."""
    return name if judge == cell.judge.label and name not in taken else f"{judge}_{name}"
