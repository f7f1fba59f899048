"""From the drafts in a folder to a file's rows: no near-duplicates, and the same number from each vendor."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from evalcore.contracts.matching import words
from evalcore.plan.cells import Cell
from evalcore.store.reader import Records

Row = dict[str, str]


@dataclass
class Harvest:
    rows: list[Row] = field(default_factory=list)
    pages: int = 0
    dropped: Counter[str] = field(default_factory=Counter)  # by reason
    barren: list[str] = field(default_factory=list)  # vendors that gave nothing, and so hold nobody back


class _Gist(NamedTuple):
    question: frozenset[str]
    answer: list[str]

    def resembles(self, other: "_Gist") -> bool:
        shared = len(self.question & other.question) / len(self.question | other.question)
        return shared >= (0.5 if self.answer == other.answer else 0.85)


def harvest(records: Records, cells: Sequence[Cell], count: int) -> Harvest:
    result = Harvest()
    drafts = {cell.entry.label: list(_passed(records, cell, result)) for cell in cells}
    result.barren = [label for label, rows in drafts.items() if not rows]
    queues = [iter(rows) for rows in drafts.values() if rows]
    gists: list[_Gist] = []
    # Vendors take turns until one runs dry. Questions from a vendor's own hits favour it.
    while queues and len(result.rows) < count:
        row = _next_new(queues[len(result.rows) % len(queues)], gists, result)
        if row is None:
            break
        result.rows.append(row)
    spare = "more than you asked for" if len(result.rows) == count else "left out to keep the vendors even"
    result.dropped[spare] = sum(1 for queue in queues for _ in queue)
    result.dropped = +result.dropped
    return result


def _next_new(queue: Iterator[Row], gists: list[_Gist], result: Harvest) -> Row | None:
    for row in queue:
        gist = _Gist(frozenset(words(row["question"])), words(row["answer"]))
        if not any(map(gist.resembles, gists)):
            gists.append(gist)
            return row
        result.dropped["a near-duplicate of another question"] += 1
    return None


def _passed(records: Records, cell: Cell, result: Harvest) -> Iterator[Row]:
    """A cell's drafts that passed the solver's checks. The others are counted."""
    names = cell.entry.names
    for slot in records.slots(cell.entry, cell.tasks):
        if not slot.trial:
            continue
        for draft in slot.trial.output.get("drafts", []):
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
                "written_on": time.strftime("%Y-%m-%d", time.localtime(slot.trial.ended_at)),
            }
            yield {name: value for name, value in row.items() if value}
