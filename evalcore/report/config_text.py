"""Config and commands as text for people, without the name of the home folder."""

import json
import re
import shlex
from collections.abc import Sequence
from typing import Any

from evalcore.contracts.nested import flatten
from evalcore.report.local_paths import without_home
from evalcore.store.manifest import CellEntry

# Unlike `shlex.quote`, this lets `~` stand, since a shell expands it only where it is not quoted.
_NEEDS_NO_QUOTES = re.compile(r"[\w@%+=:,./~-]+", re.ASCII)


def cell_config(cell: CellEntry) -> dict[str, Any]:
    """A cell's options by dotted name, with the defaults that its presets do not spell out."""
    by_axis = {axis: flatten(cell.config[axis]) | cell.options[axis] for axis in cell.config}
    return flatten(by_axis)


def value_text(value: object) -> str:
    if isinstance(value, str) and value:
        return without_home(value)
    return without_home(json.dumps(value, ensure_ascii=False))


def command_text(arguments: Sequence[str]) -> str:
    """A command that a shell would run again."""
    words = [_quoted(without_home(argument)) for argument in arguments]
    return " ".join(["evalcore", *words])


def _quoted(argument: str) -> str:
    return argument if _NEEDS_NO_QUOTES.fullmatch(argument) else shlex.quote(argument)
