"""Why a cell's trials went unscored, and what to do so that the next run does not end the same way."""

from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from evalcore.calls.error_text import readable
from evalcore.errors import Fault
from evalcore.records import Status
from evalcore.results.cells import CellResults, Unranked
from evalcore.results.rankings import grouped
from evalcore.text import excerpt, listed, plural

_ERROR_CHARS = 200
_WHAT_HAPPENED = {
    Fault.ACCESS: "refused access",
    Fault.CREDIT: "is out of credit",
    Fault.RATE: "kept to a rate limit that the run could not get under",
    Fault.NETWORK: "could not be reached",
    Fault.REJECTED: "rejected the requests",
    Fault.EMPTY: "sent empty replies",
    Fault.TIMEOUT: "did not reply in time",
    Fault.UNREADABLE: "sent replies that could not be read",
    Fault.PLUGIN: "has a plugin that raised an error",
}
_FIXES = {
    Fault.CREDIT: "Add credit to that account",
    Fault.RATE: "Wait for the limit to reset, or set a lower {option}.rps",
    Fault.NETWORK: "Check the network, the proxy and its base URL",
    Fault.TIMEOUT: "Wait until it is back, or set a longer {option}.timeout_s",
    Fault.UNREADABLE: "Choose a {option} that follows the format",
    Fault.PLUGIN: "Fix the plugin",
}
_SERVICES = {"model": "the model's API", "judge.model": "the judge's model"}


class Obstacle(NamedTuple):
    cause: str  # a clause
    fix: str = ""  # an order, with no full stop; empty if a resume is all that it takes
    can_resume: bool = True  # false where the fix makes a new cell


NOT_REACHED = Obstacle("the run stopped before it got that far")


def _obstacle_of(cell: CellResults, *, is_private: bool) -> Obstacle | None:
    """What left most of the cell's trials unscored in its latest attempts. None if all are scored."""
    unscored = ~cell.trials["scored"]
    if not unscored.any():
        return None
    call = _last_failure(cell)
    if call is not None:
        return _of_failed_call(call, cell, is_private)
    errors = _errors(cell)[unscored]
    errors = errors[errors != ""]
    if errors.empty:
        return NOT_REACHED
    if is_private:
        return Obstacle("its error may quote a private dataset", "Read it with evalcore show, and fix that")
    return Obstacle(excerpt(readable(errors.mode()[0]), 2 * _ERROR_CHARS), "Fix the cause")


def obstacles(cells: Sequence[CellResults], withheld: Container[str]) -> dict[CellResults, Obstacle]:
    """A service that is stopped leaves no record in the cells that it had yet to reach, which borrow one."""
    own = {cell: _obstacle_of(cell, is_private=cell.label in withheld) for cell in cells}
    found = {cell: obstacle for cell, obstacle in own.items() if obstacle}
    for cell, obstacle in found.items():
        if obstacle.fix and not _may_lack_an_opponent(cell):
            continue
        for other, others_obstacle in own.items():
            if others_obstacle and others_obstacle.fix and _is_stopped_with(cell, other):
                found[cell] = others_obstacle
    return found


def _may_lack_an_opponent(cell: CellResults) -> bool:
    """Whether it has win rates, and no failed call of its own to explain those that are missing."""
    return cell.judge.pairing is not None and _last_failure(cell) is None


def _errors(cell: CellResults) -> "pd.Series[str]":
    """For each trial. A vendor's error is scored, so it is never why a score is missing."""
    is_vendor_error = [
        trial is not None and trial.status == Status.VENDOR_ERROR for trial in cell.trials["trial"]
    ]
    return cell.trials["error"].mask(pd.Series(is_vendor_error, cell.trials.index), "")


def _last_failure(cell: CellResults) -> "pd.Series[Any] | None":
    """Of the unscored trials' last calls that failed, the latest with the commonest fault."""
    calls = cell.calls
    last_calls = calls[~calls["scored"]].drop_duplicates("slot", keep="last")
    failed = last_calls[last_calls["fault"].notna() & (last_calls["fault"] != Fault.PAGE)]
    # A trial with no error was cut off by an interrupt or by the ceiling, unless it was being judged.
    has_error = failed["slot"].map(_errors(cell) != "").astype(bool)
    failed = failed[has_error | (failed["account"] == "judge")]
    if failed.empty:
        return None
    commonest = failed[failed["fault"] == failed["fault"].mode()[0]]
    latest: pd.Series[Any] = commonest.sort_values("started_at").iloc[-1]
    return latest


