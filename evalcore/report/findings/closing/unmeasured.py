"""What is said about the cells that are not ranked, or that have unscored trials."""

from collections.abc import Iterable, Sequence

from evalcore.report.findings.obstacles import NOT_REACHED, Obstacle, obstacles
from evalcore.results.cells import CellResults, Unranked
from evalcore.results.rankings import grouped
from evalcore.results.sweep import SweepResults
from evalcore.text import listed, plural


class Unmeasured:
    def __init__(self, sweep: SweepResults) -> None:
        self._obstacles = obstacles(sweep)

    def sentences(self, cells: Iterable[CellResults]) -> list[str]:
        """One for each cause, with its fix."""
        cells = [cell for cell in cells if cell.unranked != Unranked.WITHDRAWN]
        without_hits = [cell for cell in cells if cell.unranked == Unranked.NO_HITS]
        sentences = [_no_hits(without_hits)] if without_hits else []
        held_back = [cell for cell in cells if cell in self._obstacles and cell not in without_hits]
        for alike in grouped(held_back, lambda cell: (self._obstacles[cell], _how_much_is_missing(cell))):
            obstacle = self._obstacles[alike[0]]
            sentences.append(f"{_state(alike)}: {obstacle.cause}. {_what_to_do(obstacle)}")
        return sentences


def _no_hits(cells: Sequence[CellResults]) -> str:
    subject = "it is" if len(cells) == 1 else "they are"
    return (
        f"{listed([cell.label for cell in cells])} never returned a hit, so {subject} not ranked: searches "
        "that all fail or find nothing point to an outage or a wrong setting. "
        "Check vendor.params and the base URL."
    )


def _how_much_is_missing(cell: CellResults) -> str:
    if not cell.trials["scored"].any():
        return "all"
    return "a little" if cell.is_complete() else "too much"


def _state(cells: Sequence[CellResults]) -> str:
    names = listed([cell.label for cell in cells])
    is_one = len(cells) == 1
    unscored = sum(int((~cell.trials["scored"]).sum()) for cell in cells)
    count = f"{unscored:,} of {plural(sum(len(cell.trials) for cell in cells), 'trial')} unscored"
    missing = _how_much_is_missing(cells[0])
    if missing == "all":
        return f"{names} {'was' if is_one else 'were'} not measured"
    if missing == "too much":
        return f"{names} {'is' if is_one else 'are'} incomplete and not ranked, with {count}"
    return f"{names} {'has' if is_one else 'have'} {count}"


def _what_to_do(obstacle: Obstacle) -> str:
    if obstacle == NOT_REACHED:
        return "Finish it, with a higher max_cost_usd if it stopped at its ceiling: evalcore resume FOLDER"
    if obstacle.can_resume:
        return f"{obstacle.fix}, and then run: evalcore resume FOLDER"
    return f"{obstacle.fix}. A resume with the same options would fail in the same way."
