"""The parts that several closing sentences are made of."""

import math

from evalcore.report.findings.decision import Row
from evalcore.report.tables import percent, signed_interval
from evalcore.stats.intervals import ALPHA
from evalcore.text import dollars, plural


def gap(pair: Row) -> str:
    """What stands between the names of a pair's cells, such as `4.0 points ahead of`."""
    if not pair["tasks"]:
        return "not comparable with"
    if pair["diff"] == 0:
        return "level with"
    side = "ahead of" if pair["diff"] > 0 else "behind"
    return f"{100 * abs(pair['diff']):.1f} points {side}"


def evidence(pair: Row) -> str:
    """What a pair's gap rests on."""
    if not pair["tasks"]:
        return "no task in common"
    ends = signed_interval((pair["ci_low"], pair["ci_high"]))
    text = f"95% interval of the gap {ends}, on {plural(pair['tasks'], 'task')}"
    interval_misses_zero = pair["ci_low"] > 0 or pair["ci_high"] < 0
    if interval_misses_zero and pair["p_adjusted"] >= ALPHA:
        # Beside "not established", that interval would look like a contradiction.
        text += f", but p = {pair['p_adjusted']:.2f} among so many pairs"
    return text


def own_score(label: str, row: Row) -> str:
    """A whole sentence, for a cell that has no rival."""
    tasks = plural(row["tasks_with_score"], "task")
    ends = f"95% interval {percent(row['ci_low'])} to {percent(row['ci_high'])}"
    return f"{label} scored {percent(row['score'])} on {tasks} ({ends})."


def round_points(gap: float) -> str:
    """An unsigned gap, as a whole number unless it is small."""
    points = round(100 * gap) if gap >= 0.05 else float(f"{100 * gap:.2g}")
    return "1 point" if points == 1 else f"{points:g} points"


def margin_in_points(margin: float) -> str:
    return "1 point" if margin == 0.01 else f"{100 * margin:g} points"


def rough_cost_for_two(usd: float) -> str:
    if math.isnan(usd):
        return "at an unknown cost"
    if usd == 0:
        return "at no cost"
    return f"for about {rough_dollars(usd)} between the two"


def rough_dollars(usd: float) -> str:
    return dollars(usd) if usd < 1 else f"${rounded_up(usd):,}"


def rounded_up(number: float) -> int:
    """To two significant digits."""
    digits = len(str(math.ceil(number)))
    step = 10 ** max(digits - 2, 0)
    return int(math.ceil(number / step) * step)
