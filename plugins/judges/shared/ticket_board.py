"""The coding board: completion, search time and tokens for each cell, and a ranking by each.

Completion is the mean and the sample SD over repeats. Time is the mean of the successful searches. Tokens are
the median for a ticket, of input plus output over all turns.
"""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pandas import DataFrame


class Row(NamedTuple):
    cell: str
    completion: float
    sd: float
    search_ms: float
    tokens: float


# What each ranking sorts by, lowest first. Completion is rounded so that float noise cannot break a tie.
_RANKINGS: dict[str, Callable[[Row], float]] = {
    "Most accurate": lambda row: -round(row.completion, 9),
    "Fastest": lambda row: row.search_ms,
    "Most token-efficient": lambda row: row.tokens,
}


def board(trials: "DataFrame") -> "dict[str, DataFrame]":
    """The rankings of the cells that finished. A cell is left out of one whose figure it lacks."""
    finished = trials[trials["complete"]]
    rows = [_row(str(cell), group) for cell, group in finished.groupby("cell", sort=False)]
    tables = {}
    for title, figure in _RANKINGS.items():
        known = {row: figure(row) for row in rows if not math.isnan(figure(row))}
        tables[title] = _ranking(known)
    return tables


def _row(cell: str, trials: "DataFrame") -> Row:
    by_repeat = trials.groupby("repeat")["score"].mean()
    timed = trials[trials["search_ms"] > 0]
    searches = (timed["search_ms_total"] / timed["search_ms"]).sum()  # the successful ones
    return Row(
        cell=cell,
        completion=by_repeat.mean(),
        sd=by_repeat.std(ddof=1),
        search_ms=timed["search_ms_total"].sum() / searches if searches else math.nan,
        tokens=trials["tokens"].median(skipna=False),
    )


def _ranking(figures: dict[Row, float]) -> "DataFrame":
    """Every ranking shows all three figures, because failing is also a way to be fast and brief."""
    from pandas import DataFrame

    lines = []
    for row in sorted(figures, key=lambda row: figures[row]):
        ahead = [figure for figure in figures.values() if figure < figures[row]]
        spread = "" if math.isnan(row.sd) else f" ± {100 * row.sd:.1f}"
        lines.append(
            {
                "rank": len(ahead) + 1,
                "cell": row.cell,
                "completion": f"{row.completion:.1%}{spread}",
                "ms per search": _whole(row.search_ms),
                "median tokens": _whole(row.tokens),
            }
        )
    return DataFrame(lines)


def _whole(value: float) -> str:
    return "" if math.isnan(value) else f"{value:,.0f}"
