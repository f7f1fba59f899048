"""Coding tickets, from a catalog with a folder for each ticket, or from one JSON Lines file."""

import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, BaseModel, Field, NonNegativeInt, PositiveInt, ValidationError

from evalcore import Loader, Refusal, Task, read_data, read_table, read_text

MIN_TOKEN_CHARS = 4  # anything shorter would be found by chance
_TREE = Path("web-search", "coding", "tasks")
_CATALOGS = ("catalog.json", "catalog.yaml", "catalog.yml")

log = logging.getLogger("evalcore")


class Entry(BaseModel, defer_build=True):
    """A catalog's item or a row. Both carry notes for their authors too, so other fields are ignored."""

    id: str | int = Field(validation_alias=AliasChoices("id", "task_id"))
    outfile: str = Field(min_length=1)
    prompt: str = ""  # used if there is no prompt.txt
    starter_code: str | None = None  # a row holds these two, in place of files
    gold_code: str | None = None
    required: list[str] = []
    query_forbidden: list[str] = []  # gold tokens too
    docs: list[str] = []  # gold URLs, for judge=source_recall
    cite_urls: bool = True
    # The ticket's own budget. A `budget.*` override wins, and a search-only budget never fetches.
    max_turns: PositiveInt | None = None
    max_searches: NonNegativeInt | None = None
    max_fetches: NonNegativeInt | None = None
    kind: str = "patch"  # this and `product` are only metadata
    product: str | None = Field(None, validation_alias=AliasChoices("repo", "vendor"))


class Tickets(Loader):
    path: Path | None = None  # null for the tree under DATASETS_ROOT

    def load(self) -> Iterator[Task]:
        source = _source(self.path or _datasets_root())
        if source.suffix.lower() in (".jsonl", ".ndjson"):
            table = read_table(source, ("prompt",))
            for row in table.rows:
                yield _task(_entry(row.cells, table.where(row)), table.where(row))
        else:
            for number, item in enumerate(_items(source), 1):
                where = f"{source}, item {number}"
                yield _task(_with_files(_entry(item, where), source.parent), where)


def _datasets_root() -> Path:
    if root := os.environ.get("DATASETS_ROOT", "").strip():
        return Path(root).expanduser()
    raise Refusal(
        "There are no tickets to load. Set DATASETS_ROOT or dataset.path=... to your own, "
        "or add dataset=stdlib_tickets for the examples that come with evalcore."
    )


def _source(path: Path) -> Path:
    if path.is_file():
        return path
    for folder in (path, path / _TREE):
        for name in _CATALOGS:
            if (folder / name).is_file():
                return _inside(folder, name)
    raise Refusal(
        f"There is no catalog.json or catalog.yaml in {path}, nor under its {_TREE}. "
        "Point dataset.path at a catalog, its folder or a JSON Lines file of tickets."
    )


def _items(catalog: Path) -> list[dict[str, Any]]:
    data = read_data(catalog)
    try:
        return [{**(data.get("defaults") or {}), **item} for item in data["items"]]
    except (AttributeError, KeyError, TypeError):
        raise Refusal(f"{catalog} must hold `items`, a list of tickets, and may hold `defaults`.") from None


def _entry(fields: dict[str, Any], where: str) -> Entry:
    try:
        return Entry.model_validate({name: value for name, value in fields.items() if value is not None})
    except ValidationError as error:
        problem = error.errors()[0]
        raise Refusal(f"{where}: fix `{problem['loc'][0]}`. {problem['msg']}.") from None


def _with_files(entry: Entry, tree: Path) -> Entry:
    files = {
        "prompt": _inside(tree, str(entry.id), "prompt.txt"),
        "starter_code": _inside(tree, str(entry.id), "starter", entry.outfile),
        "gold_code": _inside(tree, str(entry.id), "gold", entry.outfile),
    }
    return entry.model_copy(update={name: read_text(file) for name, file in files.items() if file.is_file()})


def _inside(tree: Path, *names: str) -> Path:
    """A path in the tree. A prompt goes to a model and a vendor, so a catalog must not choose any file."""
    path = Path(*names)
    try:
        found = (tree / path).resolve()
        found.exists()  # raises for a name that the file system cannot hold
    except (OSError, RuntimeError, ValueError) as error:
        raise Refusal(f"{str(path)!r} in {tree} is not a usable file name ({error}). Rename it.") from None
    if path.anchor or ".." in path.parts or not found.is_relative_to(tree.resolve()):
        raise Refusal(f"{str(path)!r} leads outside its place in {tree}. Use plain names, and no links out.")
    return found


def _task(entry: Entry, where: str) -> Task:
    if not entry.prompt.strip():
        raise Refusal(f"{where} has no prompt. Give it a `prompt`, or a prompt.txt in its folder.")
    limits = {"turns": entry.max_turns, "searches": entry.max_searches, "fetches": entry.max_fetches}
    return Task(
        id=str(entry.id),
        question=entry.prompt,
        gold=_tokens(entry, where),
        urls=tuple(entry.docs),
        expected=entry.model_dump(include={"cite_urls", "starter_code", "gold_code"}),
        metadata=entry.model_dump(include={"kind", "product"}, exclude_none=True),
        budget={name: limit for name, limit in limits.items() if limit is not None},
    )


def _tokens(entry: Entry, where: str) -> tuple[str, ...]:
    given = dict.fromkeys(token.strip() for token in entry.required + entry.query_forbidden)
    tokens = tuple(token for token in given if len(token) >= MIN_TOKEN_CHARS)
    if not tokens:
        raise Refusal(
            f"{where} would pass with any file. "
            f"List a gold token of {MIN_TOKEN_CHARS} or more characters under `required`."
        )
    short = [token for token in given if token not in tokens]
    if short:
        log.warning("%s: gold tokens under %d characters are not checked: %s", where, MIN_TOKEN_CHARS, short)
    return tokens
