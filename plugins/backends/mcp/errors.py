"""What a server's error means. It comes as prose, with the API's status somewhere inside at best."""

import re
import textwrap
from collections.abc import Callable, Sequence
from typing import Annotated, TypeAlias

from pydantic import AfterValidator

from evalcore import CallError, Fault, Options

_STATUS = re.compile(r"(?:\A|error|status|status code|HTTP)[\s:(]*([45]\d\d)\b", re.IGNORECASE)
_WAIT = re.compile(r"retry after:? (\d+) ?s", re.IGNORECASE)
_USUAL_WORDS = {
    r"fetch failed|network error|ECONNREFUSED|ENOTFOUND|EAI_AGAIN|ENETUNREACH|certificate": Fault.NETWORK,
    r"rate.?limit|too many requests": Fault.RATE,
    r"insufficient (credit|quota|funds)|out of credit|payment required": Fault.CREDIT,
    r"unauthori[sz]ed|(invalid|missing) (api.?key|token)": Fault.ACCESS,
    r"-32602|validation (error|failed)|invalid arguments": Fault.REJECTED,
}
_ABOUT_THE_ACCOUNT = re.compile(
    r"\W*error\b.*(rate.?limit|insufficient (credit|quota|funds)|out of credit|(invalid|missing) api.?key)",
    re.IGNORECASE | re.DOTALL,
)
_LONGEST_NOTICE = 500  # a longer text is content, which may speak of anything


def _checked(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"{pattern!r} is not a regular expression: {error}.") from None
    return pattern


Pattern: TypeAlias = Annotated[str, AfterValidator(_checked)]


class ErrorRule(Options):
    match: Pattern  # searched for in the error's text, in any case
    fault: Fault


def error_from(
    text: str, rules: Sequence[ErrorRule], fault_of_status: Callable[[int], Fault | None]
) -> CallError:
    """By the file's own rules, else by a status in the text, else by the usual words."""
    wait = _WAIT.search(text)
    return CallError(
        _fault(text, rules, fault_of_status),
        f"the tool failed: {shortened(text)}",
        retry_after_s=float(wait[1]) if wait else None,
    )


def is_notice(text: str) -> bool:
    return len(text) <= _LONGEST_NOTICE


def is_about_the_account(text: str) -> bool:
    """Whether it is an error even where any text would pass for a page or an answer."""
    return is_notice(text) and bool(_ABOUT_THE_ACCOUNT.match(text))


def matching_fault(text: str, rules: Sequence[ErrorRule]) -> Fault | None:
    for rule in rules:
        if re.search(rule.match, text, re.IGNORECASE):
            return rule.fault
    return None


def _fault(text: str, rules: Sequence[ErrorRule], fault_of_status: Callable[[int], Fault | None]) -> Fault:
    fault = matching_fault(text, rules)
    if fault:
        return fault
    status = _STATUS.search(text)
    if status:
        return fault_of_status(int(status[1])) or Fault.VENDOR
    usual_rules = [ErrorRule(match=words, fault=fault) for words, fault in _USUAL_WORDS.items()]
    return matching_fault(text, usual_rules) or Fault.VENDOR


def shortened(text: str, chars: int = 300) -> str:
    """On one line, and cut between words: half of an API key would escape redaction."""
    return textwrap.shorten(text, chars, break_long_words=False, break_on_hyphens=False)
