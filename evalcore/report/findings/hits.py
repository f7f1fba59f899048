"""What each vendor returned: how old, from where, how much the others found too, and whether it obeyed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import pandas as pd

from evalcore.contracts.filters import same_page_key
from evalcore.report.findings.titles import with_scope
from evalcore.report.tables import ReportTable, percent, percent_or_unknown, whole
from evalcore.results.cells import CellResults
from evalcore.results.hits import sample_size, sampled_hits, tasks_run
from evalcore.results.sweep import Sweep
from evalcore.text import listed, plural

_Pages: TypeAlias = dict[str, set[str]]  # by the id of a task
_DOMAINS_NAMED = 3
_MOST_CELLS_IN_A_MATRIX = 12
_SHARED = "Found by another"
_DOMAINS = "Commonest domains"
_HIT_COUNTS = ("checked_hits", "broken_hits", "dropped_hits")
_EXCLUSION = "exclude_domains"
_BROKE = "Broke a filter"
_FILTERS_NOTE = (
    "Of all the hits that a vendor returned, those dropped here included. A hit is checked by its domain, "
    "and by its date if it has one. Country and language cannot be checked. A vendor is not to blame for "
    "breaking a filter that it could not be sent."
)


def hits_tables(sweep: Sweep, cells: Sequence[CellResults]) -> Iterator[ReportTable]:
    """Of one ranking."""
    searching = [cell for cell in cells if not cell.is_baseline]
    if not searching:
        return
    size = sample_size(len(sweep.cells))
    hits = sampled_hits(searching, size)
    if hits.empty:
        return
    hits = hits[["cell", "task_id", "url", "domain", "age_days", "dates_read"]]
    by_cell = {cell.label: hits[hits["cell"] == cell.label] for cell in searching}
    pages = {label: _pages(own) for label, own in by_cell.items()}
    vendors = {cell.label: cell.entry.variants["vendor"] for cell in searching}
    has_overlap = len(set(vendors.values())) > 1

    tables = [_summary_table(by_cell, pages if has_overlap else None, vendors, sweep.withheld)]
    if has_overlap and len(searching) <= _MOST_CELLS_IN_A_MATRIX:
        tables.append(_overlap_table(pages))
    sample = _sample_text(searching, size)
    for table in tables:
        scoped = with_scope(table, searching, sweep.cells)
        yield replace(scoped, scope="; ".join(part for part in (scoped.scope, sample) if part))


def _sample_text(cells: Sequence[CellResults], size: int) -> str:
    parts = []
    tasks = len(tasks_run(cells))
    if tasks > size:
        parts.append(f"a sample of {size:,} of {tasks:,} tasks")
    if any(cell.entry.repeats > 1 for cell in cells):
        parts.append("first repeat")
    return ", ".join(parts)


def _summary_table(
    by_cell: dict[str, pd.DataFrame],
    pages: dict[str, _Pages] | None,
    vendors: dict[str, str],
    withheld: set[str],
) -> ReportTable:
    rows = []
    for label, hits in by_cell.items():
        row = {
            "Vendor": label,
            "Hits": len(hits),
            "With a date": hits["age_days"][hits["dates_read"]].notna().mean(),
            "Median age, days": hits["age_days"].dropna().median(),
        }
        if pages:
            others = [other for name, other in pages.items() if vendors[name] != vendors[label]]
            row[_SHARED] = _share_found(pages[label], others)
        row[_DOMAINS] = "(private)" if label in withheld else _commonest_domains(hits)
        rows.append(row)
    note = (
        "Hits within the budget, and cited sources. Ages are of the hits with a date, as the vendor gave it."
    )
    if pages:
        note += f" {_SHARED} is the share of its pages that another vendor here returned for the same task."
    formats = {"With a date": percent, "Median age, days": whole, _SHARED: percent}
    return ReportTable("hits", "What the vendors returned", pd.DataFrame(rows), note, formats)


def _overlap_table(pages: dict[str, _Pages]) -> ReportTable:
    frame = pd.DataFrame({"Pages of": list(pages)})
    for other, its_pages in pages.items():
        shares = [None if label == other else _share_found(own, [its_pages]) for label, own in pages.items()]
        frame[f"In {other}"] = pd.Series(shares, dtype=float)
    note = (
        "The share of the row's pages that the column returned for the same task, over the tasks in which "
        "both had hits. An agent's queries may have differed."
    )
    formats = dict.fromkeys(frame.columns[1:], percent)
    return ReportTable("overlap", "Overlap between vendors", frame, note, formats)


def _commonest_domains(hits: pd.DataFrame) -> str:
    commonest = Counter(sorted(hits["domain"].dropna().tolist())).most_common(_DOMAINS_NAMED)
    return ", ".join(f"{domain} {_rough_share(count / len(hits))}" for domain, count in commonest)


def _rough_share(share: float) -> str:
    return "<1%" if share < 0.01 else f"{share:.0%}"


def _pages(hits: pd.DataFrame) -> _Pages:
    pages: _Pages = {}
    for task_id, url in zip(hits["task_id"].tolist(), hits["url"].tolist(), strict=True):
        pages.setdefault(task_id, set()).add(same_page_key(url))
    return pages


def _share_found(own: _Pages, others: Sequence[_Pages]) -> float:
    """A task in which no other had hits is left out, so that their failures do not look like novelty."""
    total = 0
    found = 0
    for task_id, pages in own.items():
        theirs = [other[task_id] for other in others if task_id in other]
        if theirs:
            total += len(pages)
            found += len(pages & set().union(*theirs))
    return found / total if total else float("nan")


@dataclass
class FilterCounts:
    checked: int = 0
    broken: int = 0
    dropped: int = 0
    unsent: Counter[str] = field(default_factory=Counter)  # calls, by the filter's name


def filter_counts(sweep: Sweep) -> dict[str, FilterCounts]:
    """By label, for each cell that had filters: its own, its tasks' or its solver's."""
    by_label = {}
    for cell in sweep.cells:
        calls = cell.calls
        used = calls["used"].to_numpy()
        searched = used & (calls["kind"].to_numpy() != "fetch")
        checked, broken, dropped = (int(calls[name].to_numpy()[searched].sum()) for name in _HIT_COUNTS)
        unsent = Counter(name for names in calls["unsent_filters"][used].dropna() for name in names)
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
    return ReportTable("filters", "Filters", frame, _FILTERS_NOTE, {_BROKE: _share_broken})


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
