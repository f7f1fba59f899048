"""Precision, recall and F1 of a list of companies against the gold list.

The answer is one company a line, a single line with commas, or a JSON list. An entry matches a gold company
by its domain, or else by a name or alias without a legal form such as "Inc". Repeats of a match count once,
and each entry that matches nothing is a false positive.
"""

import json
import re
from typing import Any, NamedTuple

from evalcore import Case, Grade, Judge, Task, paired_words

from .shared.lists import list_grade

_LEGAL_FORMS = ("inc", "incorporated", "corp", "corporation", "co", "ltd", "limited", "llc", "plc", "gmbh")
_DOMAIN = re.compile(r"(?<![\w.-])(?:https?://)?(?:www\.)?((?:[\w-]+\.)+[a-z]{2,})\b", re.IGNORECASE)
_LEGAL_FORM = re.compile(rf"(?<=\w)\W+(?:{'|'.join(_LEGAL_FORMS)})\W*$", re.IGNORECASE)
_REMARK = re.compile(r"\([^()]*\)\W*$")
_BULLET = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+")
_AFTER_NAME = re.compile(r"\s[-–—]\s|[(\[|:]")
_SEPARATOR = re.compile(rf"[;,](?![^(]*\))(?!\s*(?:{'|'.join(_LEGAL_FORMS)})\b)(?:\s*and\b)?", re.IGNORECASE)


class Entry(NamedTuple):
    """One company that an answer names."""

    name: str
    domain: str


class Entities(Judge):
    """The gold is `task.expected["entities"]`: each has a `name`, a `domain` and `aliases`."""

    version = 2

    async def grade(self, case: Case) -> Grade:
        gold = case.task.expected["entities"]
        found = set()
        wrong = []
        for entry in _entries(case.answer, gold):
            index = _match(entry, gold)
            if index is None:
                wrong.append(entry.name)
            else:
                found.add(index)
        missed = [entity["name"] for index, entity in enumerate(gold) if index not in found]
        return list_grade(len(found), missed, wrong, flawless="exact_set")

    def applies(self, task: Task) -> bool:
        return bool(task.expected.get("entities"))

    def evidence(self, task: Task, text: str) -> None:
        return None  # a list is pieced together from many pages, and a name on one proves no constraint


def _entries(answer: str, gold: list[dict[str, Any]]) -> list[Entry]:
    """The companies in a JSON list, or one a line, or on a single line with commas between them."""
    lines = [line for line in answer.splitlines() if line.strip() and not line.startswith("```")]
    listed = _json_list("\n".join(lines))
    if listed is not None:
        return [_from_json(item) for item in listed]
    bullets = [line for line in lines if _BULLET.match(line)]
    lines = bullets or [line for line in lines if not line.rstrip("* ").endswith(":")]
    if len(lines) == 1 and not bullets and not any(_is_named(lines[0], entity) for entity in gold):
        lines = _SEPARATOR.split(lines[0])
    return [_from_text(line) for line in lines if line.strip()]


def _json_list(text: str) -> list[Any] | None:
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        return None
    values = data.values() if isinstance(data, dict) else [data]
    return next((value for value in values if isinstance(value, list)), None)


def _from_json(item: object) -> Entry:
    if isinstance(item, dict):
        return Entry(str(item.get("name") or item.get("domain")), _domain(str(item.get("domain") or "")))
    return _from_text(str(item))


def _from_text(line: str) -> Entry:
    line = _BULLET.sub("", line).strip(" *[")
    return Entry(_AFTER_NAME.split(line)[0].strip(" *"), _domain(line))


def _domain(text: str) -> str:
    found = _DOMAIN.search(text)
    return found[1].lower() if found else ""


def _match(entry: Entry, gold: list[dict[str, Any]]) -> int | None:
    """Which gold company an entry is: by its domain, or else by its name."""
    for index, entity in enumerate(gold):
        if entry.domain and entry.domain == _domain(entity["domain"]):
            return index
    for index, entity in enumerate(gold):
        if _is_named(entry.name, entity):
            return index
    return None


def _is_named(text: str, entity: dict[str, Any]) -> bool:
    for name in [entity["name"], *entity["aliases"]]:
        given, wanted = paired_words(_bare_name(text), _bare_name(name))
        if given == wanted:
            return True
    return False


def _bare_name(name: str) -> str:
    """A name without a remark in brackets or a legal form at the end."""
    name = _REMARK.sub("", name) or name
    return _LEGAL_FORM.sub("", name)
