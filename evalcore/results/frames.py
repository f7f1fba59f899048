"""A sweep's records as two frames, trials and calls. Each rule about them is one column, made here.

The summary, the comparisons, the races, the trends and the estimates are all worked out from these.
"""

from collections.abc import Callable, Container, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evalcore.calls.policy import is_vendor_failure
from evalcore.contracts.matching import final_answer
from evalcore.errors import Fault
from evalcore.garbage import without_garbage_collection
from evalcore.identity import pair_key
from evalcore.records import Grade, Status, Task, Trial, Verdict
from evalcore.results.costs import with_costs
from evalcore.results.doubt import FAILURES, Doubt, are_too_old, had_other_conditions, went_round_the_vendor
from evalcore.results.stale_gold import answered_against_gold
from evalcore.store.cells import PlannedCell
from evalcore.store.manifest import CellEntry, JudgeEntry
from evalcore.store.reader import Store
from evalcore.text import CHARS_PER_TOKEN

GRADE_COLUMNS = ["status", "score", "reason", "cause", "flags", "error"]
MODEL_COLUMNS = ["tokens", "input_tokens", "output_tokens", "model_calls", "model_cost_usd"]
USAGE_COLUMNS = [
    "searches",
    "fetches",
    "hits",
    "search_ms",
    "search_ms_total",
    "tokens",
    "input_tokens",
    "output_tokens",
    "model_calls",
    "retrieved_tokens",
    "search_cost_usd",
    "model_cost_usd",
    "seconds",
]


class Frames(NamedTuple):
    trials: pd.DataFrame
    """A row for each planned trial, cell by cell and repeat by repeat. Its index is the trial's *slot*."""
    calls: pd.DataFrame
    """A row for each call that was paid for on behalf of a slot, in any run, in the order of the slots."""


@without_garbage_collection()
def read_frames(store: Store, cells: Sequence[PlannedCell]) -> Frames:
    """The cells may have only some of their tasks, or be those that a command is about to store."""
    trials = _planned(store, cells)
    entries = {cell.label: cell.entry for cell in cells}
    judges = [cell.entry.judges[0] for cell in cells for _ in cell.slots]
    trials = trials.join(grades_of(store, trials, judges))
    calls = _calls(store, trials)
    calls = with_costs(calls, list(entries.values()))
    trials = trials.join(_usage(trials, calls))
    trials = _without_unseen_models(trials, calls, entries)
    trials = _with_trusted_diagnosis(trials)
    trials = trials.join(_trouble(trials, calls))
    trials = trials.assign(doubt=_doubt(store, trials, calls, entries))
    trials["went_well"] &= trials["doubt"] != Doubt.NO_SEARCH
    return Frames(trials.join(_score_range(store, trials, judges)), calls)


def grades_of(store: Store, trials: pd.DataFrame, judges: Sequence[JudgeEntry]) -> pd.DataFrame:
    """What a judge made of each trial. The trials frame has these columns for each cell's first judge."""
    rows = []
    for trial, task, judge in zip(trials["trial"], trials["task"], judges, strict=True):
        is_finished = trial is not None and trial.status != Status.UNSCORED
        rows.append(_grade_row(trial, store.verdict(trial, task, judge) if is_finished else None))
    types: dict[str, Any] = dict.fromkeys(GRADE_COLUMNS, "str") | {"score": float, "verdict": object}
    grades = {
        name: pd.Series([row[place] for row in rows], trials.index, dtype=types[name])
        for place, name in enumerate(types)
    }
    return pd.DataFrame(grades | {"scored": grades["status"] != Status.UNSCORED})


def further_scores(grades: pd.DataFrame) -> pd.DataFrame:
    """A column for each score that a judge gives besides `score`. A vendor's error is a miss in each."""
    given: list[Grade | None] = [verdict and verdict.grade for verdict in grades["verdict"]]
    scores = [grade.scores if grade else {} for grade in given]
    if not any(scores):
        return pd.DataFrame(index=grades.index)
    missed = (grades["status"] == Status.VENDOR_ERROR) & grades["score"].notna()
    return pd.DataFrame(scores, index=grades.index, dtype=float).mask(missed, 0.0, axis=0)


def is_among(texts: "pd.Series[str]", wanted: Container[str]) -> "pd.Series[bool]":
    """As `Series.isin`, which is slow when there are many texts to look for."""
    return pd.Series([text in wanted for text in texts.tolist()], texts.index, dtype=bool)


