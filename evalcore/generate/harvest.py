"""From the drafts in a folder to a file's rows: no near-duplicates, and the same number from each vendor."""

import itertools
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from evalcore.contracts.matching import words
from evalcore.inputs.task_groups import GROUP_COLUMN
from evalcore.plan.cells import Cell
from evalcore.store.reader import Store

Row = dict[str, str]

# The share of their words that two questions must have in common to count as one.
_ALIKE_WITH_THE_SAME_ANSWER = 0.5
_ALIKE_WITH_ANOTHER_ANSWER = 0.85


@dataclass
class Harvest:
    rows: list[Row] = field(default_factory=list)
    pages: int = 0
    dropped: Counter[str] = field(default_factory=Counter)  # by reason
    empty_vendors: list[str] = field(default_factory=list)  # they gave nothing, and so hold nobody back


class _Words(NamedTuple):
    question: frozenset[str]
    answer: list[str]

    def resemble(self, other: "_Words") -> bool:
        shared = len(self.question & other.question) / len(self.question | other.question)
        if self.answer == other.answer:
            return shared >= _ALIKE_WITH_THE_SAME_ANSWER
        return shared >= _ALIKE_WITH_ANOTHER_ANSWER


def make_harvest(store: Store, cells: Sequence[Cell], count: int) -> Harvest:
    result = Harvest()
    queues = []
    for cell in cells:
        rows = list(_passed(store, cell, result))
        if rows:
            queues.append(iter(rows))
        else:
            result.empty_vendors.append(cell.entry.label)

    # Vendors take turns until one runs dry. Questions from a vendor's own hits favour it.
    kept: list[_Words] = []
    for queue in itertools.islice(itertools.cycle(queues), count):
        row = _next_new(queue, kept, result)
        if row is None:
            break
        result.rows.append(row)

    spare = len(list(itertools.chain(*queues)))
    if spare and len(result.rows) == count:
        result.dropped["more than you asked for"] = spare
    elif spare:
        result.dropped["left out to keep the vendors even"] = spare
    return result


def _next_new(queue: Iterator[Row], kept: list[_Words], result: Harvest) -> Row | None:
    for row in queue:
        new = _Words(frozenset(words(row["question"])), words(row["answer"]))
        if not any(new.resemble(earlier) for earlier in kept):
            kept.append(new)
            return row
        result.dropped["a near-duplicate of another question"] += 1
    return None


def _passed(store: Store, cell: Cell, result: Harvest) -> Iterator[Row]:
    """A cell's drafts that passed the solver's checks. The others are counted."""
    names = cell.entry.names
    for slot in cell.slots:
        trial = store.trials.get(slot.key)
        if not trial:
            continue
        for draft in trial.output.get("drafts", []):
            result.pages += 1
            if draft["dropped"]:
                result.dropped[draft["dropped"]] += 1
                continue
            row = {
                "question": draft["question"],
                "answer": draft["answer"],
                "source_url": draft["url"],
                "passage": draft["passage"],
                "topic": draft.get("topic"),
                "drawn_from": names["vendor"] if cell.backend.abilities() else "documents",
                "origin": "model-written",
                "written_by": names["model"],
                "written_on": time.strftime("%Y-%m-%d", time.localtime(trial.ended_at)),
                GROUP_COLUMN: draft["url"],  # questions about one page are not independent
            }
            yield {name: value for name, value in row.items() if value}
