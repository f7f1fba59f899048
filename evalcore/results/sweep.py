"""A sweep's results, read from its folder."""

from functools import cached_property
from pathlib import Path

import pandas as pd

from evalcore.errors import Refusal, suggest
from evalcore.results.calls import all_calls
from evalcore.results.cells import CellResults
from evalcore.results.comparisons import comparisons_frame
from evalcore.results.hits import hits_frame
from evalcore.results.judge_hooks import JudgeHooks
from evalcore.results.reading import is_finished, read_cells
from evalcore.results.summary import summary_frame
from evalcore.results.trials import trials_frame
from evalcore.settings import Settings
from evalcore.store.reader import Store


class SweepResults:
    """The folder as it was when it was read. Each frame is made on first use, and needs no key."""

    def __init__(self, folder: Path, settings: Settings | None = None) -> None:
        self.folder = Path(folder)
        self.store = Store(self.folder)
        self.manifest = self.store.manifest
        self.settings = settings or self.manifest.settings
        self.judge_hooks = JudgeHooks()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self.folder)!r})"

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each cell."""
        return summary_frame(self.cells, self.judge_hooks)

    @cached_property
    def trials(self) -> pd.DataFrame:
        """A row for each planned trial. One that has not run, or has no grade, is `unscored`."""
        return trials_frame(self.cells)

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """A row for each pair of cells that differ in one axis."""
        return comparisons_frame(self.cells, self.settings.margin)

    @cached_property
    def calls(self) -> pd.DataFrame:
        """A row for each call, without its text. One for a trial that is no longer planned has no cell."""
        columns = ["cell", "vendor", "task_id", "repeat"]
        cells = [cell.as_planned for cell in self.cells]
        planned = [cell.attempts[columns].assign(trial=cell.keys) for cell in cells]
        owners = pd.concat(planned).drop_duplicates("trial")
        calls = all_calls(self.store.calls)
        return owners.astype({"repeat": "Int64", "trial": "str"}).merge(calls, on="trial", how="right")

    @cached_property
    def hits(self) -> pd.DataFrame:
        """A row for each hit and cited source. It reads the text of every search, so it can be slow."""
        return hits_frame(self.cells, self.store)

    @property
    def complete(self) -> bool:
        """Whether every planned trial has finished, and has been graded by every active judge.

        A race plans only the trials that it needs.
        """
        return all(map(is_finished, self.cells))

    def judged(self, label: str) -> pd.DataFrame:
        """The trials that a judge scored, with its further scores and details as columns."""
        frames = [cell.judged(label) for cell in self.cells if label in cell.judges]
        if not frames:
            known = {name for cell in self.cells for name in cell.judges}
            raise Refusal(f"This sweep has no judge named '{label}'. {suggest(label, known)}")
        return pd.concat(frames, ignore_index=True)

    @cached_property
    def cells(self) -> list[CellResults]:
        return read_cells(self.store, self.settings)

    @property
    def withheld(self) -> set[str]:
        """The labels of the cells whose text must stay out of every written report."""
        if self.settings.share_private:
            return set()
        return {cell.label for cell in self.manifest.cells if cell.private}
