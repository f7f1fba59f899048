"""Whether each vendor obeyed the filters. It is counted over every call, from figures stored with each."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import pandas as pd

from evalcore.report.tables import ReportTable, percent_or_unknown
from evalcore.results.cells import CellResults
from evalcore.results.sweep import SweepResults
from evalcore.text import listed, plural

_EXCLUSION = "exclude_domains"
_BROKE = "Broke a filter"
_NOTE = (
    "Of all the hits that a vendor returned, those dropped here included. A hit is checked by its domain, "
    "and by its date if it has one. Country and language cannot be checked. A vendor is not to blame for "
    "breaking a filter that it could not be sent."
)


@dataclass
class FilterCounts:
    checked: int = 0
    broken: int = 0
    dropped: int = 0
    unsent: Counter[str] = field(default_factory=Counter)  # calls, by the filter's name


def filter_counts(sweep: SweepResults) -> dict[str, FilterCounts]:
    """By label, for each cell that had filters: its own, its tasks' or its solver's."""
    by_label = {}
    for cell in sweep.cells:
        used = cell.calls["used"]
        hits = cell.calls.loc[
            used & (cell.calls["kind"] != "fetch"), ["checked_hits", "broken_hits", "dropped_hits"]
        ]
        unsent = Counter(name for names in cell.calls["unsent_filters"][used].dropna() for name in names)
        checked, broken, dropped = hits.sum()
        counts = FilterCounts(checked, broken, dropped, unsent)
        has_filters = cell.entry.filters or any(task.filters for task in cell.tasks)
        if counts != FilterCounts() or (has_filters and not cell.is_baseline):
            by_label[cell.label] = counts
    return by_label


def filters_table(cells: Sequence[CellResults], by_label: dict[str, FilterCounts]) -> ReportTable:
    rows = []
    for cell in cells:
        counts = by_label.get(cell.label)
        if counts:
            share = counts.broken / counts.checked if counts.checked else float("nan")
            rows.append((cell.label, counts.checked, share, counts.dropped, ", ".join(sorted(counts.unsent))))
    frame = pd.DataFrame(
        rows, columns=["Vendor", "Hits checked", _BROKE, "Dropped here", "Could not be sent"]
    )
    if not any(counts.unsent for counts in by_label.values()):
        frame = frame.drop(columns="Could not be sent")
    return ReportTable("filters", "Filters", frame, _NOTE, {_BROKE: _share_broken})


def unsent_filter_sentences(by_label: dict[str, FilterCounts]) -> Iterator[str]:
    """The scores of such a cell are not quite of the same search as the others'."""
    not_told = [label for label, counts in by_label.items() if counts.dropped and counts.unsent[_EXCLUSION]]
    if not_told:
        yield (
            f"The excluded domains could not be sent to {listed(not_told)}. Their hits were dropped here, "
            "which may have left the model fewer to read."
        )
    for label, counts in by_label.items():
        for name, calls in sorted(counts.unsent.items()):
            if name != _EXCLUSION:
                yield f"The solver's filter {name} could not be sent in {plural(calls, 'call')} of {label}."


def _share_broken(share: float) -> str:
    """A few among thousands must not read as none."""
    return "<0.1%" if 0 < share < 0.001 else percent_or_unknown(share)