def task_label(task: Task) -> str:
    """What two cells' trials are paired by."""
    return f"{task.id}\n{task.question}"


def _planned(store: Store, cells: Sequence[PlannedCell]) -> pd.DataFrame:
    """`task` and `trial` hold the records themselves. A trial that never ran has None."""
    owners = [cell for cell in cells for _ in cell.slots]
    slots = [slot for cell in cells for slot in cell.slots]
    records = [store.trials.get(slot.key) for slot in slots]
    texts = {
        "cell": [cell.label for cell in owners],
        "vendor": [cell.entry.names["vendor"] for cell in owners],
        "key": [slot.key for slot in slots],
        "task_id": [slot.task.id for slot in slots],
        "task_label": [task_label(slot.task) for slot in slots],
        "question": [slot.task.question for slot in slots],
        "gold": [" | ".join(slot.task.gold) for slot in slots],
        "answer": [trial.answer if trial else "" for trial in records],
    }
    return pd.DataFrame(texts, dtype="str").assign(
        repeat=np.array([slot.repeat for slot in slots], dtype=int),
        is_baseline=np.array([cell.is_baseline for cell in owners], dtype=bool),
        task=np.fromiter((slot.task for slot in slots), object),
        trial=np.fromiter(records, object),
        ran=np.array([trial is not None for trial in records], dtype=bool),
        finished=np.array([store.finished(slot.key) is not None for slot in slots], dtype=bool),
    )


def _grade_row(trial: Trial | None, verdict: Verdict | None) -> tuple[Any, ...]:
    error = (trial.error if trial else "") or (verdict.error if verdict else "")
    if not (trial and verdict and verdict.grade):
        return Status.UNSCORED.value, None, "", "", "", error, verdict
    grade = verdict.grade
    return (
        trial.status.value,
        grade.score,
        grade.reason,
        verdict.cause or "",
        " ".join(verdict.flags),
        error,
        verdict,
    )


def _calls(store: Store, trials: pd.DataFrame) -> pd.DataFrame:
    """A trial that several cells share has its calls in each of them."""
    owners = trials[["key", "cell", "scored"]].rename(columns={"key": "trial"}).reset_index(names="slot")
    calls = owners.merge(store.calls(trials["key"].tolist()), on="trial")
    listed = {call_id for trial in trials["trial"] if trial for call_id in trial.calls}
    worked = calls["fault"].isna()
    precedence = calls["kind"].map({"search": 0, "answer": 1, "fetch": 2}).astype(float)
    is_of_timed_kind = precedence == precedence.groupby(calls["cell"]).transform("min")
    faulty = calls[["kind", "fault"]][~worked]
    is_failed = pd.Series(
        list(map(is_vendor_failure, faulty["kind"], faulty["fault"])), faulty.index, dtype=bool
    )
    return calls.assign(
        used=is_among(calls["id"], listed),  # by the trial as it stands, and not by one that it replaced
        is_failed=is_failed.reindex(calls.index, fill_value=False),  # by the vendor's own doing
        is_of_timed_kind=is_of_timed_kind,  # a cell's searches, or else its answers, or else its fetches
        is_timed=is_of_timed_kind & worked,
    )


def trial_sums(
    trials: pd.DataFrame, calls: pd.DataFrame, where: Any, values: Any = 1.0
) -> "pd.Series[float]":
    """For each trial as it stands, a sum over some of its calls. One unknown part makes it unknown."""
    counted = np.where(np.asarray(where) & calls["used"].to_numpy(), np.asarray(values), 0.0)
    sums = np.bincount(calls["slot"].to_numpy(), counted, trials.index.to_numpy().max(initial=0) + 1)[
        trials.index
    ]
    return pd.Series(sums, trials.index, dtype=float)


