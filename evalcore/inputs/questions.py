"""From a table to tasks."""

import logging
from collections import Counter
from hashlib import sha256
from typing import Any

from evalcore.contracts.options import Options
from evalcore.errors import Refusal
from evalcore.inputs.table import Table
from evalcore.records import Task

QUESTION = ("question", "query", "problem", "prompt", "input")
ANSWER = ("answer", "answers", "expected_answer", "gold", "target", "expected")


class Columns(Options):
    """Which column holds what. One that is left out is found by its name."""

    question: str | None = None
    answer: str | None = None
    id: str | None = None
    urls: str | None = None

    def expected(self) -> tuple[str, ...]:
        return (self.question,) if self.question else QUESTION

    def tasks(self, table: Table) -> list[Task]:
        question = table.require(*self.expected())
        answer = table.require(self.answer) if self.answer else table.column(*ANSWER)
        id_ = table.require(self.id) if self.id else table.column("id")
        urls = table.require(self.urls) if self.urls else table.column("url", "urls")
        seen: Counter[str] = Counter()
        tasks = []
        for row in table.rows:
            cells = dict(row.cells)
            if not (text := cells.pop(question, "")):
                raise Refusal(f"{table.where(row)} has no question.")
            name = cells.pop(id_ or "", "") or "q" + sha256(text.encode()).hexdigest()[:8]
            seen[name] += 1
            gold, links = _several(cells.pop(answer or "", [])), _several(cells.pop(urls or "", []))
            name = name if seen[name] == 1 else f"{name}-{seen[name]}"
            tasks.append(Task(id=name, question=text, gold=gold, urls=links, metadata=cells))
        return tasks


def _several(cell: Any) -> tuple[str, ...]:
    return (cell,) if isinstance(cell, str) else tuple(cell)
