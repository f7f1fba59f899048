"""Parts of the messages about a file."""

from collections.abc import Iterable, Sequence


def listed(names: Iterable[str]) -> str:
    """Names in quotes, as they stand in a sentence."""
    shown = [repr(name[:40]) for name in names]
    if len(shown) > 12:
        shown[11:] = [f"{len(shown) - 11} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def first_few(items: Sequence[str], most: int) -> str:
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest
