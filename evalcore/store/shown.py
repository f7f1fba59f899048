"""The text that a model is shown. It is the same for every vendor, and never names one."""

from collections.abc import Sequence

from evalcore.errors import Fault
from evalcore.records import Hit


def show_hits(hits: Sequence[Hit], chars: int | None) -> str:
    if not hits:
        return "No results."
    cut = [hit.cut(chars) for hit in hits]
    blocks = [f"[{rank}] {hit.title}\nURL: {hit.url}\n{hit.text}" for rank, hit in enumerate(cut, 1)]
    return "\n\n".join(blocks)


def show_answer(answer: str, chars: int | None) -> str:
    return f"[1]\n{answer[:chars]}" if answer else "No results."


def show_failure(kind: str, fault: Fault) -> str:
    if kind == "fetch":
        return "Error: that page could not be read."
    if fault == Fault.REJECTED:
        return "Error: the query was rejected. Try a shorter, plainer one."
    return "Error: the search failed."
