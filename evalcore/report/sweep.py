"""A sweep as users are given it: its frames, and what the reports say about them."""

from functools import cached_property
from typing import TYPE_CHECKING

from evalcore.results.sweep import SweepResults

if TYPE_CHECKING:
    from evalcore.report.findings.analysis import Findings


class Sweep(SweepResults):
    """The folder as it was when it was read. Each frame is made on first use, and needs no key."""

    @cached_property
    def findings(self) -> "Findings":
        """The sentences and tables of the reports."""
        from evalcore.report.findings.analysis import analyse  # only now, so that a summary loads quickly

        return analyse(self)
