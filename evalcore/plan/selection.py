"""Which of a dataset's tasks a sweep takes."""

from collections import Counter
from typing import NamedTuple

from evalcore.contracts.loader import Loader
from evalcore.errors import Refusal, describe, suggest
from evalcore.identity import seeded_order
from evalcore.inputs.task_groups import what_is_asked
from evalcore.records import Task
from evalcore.settings import Selection

_MOST_IDS_LISTED = 20


class Selected(NamedTuple):
    tasks: list[Task]
    out_of: int | None = None  # how many the dataset has, if it was read


def select(loader: Loader, selection: Selection) -> list[Task]:
    return selected(loader, selection).tasks


def selected(loader: Loader, selection: Selection) -> Selected:
    """The chosen tasks, in the dataset's order. A sample only grows as `limit` grows."""
    everything = _load(loader)
    rows = list(range(len(everything)))[selection.start : selection.end]
    if selection.ids is not None:
        _check_ids(loader, selection.ids, known={everything[row].id for row in rows})
        wanted = set(selection.ids)
        rows = [row for row in rows if everything[row].id in wanted]
    if selection.distinct:
        rows = _without_copies(rows, everything)
    out_of = len(everything) if names_tasks(selection) else len(rows)
    limit = _limit(loader, selection)
    if limit is not None:
        rows.sort(key=lambda row: seeded_order(selection.seed, everything[row].id))
        rows = sorted(rows[:limit])
    if not rows:
        has = f"'{loader.name}' has {len(everything):,}"
        raise Refusal(f"No task is selected: {has}. Check the dataset, `start`, `end` and `ids`.")
    return Selected([everything[row].model_copy(update={"row": row}) for row in rows], out_of)


def names_tasks(selection: Selection) -> bool:
    """Whether it takes tasks by id or by row, and not only by sampling."""
    return any(option is not None for option in (selection.ids, selection.start, selection.end))


def _without_copies(rows: list[int], tasks: list[Task]) -> list[int]:
    first_to_ask: dict[str, int] = {}
    for row in rows:
        first_to_ask.setdefault(what_is_asked(tasks[row]), row)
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


def _load(loader: Loader) -> list[Task]:
    try:
        tasks = list(loader.load())
        counts = Counter(task.id for task in tasks)
    except Refusal:
        raise
    except (Exception, SystemExit) as error:
        raise Refusal(f"Cannot load the dataset '{loader.name}': {describe(error)}") from error
    repeated = [task_id for task_id, count in counts.items() if count > 1]
    if repeated:
        raise Refusal(f"The dataset '{loader.name}' repeats the id '{repeated[0]}'. Give each task its own.")
    return tasks
