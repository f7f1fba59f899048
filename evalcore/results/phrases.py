"""Figures as they stand in a sentence: round, and in a buyer's words."""

import math

from evalcore.text import dollars


def percent(score: float) -> str:
    """A whole number, unless that would pass for all or none."""
    is_nearly_all_or_none = 0 < score < 0.01 or 0.99 < score < 1
    return f"{score:.1%}" if is_nearly_all_or_none else f"{score:.0%}"


def points(gap: float) -> str:
    """An unsigned gap, as a whole number unless it is small."""
    number = round(100 * gap) if gap >= 0.1 else float(f"{100 * gap:.2g}")
    return "1 point" if number == 1 else f"{number:g} points"


def standing(lead: float) -> str:
    """What stands between the names of two cells."""
    if lead == 0:
        return "ties with"
    return f"is {points(abs(lead))} {'ahead of' if lead > 0 else 'behind'}"


def relative_cost(usd: float, others_usd: float) -> str:
    """To follow "costs". Empty if either is unknown."""
    if math.isnan(usd - others_usd):
        return ""
    if usd == others_usd:
        return "the same"
    if usd == 0 or others_usd == 0:
        return "more" if usd else "nothing"
    ratio = usd / others_usd
    if abs(ratio - 1) < 0.01:
        return "about the same"
    if ratio < 1:
        return f"{min(1 - ratio, 0.99):.0%} less"
    return f"{ratio - 1:.0%} more" if ratio < 2 else f"{round(ratio, 1):g} times as much"


def bill(usd: float) -> str:
    """A large sum has no cents, which would pass for precision."""
    return f"${usd:,.0f}" if usd >= 100 else dollars(usd)


def rough_dollars(usd: float) -> str:
    return dollars(usd) if usd < 1 else f"${rounded_up(usd):,}"


def rounded_up(number: float) -> int:
    """To two significant digits."""
    digits = len(str(math.ceil(number)))
    step = 10 ** max(digits - 2, 0)
    return int(math.ceil(number / step) * step)
