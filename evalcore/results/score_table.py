"""The decision on anyone's scores: a table with `task`, `vendor` and `score`, from any script or harness."""

import math
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

import pandas as pd

from evalcore.errors import Refusal
from evalcore.inputs.reader import read_table
from evalcore.inputs.table import plain_name, quoted
from evalcore.results.comparisons import compare_family
from evalcore.results.decision import WHOLE_COST, Circumstances, Decision, decide
from evalcore.results.doubt import Doubt
from evalcore.results.gaps import Gaps
from evalcore.results.rankings import is_enough_to_rank
from evalcore.settings import Settings
from evalcore.stats.intervals import FIRST_LOOK
from evalcore.text import excerpt, listed, plural

SETTINGS = ("margin", "max_cost_per_1000_usd", "monthly_tasks")
_NEEDED = ("task", "vendor", "score")
_OPTIONAL = ("repeat", "cost_usd")
_TRUTHS = {"true": "1", "false": "0"}


def read_scores(path: Path) -> pd.DataFrame:
    table = read_table(path, _NEEDED)
    return pd.DataFrame([row.cells for row in table.rows], columns=table.columns)


def decide_on(frame: pd.DataFrame, settings: Settings) -> Decision:
    trials = _trials(frame)
    gaps = Gaps(trials)
    cells = _cells(trials)
    ranked = list(cells.index[cells["unranked"] == ""])
    pairs = compare_family(gaps, list(combinations(ranked, 2)), settings.margin, FIRST_LOOK)
    circumstances = Circumstances(
        score_phrase="{} right" if trials["score"].dropna().isin([0, 1]).all() else "a score of {}",
        unmeasured=list(_lacking(trials)),
    )
    return decide(gaps, cells, pairs, settings, circumstances)


def _lacking(trials: pd.DataFrame) -> Iterator[str]:
    counts = trials["cell"][trials["score"].isna()].value_counts()
    if not counts.empty:
        whose = listed([f"{plural(count, 'score')} of {label}" for label, count in counts.items()])
        yield f"The table lacks {whose}. Fill in what is missing."


def _trials(frame: pd.DataFrame) -> pd.DataFrame:
    """A task that a vendor has no score for, and another has, is unscored: it might have been a miss."""
    given = _columns(frame)
    trials = pd.DataFrame({"cell": _names(given["vendor"]), "task_label": _names(given["task"])})
    trials["score"] = _numbers(given["score"], 1, "true, false, or a number from 0 to 1, written as in 0.5")
    trials["cost_usd"] = math.nan
    if "cost_usd" in given:
        trials["cost_usd"] = _numbers(given["cost_usd"], math.inf, "empty, or a number written as in 0.005")
    keys = ["cell", "task_label"]
    repeated = trials[keys].assign(repeat=given.get("repeat", 0)).duplicated()
    if repeated.any():
        vendor, task = trials[keys][repeated].iloc[0]
        raise Refusal(
            f"{excerpt(vendor, 60)} has two rows for the task '{excerpt(task, 60)}'. Tell repeats apart in a "
            "column 'repeat', and give each setup its own name in 'vendor'."
        )
    if trials["score"].isna().all():
        raise Refusal("The table has no score. Give a row for each task and vendor.")
    scored_tasks = trials[["task_label"]][trials["score"].notna()].drop_duplicates()
    trials = trials[["cell"]].drop_duplicates().merge(scored_tasks, how="cross").merge(trials, how="left")
    return trials.assign(
        repeat=trials.groupby(keys).cumcount(),
        ran=True,
        lowest=trials["score"].fillna(0),
        highest=trials["score"].fillna(1),
        doubt=trials["score"].isna().map({True: Doubt.UNSCORED, False: ""}),
    )


def _columns(frame: pd.DataFrame) -> "dict[str, pd.Series[str]]":
    """As text, and whatever the case of their names."""
    if not isinstance(frame, pd.DataFrame):
        raise Refusal(f"Give a pandas DataFrame with the columns {quoted(_NEEDED)}.")
    found = {}
    for name in (*_NEEDED, *_OPTIONAL):
        places = [place for place, each in enumerate(frame) if plain_name(str(each)) == plain_name(name)]
        if len(places) == 1:
            found[name] = frame.iloc[:, places[0]].astype("str").fillna("").str.strip().reset_index(drop=True)
        elif places or name in _NEEDED:
            has = quoted([str(each) for each in frame.columns]) or "none"
            raise Refusal(
                f"The table needs one column '{name}', with {quoted(_NEEDED)} in all. It has {has}."
            )
    return found


def _names(texts: "pd.Series[str]") -> "pd.Series[str]":
    if (texts == "").any():
        raise Refusal(f"Row {(texts == '').argmax() + 1} of the table has no {texts.name}. Fill it in.")
    return texts


def _numbers(texts: "pd.Series[str]", most: float, allowed: str) -> "pd.Series[float]":
    numbers = pd.to_numeric(texts.str.lower().replace(_TRUTHS), errors="coerce").astype(float)
    is_wrong = (texts != "") & ~(numbers.between(0, most) & (numbers < math.inf))
    if is_wrong.any():
        row = int(is_wrong.argmax())
        value = excerpt(texts[row], 40)
        raise Refusal(f"Row {row + 1} of the table has the {texts.name} '{value}'. It must be {allowed}.")
    return numbers


def _cells(trials: pd.DataFrame) -> pd.DataFrame:
    rows = {}
    for label, own in trials.groupby("cell", sort=False):
        scored = own.dropna(subset="score")
        estimate = FIRST_LOOK.estimate(own.groupby("task_label")["score"].mean())
        usd = scored["cost_usd"].mean(skipna=False)
        rows[label] = {
            "score": float(estimate.mean),
            "ci_low": float(estimate.low),
            "ci_high": float(estimate.high),
            "tasks_with_score": int(estimate.tasks),
            "unranked": "" if is_enough_to_rank(len(scored), len(own)) else "incomplete",
            WHOLE_COST: round(1000 * usd, 12),
            "usd_per_task": usd * len(own) / own["task_label"].nunique(),
        }
    return pd.DataFrame.from_dict(rows, orient="index")
