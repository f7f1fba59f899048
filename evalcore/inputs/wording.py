"""Parts of the messages about a file."""

from collections.abc import Iterable, Sequence

_MOST_NAMES = 12


def quoted_list(names: Iterable[str]) -> str:
    """Names in quotes, as they stand in a sentence."""
    shown = [repr(name[:40]) for name in names]
    if len(shown) < 2:
        return "".join(shown)
    if len(shown) > _MOST_NAMES:
        first = shown[: _MOST_NAMES - 1]
        return f"{', '.join(first)} and {len(shown) - len(first)} more"
    return f"{', '.join(shown[:-1])} and {shown[-1]}"


def first_few(items: Sequence[str], most: int) -> str:
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest
