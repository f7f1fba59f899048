"""The names, lists and excerpts that every kind of output shares."""

from collections.abc import Sequence

CAUSES = {
    "vendor_error": "Vendor error",
    "never_retrieved": "Never retrieved",
    "cut_by_budget": "Cut by our budget",
    "misread": "Shown but misread",
    "out_of_budget": "Out of budget",
    "": "Cause unknown",
}
FLAGS = {
    "no_search": "Answered without search",
    "benchmark_in_hits": "Benchmark in the hits",
    "against_gold": "All agree against the gold",
}


def listed(names: Sequence[str]) -> str:
    """Names as they stand in a sentence. Of many, only the first few."""
    if len(names) > 4:
        return f"{', '.join(names[:3])} and {len(names) - 3} others"
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def excerpt(text: str, length: int, around: tuple[str, ...] = ()) -> str:
    """At most about `length` characters: the start, unless one of the phrases first comes after it."""
    if len(text) <= length:
        return text
    lowered = text.lower()
    places = [place for phrase in around if phrase and (place := lowered.find(phrase.lower())) >= 0]
    place = min(places, default=0)
    start = min(place - length // 2, len(text) - length) if place > length * 0.8 else 0
    return f"{'…' * (start > 0)}{text[start : start + length].strip()}{'…' * (start + length < len(text))}"
