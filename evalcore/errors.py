"""The two ways in which things go wrong: a refusal before any spend, and a failed call."""

from collections.abc import Iterable
from difflib import get_close_matches
from enum import StrEnum
from pathlib import Path
from traceback import extract_tb


class Refusal(Exception):
    """Bad input. The message names the cause and the fix, and is shown without a traceback."""


class Fault(StrEnum):
    """Why a call failed, which decides what happens next."""

    VENDOR = "vendor"  # 5xx, dropped connection or broken reply: retried, then a miss
    TIMEOUT = "timeout"  # the same, but retried only once
    REJECTED = "rejected"  # this request is not acceptable: never retried
    PAGE = "page"  # the service works, but could not read this URL
    ACCESS = "access"  # bad key, or not in the plan: stops the service
    CREDIT = "credit"  # out of credit: stops the service
    RATE = "rate"  # slow down and try again
    NETWORK = "network"  # we could not connect
    EMPTY = "empty"  # a reply with nothing in it, which may be a sign of an outage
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
    frames = [frame for frame in extract_tb(error.__traceback__) if "pydantic" not in frame.filename]
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    text = str(error)
    if callable(problems := getattr(error, "errors", None)) and hasattr(error, "title"):  # pydantic's
        text = "; ".join(f"{'.'.join(map(str, [error.title, *p['loc']]))}: {p['msg']}" for p in problems())
    return f"{type(error).__name__}: {' '.join(text.split())[:200]}{place}"


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or nothing if none is near."""
    nearest = get_close_matches(name, list(known), n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else ""


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists them."""
    names = sorted(known)
    return did_you_mean(name, names) or (f"Choose from: {', '.join(names)}." if names else "There are none.")
