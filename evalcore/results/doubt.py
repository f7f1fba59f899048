"""A verdict rests only on trials that differ in nothing but the cell. Any other trial is *doubtful*."""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

import pandas as pd

from evalcore.identity import digest
from evalcore.records import Trial, Verdict
from evalcore.store.manifest import CellEntry, Conditions, changed_conditions


class Doubt(StrEnum):
    """The values of the trials frame's `doubt`. A trial has the first that applies."""

    UNSCORED = "unscored"
    OTHER_CONDITIONS = "other_conditions"
    TOO_OLD = "too_old"
    LEAK = "leak"
    NO_SEARCH = "no_search"
    FAILED_CALL = "failed_call"
    EMPTY_SEARCH = "empty_search"
    EMPTY_ANSWER = "empty_answer"


FAILURES = (Doubt.FAILED_CALL, Doubt.EMPTY_SEARCH, Doubt.EMPTY_ANSWER)


class Remedy(NamedTuple):
    cause: str  # follows "3 trials of exa"
    override: str | None = None  # for the `resume` that lifts the doubt, if one does
    advice: str = ""  # otherwise


REMEDIES = {
    Doubt.UNSCORED: Remedy("went unscored", ""),
    Doubt.OTHER_CONDITIONS: Remedy("ran with other code, prompts or servers than their rivals", "redo=stale"),
    Doubt.TOO_OLD: Remedy("searched long before their rivals", "redo=stale"),
    Doubt.LEAK: Remedy(
        "found a page that quotes the dataset",
        advice="Find the site with evalcore show, and keep it out with filters.exclude_domains=SITE.",
    ),
    Doubt.NO_SEARCH: Remedy(
        "never called the vendor, though their rivals did",
        advice="If the agent keeps a cache, turn it off and run into a new folder.",
    ),
    Doubt.FAILED_CALL: Remedy("had a failed call", "redo=vendor_errors"),
    Doubt.EMPTY_SEARCH: Remedy("had an empty search", "redo=vendor_errors"),
    Doubt.EMPTY_ANSWER: Remedy("gave an empty answer", advice="Read them with evalcore show."),
}


def conditions_of(trial: Trial, verdict: Verdict | None, cell: CellEntry) -> tuple[str, ...]:
    return (trial.conditions or cell.assumed_conditions) + (verdict.conditions if verdict else ())


def had_other_conditions(
    trials: pd.DataFrame, entries: Mapping[str, CellEntry], known: Mapping[str, Conditions]
) -> "pd.Series[bool]":
    """Than the latest trials had. Trials that recorded none never cast doubt on each other."""
    ran_under = []
    last_ended_at: dict[tuple[str, ...], float] = {}
    for trial, verdict, cell in zip(trials["trial"], trials["verdict"], trials["cell"].tolist(), strict=True):
        ids = conditions_of(trial, verdict, entries[cell]) if verdict else ()
        ran_under.append(ids)
        if verdict and trial.conditions:
            last_ended_at[ids] = max(trial.ended_at, last_ended_at.get(ids, 0))
    current: set[str] = set()
    for ids in sorted(last_ended_at, key=last_ended_at.__getitem__, reverse=True):
        if not changed_conditions(ids, current, known):
            current.update(ids)
    other = {ids for ids in set(ran_under) if changed_conditions(ids, current, known)}
    return pd.Series([ids in other for ids in ran_under], trials.index, dtype=bool)


def are_too_old(trials: pd.DataFrame, searched_at: "pd.Series[float]", max_age_s: float) -> "pd.Series[bool]":
    """Beside a rival's trial of the same task and repeat, or of a repeat that its own cell lacks."""
    if not searched_at.max() - searched_at.min() > max_age_s:
        return pd.Series(False, trials.index)
    task = trials["task_label"]
    behind_its_round = searched_at.groupby([task, trials["repeat"]]).transform("max") - searched_at
    own_latest = searched_at.groupby([task, trials["cell"]]).transform("max")
    behind_its_task = searched_at.groupby(task).transform("max") - own_latest
    return searched_at.notna() & ((behind_its_round > max_age_s) | (behind_its_task > max_age_s))


def went_round_the_vendor(trials: pd.DataFrame, entries: Mapping[str, CellEntry]) -> "pd.Series[bool]":
    """It made no call where the same solver did under another vendor, so it may have read that one's hits.

    Our own agent remembers nothing, and chooses not to search before it can tell which vendor it has.
    """
    may_remember = {
        label for label, entry in entries.items() if entry.config["solver"].get("plugin") != "agent"
    }
    is_silent = (trials["vendor_calls"] == 0) & ~trials["is_baseline"] & trials["cell"].isin(may_remember)
    if not is_silent.any():
        return is_silent
    solvers = {
        label: digest(entry.options["solver"], entry.options["model"]) for label, entry in entries.items()
    }
    alike = [trials["task_label"], trials["cell"].map(solvers)]
    has_called = trials["vendor_calls"] > 0
    by_all = has_called.groupby(alike).transform("sum")
    by_its_cell = has_called.groupby([*alike, trials["cell"]]).transform("sum")
    return is_silent & (by_all > by_its_cell)
