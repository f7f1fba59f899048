"""Which of a dataset's tasks a sweep takes."""

import heapq
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from evalcore.contracts.loader import Loader, Tasks
from evalcore.errors import Refusal, describe, suggest
from evalcore.garbage import without_garbage_collection
from evalcore.identity import digest, file_digest, seeded_order
from evalcore.inputs.task_groups import copy_key
from evalcore.records import Task
from evalcore.registry import source_digest
from evalcore.settings import Selection
from evalcore.store.manifest import CellEntry

NOT_AS_READ = "changed"
"""The digest of tasks that differ from what their file gives, so that the next resume reads it."""

_MOST_IDS_LISTED = 20


class Selected(NamedTuple):
    tasks: list[Task]
    out_of: int | None = None  # how many the dataset has, if it was read
    digest: str | None = None  # of the files that they were read from


def selected(loader: Loader, selection: Selection) -> Selected:
    """The chosen tasks, in the dataset's order. A sample only grows as `limit` grows."""
    everything = _load(loader)
    ids = everything.ids
    rows: Sequence[int] = range(len(ids))[selection.start : selection.end]
    if selection.ids is not None:
        _check_ids(loader, selection.ids, known={ids[row] for row in rows})
        wanted = set(selection.ids)
        rows = [row for row in rows if ids[row] in wanted]
    if selection.distinct:
        rows = _without_copies(rows, everything)
    out_of = len(everything) if names_tasks(selection) else len(rows)
    limit = _limit(loader, selection)
    if limit is not None:
        rows = sorted(heapq.nsmallest(limit, rows, key=lambda row: seeded_order(selection.seed, ids[row])))
    if not rows:
        has = f"'{loader.name}' has {len(everything):,}"
        raise Refusal(f"No task is selected: {has}. Check the dataset, `start`, `end` and `ids`.")
    with without_garbage_collection():
        return Selected(list(map(everything.at, rows)), out_of, files_digest(loader))


def files_digest(loader: Loader) -> str | None:
    """It stays the same for as long as the loader has the same to read. It is None if that cannot be told."""
    if not _files_of(loader):
        return None
    return digest([file_digest(path) for path in _files_of(loader)], loader.version, source_digest(loader))


def is_unchanged(loader: Loader, stored: CellEntry, since: float) -> bool:
    """Whether a cell's tasks were read from the same files. Where it kept no digest, their times tell."""
    files = _files_of(loader)
    if not files or not all(path.is_file() for path in files):
        return False
    if stored.dataset_digest:
        return stored.dataset_digest == files_digest(loader)
    return source_digest(loader) is None and all(path.stat().st_ctime < since for path in files)


def _files_of(loader: Loader) -> list[Path]:
    return [value for _, value in loader if isinstance(value, Path)] if loader.reads_only_files else []


def names_tasks(selection: Selection) -> bool:
    """Whether it takes tasks by id or by row, and not only by sampling."""
    return any(option is not None for option in (selection.ids, selection.start, selection.end))


def _without_copies(rows: Sequence[int], tasks: Tasks) -> list[int]:
    first_to_ask: dict[str, int] = {}
    for row in rows:
        first_to_ask.setdefault(copy_key(tasks[row]), row)
    return list(first_to_ask.values())


def _limit(loader: Loader, selection: Selection) -> int | None:
    if selection.limit != "auto":
        return selection.limit
    return None if names_tasks(selection) else loader.sample


def _check_ids(loader: Loader, ids: tuple[str, ...], known: set[str]) -> None:
    unknown = [task_id for task_id in ids if task_id not in known]
    if not unknown:
        return
    hint = suggest(unknown[0], known) if len(known) <= _MOST_IDS_LISTED else "`evalcore tasks` lists the ids."
    raise Refusal(f"The dataset '{loader.name}' has no task {', '.join(map(repr, unknown))}. {hint}")


def _load(loader: Loader) -> Tasks:
    try:
        tasks = loader.load()
        if not isinstance(tasks, Tasks):
            made = list(tasks)
            tasks = Tasks([task.id for task in made], lambda row: made[row].model_copy(update={"row": row}))
    except Refusal:
        raise
    except (Exception, SystemExit) as error:
        raise Refusal(f"Cannot load the dataset '{loader.name}': {describe(error)}") from error
    if len(set(tasks.ids)) < len(tasks):
        repeated = next(task_id for task_id, count in Counter(tasks.ids).items() if count > 1)
        raise Refusal(f"The dataset '{loader.name}' repeats the id '{repeated}'. Give each task its own.")
    return tasks


def with_gold_of(tasks: Sequence[Task], source: Sequence[Task]) -> list[Task]:
    """The tasks, with the gold, metadata and group that `source` has under the same id and question."""
    current = {(task.id, task.question): task for task in source}
    result = []
    for task in tasks:
        now = current.get((task.id, task.question), task)
        gold = {"gold": now.gold, "urls": now.urls, "expected": now.expected}
        about = {"metadata": now.metadata, "group": now.group}
        result.append(task.model_copy(update=gold | about))
    return result
