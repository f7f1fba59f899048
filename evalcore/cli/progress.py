"""Progress for each cell on standard error: a live table in a terminal, and plain lines elsewhere."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Self

from rich.live import Live
from rich.table import Column, Table

from evalcore.cli import console
from evalcore.text import dollars, duration, printable

if TYPE_CHECKING:
    from evalcore.engine.progress import CellProgress, RunProgress

_HEADINGS = ("done", "score so far", "errors", "spend", "time left")


class Progress:
    def __init__(self) -> None:
        self.folder: Path | None = None
        self._console = console.err()
        self._live = Live(console=self._console, auto_refresh=False, transient=True)
        self._began_at = self._shown_at = 0.0
        self._done_before: list[int] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._live.stop()

    def show(self, tally: "RunProgress") -> None:
        now = time.monotonic()
        if not self.folder:
            self.folder, self._began_at, self._shown_at = tally.folder, now, now
            self._done_before = [count.done for count in tally.counts]
        # Drawing competes with the loop that times the vendors, so it is rare.
        if now - self._shown_at < (1 if self._console.is_terminal else 10) and not tally.ended:
            return
        self._shown_at = now
        rows = [
            self._row(count, before) for count, before in zip(tally.counts, self._done_before, strict=True)
        ]
        if not self._console.is_terminal:
            for label, *values in rows:
                cells = (f"{name} {value}" for name, value in zip(_HEADINGS, values, strict=True) if value)
                self._console.print(f"{label}: {', '.join(cells)}", soft_wrap=True)
            return
        columns = [Column(name, justify="right", no_wrap=True) for name in _HEADINGS]
        table = Table(Column("cell", no_wrap=True, max_width=45), *columns, box=None, pad_edge=False)
        for row in rows:
            table.add_row(*row)
        self._live.start()
        self._live.update(table, refresh=True)

    def _row(self, count: "CellProgress", done_before: int) -> list[str]:
        done, left = count.done - done_before, count.planned - count.done
        spend = dollars(count.spent_usd)
        return [
            printable(count.label),
            f"{count.done:,}/{count.planned:,}",
            f"{count.score_sum / count.scored:.1%}" if count.scored else "",
            str(count.errors),
            (f"{spend} + unknown" if count.spent_usd else "unknown") if count.unpriced else spend,
            duration((time.monotonic() - self._began_at) * left / done) if done and left else "",
        ]
