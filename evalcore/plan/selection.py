"""Which of a dataset's tasks a sweep takes."""

import hashlib
from collections import Counter

from evalcore.bulk import in_bulk
from evalcore.contracts.loader import Loader
from evalcore.errors import Refusal, describe, suggest
from evalcore.records import Task
from evalcore.settings import Selection


def shuffled(seed: int, *parts: object) -> bytes:
    """A sort key that gives each thing the same place in a seeded order, whatever else is sorted with it."""
    return hashlib.sha256(ascii((seed, *parts)).encode()).digest()


@in_bulk()
def select(loader: Loader, selection: Selection) -> list[Task]:
    """The chosen tasks, in the dataset's order. A sample only grows as `limit` grows."""
    everything = _load(loader)
    rows = list(range(len(everything)))[selection.start : selection.end]
    if selection.ids is not None:
        known = {everything[row].id for row in rows}
        if unknown := [task_id for task_id in selection.ids if task_id not in known]:
            hint = suggest(unknown[0], known) if len(known) <= 20 else "`evalcore tasks` lists the ids."
            raise Refusal(f"The dataset '{loader.name}' has no task {', '.join(map(repr, unknown))}. {hint}")
        wanted = set(selection.ids)
        rows = [row for row in rows if everything[row].id in wanted]
    limit = selection.limit
    if limit == "auto":
        limit = (
            loader.sample if (selection.ids, selection.start, selection.end) == (None, None, None) else None
        )
    if limit is not None:
        rows = sorted(sorted(rows, key=lambda row: shuffled(selection.seed, everything[row].id))[:limit])
    if not rows:
        has = f"'{loader.name}' has {len(everything):,}"
        raise Refusal(f"No task is selected: {has}. Check the dataset, `start`, `end` and `ids`.")
    return [everything[row].model_copy(update={"row": row}) for row in rows]


def _load(loader: Loader) -> list[Task]:
    try:
        tasks = list(loader.load())
        repeated = [task_id for task_id, count in Counter(task.id for task in tasks).items() if count > 1]
    except Refusal:
        raise
    except Exception as error:
        raise Refusal(f"Cannot load the dataset '{loader.name}': {describe(error)}") from error
    if repeated:
        raise Refusal(f"The dataset '{loader.name}' repeats the id '{repeated[0]}'. Give each task its own.")
    return tasks