def _usage(trials: pd.DataFrame, calls: pd.DataFrame) -> pd.DataFrame:
    """What each trial used. It is unknown for one that never ran."""
    total = partial(trial_sums, trials, calls)
    kind = calls["kind"]
    worked = calls["fault"].isna()
    chats = (kind == "chat") & worked
    timed = calls["is_timed"]
    to_vendor = calls["account"] == "search"
    to_model = calls["account"] == "model"
    input_tokens = total(chats, calls["input_tokens"])
    output_tokens = total(chats, calls["output_tokens"])
    usage = {
        "searches": total(kind == "search"),
        "fetches": total(kind == "fetch"),
        "vendor_calls": total(to_vendor),
        "hits": total(timed, calls["hits"]),
        "fallbacks": total(calls["used_fallback"]),
        "marked_hits": total(True, calls["marked_hits"]),
        "found_hits": total(kind == "search", calls["found_hits"]),
        "search_ms": total(timed, calls["latency_ms"]) / total(timed),
        "search_ms_total": total(timed, calls["latency_ms"]),
        "tokens": input_tokens + output_tokens,
        "input_tokens": input_tokens,
        "output_tokens": output_tokens,
        "model_calls": total(kind == "chat"),
        "retrieved_tokens": total(worked & to_vendor, calls["shown_chars"]) / CHARS_PER_TOKEN,
        "search_cost_usd": total(to_vendor, calls["price_usd"]).round(12),
        "model_cost_usd": total(to_model, calls["price_usd"]).round(12),
        "search_bought_usd": total(to_vendor, calls["bought_usd"]),
        "model_bought_usd": total(to_model, calls["bought_usd"]),
        "seconds": total(True, calls["latency_ms"]) / 1000,
    }
    bought_at = calls["original_started_at"].fillna(calls["started_at"]).where(calls["used"] & to_vendor)
    usage["searched_at"] = bought_at.groupby(calls["slot"]).min().reindex(trials.index)
    return pd.DataFrame(usage).where(trials["ran"], axis=0)


def _without_unseen_models(
    trials: pd.DataFrame, calls: pd.DataFrame, entries: dict[str, CellEntry]
) -> pd.DataFrame:
    """A model that we never saw has an unknown cost. A solver that says that it has none is believed.

    Where a cell's chats are seen to come through, a trial without one needed none. A cost that an agent
    reports has no tokens.
    """
    chats = (calls["kind"] == "chat") & (calls["account"] == "model")
    seen = set(calls["cell"][chats & calls["input_tokens"].notna()].unique())
    agents = {label for label, entry in entries.items() if _has_own_model(entry)}
    with_model = agents | {label for label, entry in entries.items() if entry.names["model"]}
    silent_agents = agents - set(calls["cell"][chats].unique())
    needed_one = (trials["answer"] != "") | trials["cell"].isin(silent_agents)
    is_unseen = trials["cell"].isin(with_model - seen) & (trials["model_calls"] == 0) & needed_one
    unknown = {name: trials[name].mask(is_unseen) for name in MODEL_COLUMNS}
    return trials.assign(has_unseen_model=is_unseen, **unknown)


def _has_own_model(entry: CellEntry) -> bool:
    return entry.own_model and bool(entry.config["solver"].get("has_model", True))


def _trouble(trials: pd.DataFrame, calls: pd.DataFrame) -> pd.DataFrame:
    """A trial that is unscored counts only as that."""

    def made(such_a_call: "pd.Series[bool]") -> "pd.Series[bool]":
        return trial_sums(trials, calls, such_a_call) > 0

    def of_records(holds: Callable[[Trial], bool]) -> "pd.Series[bool]":
        return pd.Series(
            [bool(trial and holds(trial)) for trial in trials["trial"]], trials.index, dtype=bool
        )

    has_failed_call = made(calls["is_failed"]) | of_records(lambda trial: trial.status == Status.VENDOR_ERROR)
    # A solver that only retrieves asks for no answer.
    is_blank = made(calls["kind"].isin(["chat", "answer"])) & of_records(_is_blank)
    # With no search, a model that writes nothing and is not cut off has not failed: it does not know.
    began_a_reply = made((calls["output_tokens"] > 0) | (calls["finish_reason"] == "length"))
    has_empty_answer = is_blank & (began_a_reply | ~trials["is_baseline"])
    had_empty_reply = made((calls["kind"] != "search") & (calls["fault"] == Fault.EMPTY))
    scored = trials["scored"]
    columns = {
        "has_failed_call": scored & has_failed_call,
        "has_empty_answer": scored & has_empty_answer,
        "went_well": scored & ~has_failed_call,  # a failed call is seldom billed, so only these show a price
        "said_nothing": is_blank.where(scored, had_empty_reply),
        "was_cut_short": scored & made(calls["finish_reason"] == "length"),  # by the model's `max_tokens`
    }
    return pd.DataFrame(columns)


