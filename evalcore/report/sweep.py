"""A sweep as users are given it: its frames, and what the reports say about them."""

from functools import cached_property

from evalcore.report.findings.analysis import Findings, analyse
from evalcore.results.sweep import SweepResults


class Sweep(SweepResults):
    """The folder as it was when it was read. Each frame is made on first use, and needs no key."""

    @cached_property
    def findings(self) -> Findings:
        """The sentences and tables of the reports."""
        return analyse(self)
