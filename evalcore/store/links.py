"""Which experiment each cell of a sweep went to."""

import json
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from evalcore.records import Record
from evalcore.store.folder import inside, replace_file

STATE = "braintrust"
"""The part of a sweep's folder that says what was uploaded."""


class Link(Record):
    id: str
    url: str
    fields: dict[str, Any]  # as we last set them, so that an edit made in Braintrust is left alone


def links(folder: Path) -> dict[str, str]:
    """Each uploaded cell's experiment URL, by the cell's id."""
    return {cell: link.url for cell, link in read_links(folder).items()}


def read_links(folder: Path) -> dict[str, Link]:
    try:
        return TypeAdapter(dict[str, Link]).validate_json(_path(folder).read_bytes())
    except (OSError, ValueError):  # the next upload finds the experiments again by name
        return {}


def write_links(folder: Path, found: dict[str, Link]) -> None:
    data = {cell: link.model_dump() for cell, link in found.items()}
    replace_file(_path(folder), json.dumps(data, indent=1))


def _path(folder: Path) -> Path:
    return inside(folder, STATE, "experiments.json")
