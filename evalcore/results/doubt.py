"""A verdict rests only on trials that differ in nothing but the cell. Any other trial is *doubtful*."""

from enum import StrEnum
from typing import NamedTuple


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
