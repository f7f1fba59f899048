"""Results go to standard output; progress and warnings go to standard error."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Self

from rich.console import Console
from rich.live import Live
from rich.table import Column, Table

from evalcore.text import dollars, duration, printable

if TYPE_CHECKING:
    from evalcore.engine.progress import CellProgress, RunProgress

_HEADINGS = ("done", "score so far", "errors", "spend", "time left")
_RACE_HEADINGS = ("done", "score so far", "errors", "spend", "race")  # when it will end is not known


def out() -> Console:
    return _console(stderr=False)


def err() -> Console:
    return _console(stderr=True)


def _console(*, stderr: bool) -> Console:
    # Markup is off because nearly everything that we print holds somebody else's text.
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = max(console.width, 100)
    return console


class Progress:
    """A live table of the cells in a terminal, and now and then one plain line elsewhere."""

    def __init__(self) -> None:
        self.folder: Path | None = None
        self._console = err()
        self._live = Live(console=self._console, auto_refresh=False, transient=True)
        self._began_at = 0.0
        self._shown_at = 0.0
        self._done_before: list[int] = []
        self._headings = _HEADINGS

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._live.stop()

    def show(self, progress: "RunProgress") -> None:
        now = time.monotonic()
        if not self.folder:
            self.folder = progress.folder
            self._began_at = now
            self._shown_at = now
            self._done_before = [cell.done for cell in progress.cells]
        # Drawing competes with the loop that times the vendors, so it is rare.
        interval_s = 1 if self._console.is_terminal else 10
        if now - self._shown_at < interval_s and not progress.ended:
            return
        self._shown_at = now
        progress.follow_races()
        if any(cell.race for cell in progress.cells):
            self._headings = _RACE_HEADINGS
        if self._console.is_terminal:
            self._draw_table(
                [self._row(*pair) for pair in zip(progress.cells, self._done_before, strict=True)]
            )
        elif not progress.ended:  # the results follow at once
            self._console.print(self._line(progress.cells), soft_wrap=True)

    def _draw_table(self, rows: list[list[str]]) -> None:
        columns = [Column(name, justify="right", no_wrap=True) for name in self._headings]
        table = Table(Column("cell", no_wrap=True, max_width=45), *columns, box=None, pad_edge=False)
        for row in rows:
            table.add_row(*row)
        self._live.start()
        self._live.update(table, refresh=True)

    def _line(self, cells: "list[CellProgress]") -> str:
        done = sum(cell.done for cell in cells)
        planned = sum(cell.planned for cell in cells)
        errors = sum(cell.errors for cell in cells)
        facts = [f"done {done:,}/{planned:,}", f"errors {errors:,}", f"spend {_spend(cells)}"]
        if self._headings is _RACE_HEADINGS:
            facts.append(f"dropped {sum(cell.race.startswith('dropped') for cell in cells)} of {len(cells)}")
        elif time_left := self._time_left(done - sum(self._done_before), planned - done):
            facts.append(f"time left {time_left}")
        return ", ".join(facts)

    def _row(self, cell: "CellProgress", done_before: int) -> list[str]:
        score = f"{cell.score_sum / cell.scored:.1%}" if cell.scored else ""
        time_left = self._time_left(done=cell.done - done_before, left=cell.planned - cell.done)
        return [
            printable(cell.label),
            f"{cell.done:,}/{cell.planned:,}",
            score,
            str(cell.errors),
            _spend([cell]),
            cell.race if self._headings is _RACE_HEADINGS else time_left,
        ]

    def _time_left(self, done: int, left: int) -> str:
        if not done or not left:
            return ""
        elapsed_s = time.monotonic() - self._began_at
        return duration(elapsed_s / done * left)


def _spend(cells: "list[CellProgress]") -> str:
    spent_usd = sum(cell.spent_usd for cell in cells)
    if not any(cell.unpriced for cell in cells):
        return dollars(spent_usd)
    return f"{dollars(spent_usd)} + unknown" if spent_usd else "unknown"
