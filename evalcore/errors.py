"""The two ways in which things go wrong: a refusal before any spend, and a failed call."""

from collections.abc import Iterable
from difflib import get_close_matches
from enum import StrEnum
from pathlib import Path
from traceback import extract_tb


class Refusal(Exception):
    """Bad input. The message names the cause and the fix, and is shown without a traceback."""


class Fault(StrEnum):
    """Why a call failed. `calls/policy.py` decides what follows from it."""

    VENDOR = "vendor"  # 5xx, a dropped connection or a broken reply
    TIMEOUT = "timeout"  # no reply by the deadline
    REJECTED = "rejected"  # this request is not acceptable
    PAGE = "page"  # the service works, but could not read this URL
    ACCESS = "access"  # a bad key, or not in the plan
    CREDIT = "credit"  # out of credit
    RATE = "rate"  # too many requests
    NETWORK = "network"  # we could not connect
    EMPTY = "empty"  # a reply with nothing in it, from a model or during a vendor's outage
    UNREADABLE = "unreadable"  # a judge's reply that did not parse
    PLUGIN = "plugin"  # a plugin raised

    @property
    def is_ours(self) -> bool:
        """Whether the fault says nothing about a vendor's quality, and so is never scored."""
        return self not in (Fault.VENDOR, Fault.TIMEOUT, Fault.REJECTED, Fault.PAGE)


class CallError(Exception):
    """A call to a vendor, a model or a tool failed. `cost_usd` is what the failure was billed."""

    def __init__(
        self, fault: Fault, message: str, *, retry_after_s: float | None = None, cost_usd: float | None = 0.0
    ) -> None:
        super().__init__(message)
        self.fault = fault
        self.retry_after_s = retry_after_s
        self.cost_usd = cost_usd


class RequestTooLarge(CallError):
    """A model cannot take a request of this size. Only a smaller budget will help."""

    def __init__(self, message: str) -> None:
        super().__init__(Fault.REJECTED, message)


class BudgetSpent(Exception):
    """A solver asked for more than its budget allows."""


def describe(error: BaseException) -> str:
    """An unexpected exception in one line, with the place where it was raised."""
    text = " ".join(_text_of(error).split())[:200]
    summary = f"{type(error).__name__}: {text}" if text else type(error).__name__
    frames = [frame for frame in extract_tb(error.__traceback__) if "pydantic" not in frame.filename]
    if not frames:
        return summary
    return f"{summary} ({Path(frames[-1].filename).name}, line {frames[-1].lineno})"


def _text_of(error: BaseException) -> str:
    from pydantic_core import ValidationError  # not at the top, since `--help` imports this module

    if not isinstance(error, ValidationError):
        return str(error)
    problems = []
    for problem in error.errors():
        place = ".".join(map(str, [error.title, *problem["loc"]]))
        problems.append(f"{place}: {problem['msg']}")
    return "; ".join(problems)


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or nothing if none is near."""
    nearest = get_close_matches(name, list(known), n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else ""


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists them."""
    names = sorted(known)
    if not names:
        return "There are none."
    return did_you_mean(name, names) or f"Choose from: {', '.join(names)}."
