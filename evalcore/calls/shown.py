"""The text that a model is shown. It is the same for every vendor, and never names one."""

from collections.abc import Sequence

from evalcore.errors import Fault
from evalcore.records import Hit

EXCLUDED_PAGE = "Error: that site is excluded."
NO_DOMAIN_LEFT = "Error: those sites are excluded."


def show_hits(hits: Sequence[Hit], chars: int | None, *, with_dates: bool = False) -> str:
    if not hits:
        return "No results."
    blocks = []
    for rank, whole in enumerate(hits, 1):
        hit = whole.cut(chars)
        lines = [f"[{rank}] {hit.title}", f"URL: {hit.url}"]
        if with_dates and hit.published:
            lines.append(f"Published: {hit.published}")
        blocks.append("\n".join([*lines, hit.text]))
    return "\n\n".join(blocks)


def show_answer(answer: str, chars: int | None) -> str:
    return f"[1]\n{answer[:chars]}" if answer else "No results."


def show_failure(kind: str, fault: Fault) -> str:
    if kind == "fetch":
        return "Error: that page could not be read."
    if fault == Fault.REJECTED:
        return "Error: the query was rejected. Try a shorter, plainer one."
    return "Error: the search failed."
