"""What a reply's headers say: how long to wait, and the service's id for the request."""

import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

from evalcore.errors import Fault

_RESET_HEADERS = ("x-ratelimit-reset", "ratelimit-reset", "x-ratelimit-reset-requests")
_ID_HEADERS = ("x-request-id", "request-id", "x-amzn-requestid", "cf-ray")
_ID_FIELDS = ("requestId", "request_id", "search_id")

_SECONDS_IN = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "": 1}
_DURATION = re.compile(r"(\d+(\.\d+)?(ms|s|m|h))+|\d+(\.\d+)?")
_DURATION_PART = re.compile(r"([\d.]+)(ms|s|m|h|)")
_EPOCH_SECONDS_FROM = 1e9
_EPOCH_MILLISECONDS_FROM = 1e12


def request_id(headers: Mapping[str, str], body: object) -> str:
    """The id that a service's support would ask for. One in the body is its own, and not a proxy's."""
    candidates = [body.get(name) for name in _ID_FIELDS] if isinstance(body, dict) else []
    for candidate in candidates:
        if candidate and isinstance(candidate, str):
            return candidate[:200]
    for name in _ID_HEADERS:
        if name in headers:
            return headers[name][:200]
    return ""


def stated_wait_s(headers: Mapping[str, str], fault: Fault) -> float | None:
    """How long a service asks us to wait. Reset headers count only after a rate limit."""
    milliseconds = _wait_s(headers.get("retry-after-ms", ""))
    if milliseconds:
        return milliseconds / 1000
    names = ["retry-after"]
    if fault == Fault.RATE:
        names += _RESET_HEADERS
    for name in names:
        if wait_s := _wait_s(headers.get(name, "")):
            return wait_s
    return None


def _wait_s(value: str) -> float | None:
    """From a duration such as 1m30s, a time since the epoch, or an HTTP date."""
    first = value.partition(",")[0].strip()  # of several windows, the first is the shortest
    if not _DURATION.fullmatch(first):
        try:
            return _seconds_until(parsedate_to_datetime(value).timestamp())
        except (ValueError, OverflowError):
            return None
    seconds = sum(float(number) * _SECONDS_IN[unit] for number, unit in _DURATION_PART.findall(first))
    if seconds > _EPOCH_MILLISECONDS_FROM:
        return _seconds_until(seconds / 1000)
    if seconds > _EPOCH_SECONDS_FROM:
        return _seconds_until(seconds)
    return seconds


def _seconds_until(moment: float) -> float:
    return max(0.0, moment - time.time())
