"""The trials whose scores may say more about a failure than about search."""

from enum import StrEnum

import numpy as np
import pandas as pd

from evalcore.calls.policy import is_vendor_failure
from evalcore.contracts.matching import final_answer
from evalcore.errors import Fault
from evalcore.records import Status
from evalcore.results.calls import found_no_hits
from evalcore.results.cells import CellResults, once_per_cell


class Trouble(StrEnum):
    """The kinds, by what the reports call them."""

    FAILED_CALL = "failed calls"
    EMPTY_SEARCH = "empty searches"
    EMPTY_ANSWER = "empty answers"
    UNSCORED = "unscored trials"


class Unranked(StrEnum):
    """Why a cell is neither ranked nor tested against another."""

    INCOMPLETE = "incomplete"
    NO_HITS = "no hits"
    WITHDRAWN = "withdrawn"


@once_per_cell
def trouble_in(cell: CellResults) -> pd.DataFrame:
    """Whether each planned trial met each kind of `Trouble`. One that is unscored counts only as that."""
    scored = cell.grades.scored
    is_vendor_error = cell.grades.frame["status"] == Status.VENDOR_ERROR
    columns = {
        Trouble.FAILED_CALL: scored & (is_vendor_error | _trials_with(cell, is_failed_call(cell))),
        Trouble.EMPTY_SEARCH: scored & _trials_with(cell, is_empty_search(cell.calls)),
        Trouble.EMPTY_ANSWER: scored & _has_empty_answer(cell) & ~_had_nothing_to_say(cell),
        Trouble.UNSCORED: ~scored,
    }
    return pd.DataFrame(columns)


def trouble_columns(cell: CellResults) -> dict[str, int]:
    """For the summary."""
    trouble = trouble_in(cell)
    calls = cell.calls
    is_empty_reply = (calls["kind"] != "search") & (calls["fault"] == Fault.EMPTY)
    unscored_for_empty_reply = trouble[Trouble.UNSCORED] & _trials_with(cell, is_empty_reply)
    has_empty_answer = cell.grades.scored & _has_empty_answer(cell)
    return {
        "empty_searches": int((is_empty_search(calls) & calls["used"]).sum()),
        "empty_answers": int((has_empty_answer | unscored_for_empty_reply).sum()),
        "trials_with_failed_calls": int(trouble[Trouble.FAILED_CALL].sum()),
    }


@once_per_cell
def is_failed_call(cell: CellResults) -> "pd.Series[bool]":
    """For each of the cell's calls, whether it failed by the vendor's own doing."""
    faulty = cell.calls.loc[cell.calls["fault"].notna(), ["kind", "fault"]]
    failed = pd.Series(
        list(map(is_vendor_failure, faulty["kind"], faulty["fault"])), faulty.index, dtype=bool
    )
    return failed.reindex(cell.calls.index, fill_value=False)


def is_empty_search(calls: pd.DataFrame) -> "pd.Series[bool]":
    """A search with the fault `empty` is not one: that was an outage, and left its trial unscored."""
    return (calls["kind"] == "search") & calls["fault"].isna() & found_no_hits(calls)


def trials_cut_short(cell: CellResults) -> int:
    """How many scored trials had a reply that the model's `max_tokens` cut off."""
    was_cut = cell.calls["finish_reason"] == "length"
    return int((cell.grades.scored & _trials_with(cell, was_cut)).sum())


@once_per_cell
def unranked_reason(cell: CellResults) -> Unranked | None:
    if cell.standing and cell.standing.status == "withdrawn":
        return Unranked.WITHDRAWN
    calls = cell.calls
    is_search = calls["kind"] == "search"
    found_nothing = is_search.any() and found_no_hits(calls)[is_search].all()
    came_back = calls["fault"].isna() | (calls["fault"] == Fault.EMPTY)
    if found_nothing and (is_search & came_back).any():
        return Unranked.NO_HITS
    if not cell.grades.complete:  # as with a rejected API key, which is a better explanation than no hits
        return Unranked.INCOMPLETE
    return Unranked.NO_HITS if found_nothing else None


def gap_range(a: CellResults, b: CellResults) -> "tuple[pd.Series[float], pd.Series[float]]":
    """For each task, the lowest and the highest that `a` minus `b` could have been without the trouble."""
    a_lowest, a_highest = _score_range(a, beside=b)
    b_lowest, b_highest = _score_range(b, beside=a)
    # Rounded, so that sums of thirds which are equal count as equal.
    return (a_lowest - b_highest).round(12), (a_highest - b_lowest).round(12)


def _score_range(cell: CellResults, beside: CellResults) -> "tuple[pd.Series[float], pd.Series[float]]":
    """A trial's trouble can only have lowered its score, and an opponent's can only have raised it.

    An unscored trial could have had any score.
    """
    trouble = trouble_in(cell)
    scores = cell.grades.frame["score"]
    has_no_gold = cell.grades.scored & scores.isna()
    lowest = cell.by_repeat((scores - cell.grades.doubtful_points).mask(trouble[Trouble.UNSCORED], 0))
    highest = cell.by_repeat(scores.mask(trouble.any(axis=1) & ~has_no_gold, 1))
    if None in cell.trial_rows:
        # What neither cell ran, as when a run stops at its ceiling, only makes the sample smaller.
        ran_here = _ran(cell)
        ran_beside = _ran(beside).reindex(index=ran_here.index, columns=ran_here.columns, fill_value=False)
        lowest = lowest.where(ran_here | ran_beside)
        highest = highest.where(ran_here | ran_beside)
    return lowest.mean(axis=1), highest.mean(axis=1)


def _ran(cell: CellResults) -> pd.DataFrame:
    has_record = pd.Series([trial is not None for trial in cell.trial_rows], dtype=float)
    return cell.by_repeat(has_record).astype(bool)


def _trials_with(cell: CellResults, is_such_a_call: "pd.Series[bool]") -> "pd.Series[bool]":
    """Whether each planned trial, as it stands, made such a call."""
    counted = is_such_a_call.to_numpy(dtype=bool) & cell.calls["used"].to_numpy()
    slots = cell.calls["slot"].to_numpy()[counted]
    return pd.Series(np.isin(np.arange(len(cell.keys)), slots))


def _had_nothing_to_say(cell: CellResults) -> "pd.Series[bool]":
    """With no search, a model that writes nothing and is not cut off has not failed: it does not know."""
    calls = cell.calls
    began_a_reply = (calls["output_tokens"] > 0) | (calls["finish_reason"] == "length")
    return ~_trials_with(cell, began_a_reply) & cell.is_baseline


@once_per_cell
def _has_empty_answer(cell: CellResults) -> "pd.Series[bool]":
    """Of the trials that asked a model or a vendor for an answer. A solver that only retrieves gives none."""
    asked = _trials_with(cell, cell.calls["kind"].isin(["chat", "answer"]))
    is_blank = []
    for trial in cell.trial_rows:
        if trial and trial.status == Status.OK:
            is_blank.append(not final_answer(trial.answer).strip() and not trial.output)
        else:
            is_blank.append(False)
    return asked & pd.Series(is_blank, dtype=bool)