def _doubt(store: Store, trials: pd.DataFrame, calls: pd.DataFrame, entries: dict[str, CellEntry]) -> Any:
    def is_new(such_a_call: "pd.Series[bool]") -> Any:
        """What recurs when the trial is made again is the vendor's true result."""
        slots, used = calls["slot"][such_a_call], calls["used"][such_a_call]
        return trials.index.isin(slots[used]) & ~trials.index.isin(slots[~used])

    # A release that recorded no conditions also flagged pages that repeat one question.
    has_conditions = any(trial and trial.conditions for trial in trials["trial"])
    searched_at = trials["searched_at"].where(trials["finished"])
    partly_empty = calls["partial_fault"] == Fault.EMPTY
    has_failed = calls["is_failed"] | (calls["partial_fault"].notna() & ~partly_empty)
    failed_unseen = trials["has_failed_call"] & ~trials.index.isin(calls["slot"][has_failed])
    reasons = {
        Doubt.UNSCORED: ~trials["scored"],
        Doubt.OTHER_CONDITIONS: had_other_conditions(trials, entries, store.manifest.conditions),
        Doubt.TOO_OLD: are_too_old(trials, searched_at, store.manifest.settings.max_age_s),
        Doubt.LEAK: trials["flags"].str.contains("benchmark_in_hits") & has_conditions,
        Doubt.NO_SEARCH: went_round_the_vendor(trials, entries),
        Doubt.FAILED_CALL: failed_unseen | is_new(has_failed),
        Doubt.EMPTY_SEARCH: is_new(calls["is_empty_search"] | partly_empty),
        Doubt.EMPTY_ANSWER: trials["has_empty_answer"],
    }
    return np.select(list(reasons.values()), list(reasons), "")


def _with_trusted_diagnosis(trials: pd.DataFrame) -> pd.DataFrame:
    """Missing words blame the vendor only where the gold is not suspect, and a right answer needed them."""
    tasks = trials["task_label"]
    is_suspect = is_among(tasks, answered_against_gold(trials)) & trials["scored"]
    flags = trials["flags"].mask(is_suspect, (trials["flags"] + " against_gold").str.strip())
    lacked_evidence = [bool(verdict and verdict.lacked_evidence) for verdict in trials["verdict"]]
    is_misleading = is_suspect | is_among(tasks, set(tasks[lacked_evidence].tolist()))
    cause = trials["cause"].mask(is_misleading & (trials["cause"] == "never_retrieved"), "")
    return trials.assign(flags=flags, cause=cause)


def _is_blank(trial: Trial) -> bool:
    return trial.status == Status.OK and not trial.output and not final_answer(trial.answer).strip()


def _score_range(store: Store, trials: pd.DataFrame, judges: Sequence[JudgeEntry]) -> pd.DataFrame:
    """What each score could have been without the trouble.

    A failure of the trial's own can only have lowered it, and an opponent's can only have raised it. Under
    any other doubt it could have been anything.
    """
    is_doubtful = trials["doubt"] != ""
    untroubled = set(trials["key"][~is_doubtful].tolist())
    won_by_trouble = [
        _won_by_trouble(store, key, task, verdict, judge, untroubled) if verdict and verdict.opponents else 0
        for key, task, verdict, judge in zip(
            trials["key"].tolist(), trials["task"], trials["verdict"], judges, strict=True
        )
    ]
    scores = trials["score"]
    could_differ = ~trials["scored"] | (is_doubtful & scores.notna())
    lowest = (scores - won_by_trouble).mask(could_differ & ~trials["doubt"].isin(FAILURES), 0)
    highest = scores.mask(could_differ, 1)
    return pd.DataFrame({"lowest": lowest, "highest": highest})


def _won_by_trouble(
    store: Store, key: str, task: Task, verdict: Verdict, judge: JudgeEntry, untroubled: Container[str]
) -> float:
    """The part of a win rate that was taken from opponents who met trouble."""
    opponents = list(verdict.opponents or ())
    troubled = [opponent for opponent in opponents if opponent not in untroubled]
    pairs = [store.judged_pair(pair_key(key, opponent, judge.key, task)) for opponent in troubled]
    return sum(pair.points(key) for pair in pairs if pair) / len(opponents)