def _is_stopped_with(cell: CellResults, other: CellResults) -> bool:
    call = _last_failure(other)
    pairing = cell.judge.pairing
    if call is not None and pairing and other.entry.id in pairing.cells:
        return True
    if call is None or call["fault"] == Fault.REJECTED:
        return False
    option = _option_of(call)
    if option == "judge.model":
        return cell.judge.key == other.judge.key
    if option == "model":
        return cell.entry.variants["model"] == other.entry.variants["model"]
    return cell.entry.variants["vendor"] == other.entry.variants["vendor"]


def _option_of(call: "pd.Series[Any]") -> str:
    if call["account"] == "judge":
        return "judge.model"
    return "model" if call["kind"] == "chat" else "vendor"


def _of_failed_call(call: "pd.Series[Any]", cell: CellResults, is_private: bool) -> Obstacle:
    option = _option_of(call)
    fault = Fault(call["fault"]) if call["fault"] in tuple(Fault) else Fault.VENDOR
    service = _SERVICES.get(option, cell.entry.names["vendor"])
    cause = f"{service} {_WHAT_HAPPENED.get(fault, 'was down')}"
    if call["error"] and not is_private:
        cause += f" ({excerpt(readable(call['error']), _ERROR_CHARS)})"
    if fault == Fault.ACCESS:
        variable = cell.entry.api_key_variables.get(option)
        api_key = f"the API key in {variable}" if variable else "its API key"
        return Obstacle(cause, f"Check {api_key} and the account's plan")
    if fault == Fault.REJECTED and option != "vendor":
        fix = f"Correct {option}.params, or lower budget.hits, budget.hit_chars or budget.page_chars"
        return Obstacle(cause, f"{fix} if the request was too large", can_resume=False)
    if fault == Fault.REJECTED:
        return Obstacle(cause, "Correct vendor.params, and run the sweep again", can_resume=False)
    if fault == Fault.EMPTY:
        return Obstacle(cause, f"If {option}.params is right, wait until it is back")
    return Obstacle(cause, _FIXES.get(fault, "Wait until it is back").format(option=option))


def unmeasured_sentences(cells: Iterable[CellResults], found: Mapping[CellResults, Obstacle]) -> list[str]:
    """One for each cause, with its fix."""
    cells = [cell for cell in cells if cell.unranked != Unranked.WITHDRAWN]
    without_hits = [cell for cell in cells if cell.unranked == Unranked.NO_HITS]
    sentences = [_no_hits(without_hits)] if without_hits else []
    held_back = [cell for cell in cells if cell in found and cell not in without_hits]
    for alike in grouped(held_back, lambda cell: (found[cell], _how_much_is_missing(cell))):
        obstacle = found[alike[0]]
        sentences.append(f"{_state(alike)}: {obstacle.cause}. {_what_to_do(obstacle)}")
    return sentences


def _no_hits(cells: Sequence[CellResults]) -> str:
    subject = "it is" if len(cells) == 1 else "they are"
    return (
        f"{listed([cell.label for cell in cells])} never returned a hit, so {subject} not ranked. "
        "Check vendor.params and the base URL."
    )


def _how_much_is_missing(cell: CellResults) -> str:
    if not cell.trials["scored"].any():
        return "all"
    return "a little" if cell.is_complete() else "too much"


def _state(cells: Sequence[CellResults]) -> str:
    names = listed([cell.label for cell in cells])
    is_one = len(cells) == 1
    unscored = sum(int((~cell.trials["scored"]).sum()) for cell in cells)
    count = f"{unscored:,} of {plural(sum(len(cell.trials) for cell in cells), 'trial')} unscored"
    missing = _how_much_is_missing(cells[0])
    if missing == "all":
        return f"{names} {'was' if is_one else 'were'} not measured"
    if missing == "too much":
        return f"{names} {'is' if is_one else 'are'} incomplete and not ranked, with {count}"
    return f"{names} {'has' if is_one else 'have'} {count}"


def _what_to_do(obstacle: Obstacle) -> str:
    if obstacle == NOT_REACHED:
        return "Finish it, with a higher max_cost_usd if it stopped at its ceiling: evalcore resume FOLDER"
    if obstacle.can_resume:
        return f"{obstacle.fix}, and then run: evalcore resume FOLDER"
    return f"{obstacle.fix}. A resume with the same options would fail in the same way."
