"""What each vendor returned: how old, from where, and how much of it the others found too."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

import pandas as pd

from evalcore.report.findings.titles import with_scope
from evalcore.report.tables import ReportTable, percent, whole
from evalcore.results.cells import CellResults
from evalcore.results.hits import sample_size, sampled_hits, tasks_run
from evalcore.results.sweep import SweepResults

_Pages: TypeAlias = dict[str, set[str]]  # by the id of a task

_DOMAINS_NAMED = 3
_MOST_CELLS_IN_A_MATRIX = 12
_SHARED = "Found by another"
_DOMAINS = "Commonest domains"


def hits_tables(
    sweep: SweepResults, cells: Sequence[CellResults], *, are_rivals: bool
) -> Iterator[ReportTable]:
    """Overlap is given only among rivals, which ran under the same conditions."""
    searching = [cell for cell in cells if not cell.is_baseline]
    if not searching:
        return
    size = sample_size(len(sweep.cells))
    hits = sampled_hits(searching, size)
    if hits.empty:
        return
    by_cell = {cell.label: hits[hits["cell"] == cell.label] for cell in searching}
    pages = {label: _pages(own) for label, own in by_cell.items()}
    vendors = {cell.entry.variants["vendor"] for cell in searching}
    has_overlap = are_rivals and len(vendors) > 1

    tables = [_summary_table(by_cell, pages if has_overlap else None, sweep.withheld)]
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
    by_cell: dict[str, pd.DataFrame], pages: dict[str, _Pages] | None, withheld: set[str]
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
            others = [other for name, other in pages.items() if name != label]
            row[_SHARED] = _share_found(pages[label], others)
        row[_DOMAINS] = "(private)" if label in withheld else _commonest_domains(hits)
        rows.append(row)
    note = (
        "Hits within the budget, and cited sources. Ages are of the hits with a date, as the vendor gave it."
    )
    if pages:
        note += f" {_SHARED} is the share of its pages that another cell here returned for the same task."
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
    counts = hits["domain"].value_counts().sort_index().sort_values(ascending=False, kind="stable")
    commonest = counts.head(_DOMAINS_NAMED)
    return ", ".join(f"{domain} {_rough_share(count / len(hits))}" for domain, count in commonest.items())


def _rough_share(share: float) -> str:
    return "<1%" if share < 0.01 else f"{share:.0%}"


def _pages(hits: pd.DataFrame) -> _Pages:
    pages: _Pages = {}
    for task_id, url in zip(hits["task_id"].tolist(), hits["url"].tolist(), strict=True):
        pages.setdefault(task_id, set()).add(_page(url))
    return pages


def _page(url: str) -> str:
    """A URL without what vendors spell differently: its scheme, `www.`, fragment, tracking and last slash."""
    address, _, query = url.partition("#")[0].partition("?")
    host, _, path = address.split("://", 1)[-1].partition("/")
    fields = [field for field in query.split("&") if field and not field.startswith("utm_")]
    return f"{host.lower().removeprefix('www.')}/{path.rstrip('/')}?{'&'.join(fields)}"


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
