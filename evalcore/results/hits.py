"""What searches returned and answers cited, as frames. They are read from the calls' text, which is slow."""

from collections.abc import Iterator, Sequence
from itertools import count, islice
from typing import Any

import pandas as pd

from evalcore.contracts.filters import host_of
from evalcore.dates import day_of
from evalcore.identity import digest
from evalcore.records import Call, Hit, Trial
from evalcore.results.cells import CellResults

_PUBLIC_TYPES = {
    "cell": "str",
    "vendor": "str",
    "task_id": "str",
    "repeat": "int64",
    "query": "str",
    "rank": "int64",  # the vendor's, from 1
    "url": "str",
    "domain": "str",
    "title": "str",
    "published": "datetime64[s]",
    "chars": "int64",  # of its text, uncut
    "shown": "bool",  # whether the model was given it
}
_TYPES = _PUBLIC_TYPES | {
    "kept": "bool",  # it was within the budget and not dropped, as a cited source can be without being shown
    "age_days": "float64",  # when the vendor returned it
    "dates_read": "bool",  # as in the calls frame
}
_BATCH = 20_000  # hits at a time, so that a large sweep's are never all in memory as objects

_MOST_SAMPLED_TASKS = 200
_LEAST_SAMPLED_TASKS = 20
_SAMPLED_TRIALS = 2000  # over all of a sweep's cells


def hits_frame(cells: Sequence[CellResults]) -> pd.DataFrame:
    """A row for each hit of each trial as it stands."""
    rows = (row for cell in cells for row in _rows(cell, _run(cell)))
    return _frame(rows)[list(_PUBLIC_TYPES)]


def sample_size(cell_count: int) -> int:
    """How many tasks a report reads the hits of, in a sweep of so many cells."""
    return max(_LEAST_SAMPLED_TASKS, min(_MOST_SAMPLED_TASKS, _SAMPLED_TRIALS // cell_count))


def sampled_hits(cells: Sequence[CellResults], size: int) -> pd.DataFrame:
    """The kept hits of the first repeat of at most `size` tasks, which are the same for every cell."""
    chosen = set(sorted(tasks_run(cells), key=digest)[:size])
    trials = {
        cell: [trial for trial in _run(cell) if trial.repeat == 0 and trial.task_id in chosen]
        for cell in cells
    }
    hits = _frame(row for cell in cells for row in _rows(cell, trials[cell]))
    return hits[hits["kept"]]


def tasks_run(cells: Sequence[CellResults]) -> set[str]:
    """The ids of the tasks whose first repeat any of the cells has run."""
    return {trial.task_id for cell in cells for trial in _run(cell) if trial.repeat == 0}


def _run(cell: CellResults) -> list[Trial]:
    return [trial for trial in cell.trials["trial"] if trial]


def _frame(rows: Iterator[dict[str, Any]]) -> pd.DataFrame:
    frames = []
    while True:
        batch = list(islice(rows, _BATCH))
        frames.append(pd.DataFrame(batch, columns=list(_TYPES)).astype(_TYPES))
        if len(batch) < _BATCH:
            return pd.concat(frames, ignore_index=True)


def _rows(cell: CellResults, trials: list[Trial]) -> Iterator[dict[str, Any]]:
    calls = zip(*(cell.calls[name].tolist() for name in ("id", "kind", "dates_read")), strict=True)
    dates_read = {call_id: is_read for call_id, kind, is_read in calls if kind in ("search", "answer")}
    for trial in trials:
        of_trial = {
            "cell": cell.label,
            "vendor": cell.entry.names["vendor"],
            "task_id": trial.task_id,
            "repeat": trial.repeat,
        }
        for call in cell.store.read_calls(call_id for call_id in trial.calls if call_id in dates_read):
            for rank, hit, is_kept in _ranked(call):
                yield of_trial | {"dates_read": dates_read[call.id]} | _hit_row(call, rank, hit, is_kept)


def _ranked(call: Call) -> list[tuple[int, Hit, bool]]:
    """Each hit in the vendor's order, with its rank and whether it was kept."""
    ranked = [(rank, hit, False) for rank, hit in call.dropped.items()]
    free_ranks = (rank for rank in count(1) if rank not in call.dropped)
    for position, hit in enumerate(call.hits):
        ranked.append((next(free_ranks), hit, position < call.kept_hits))
    return sorted(ranked, key=lambda item: item[0])


def _hit_row(call: Call, rank: int, hit: Hit, is_kept: bool) -> dict[str, Any]:
    return {
        "query": call.request.get("query", ""),
        "rank": rank,
        "url": hit.url,
        "domain": host_of(hit.url).removeprefix("www.") or None,
        "title": hit.title,
        "published": hit.published,
        "chars": len(hit.text),
        "shown": is_kept and call.kind == "search",
        "kept": is_kept,
        "age_days": _age_days(call, hit),
    }


def _age_days(call: Call, hit: Hit) -> int | None:
    """Tomorrow is today in some time zones. Any later date is wrong, so the age is unknown."""
    if hit.published is None:
        return None
    days = (day_of(call.original_started_at or call.started_at) - hit.published).days
    return max(days, 0) if days >= -1 else None
