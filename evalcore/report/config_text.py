"""Config and commands as text for people, without the name of the home directory."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from evalcore.store.manifest import CellEntry


def cell_config(cell: CellEntry) -> dict[str, Any]:
    """A cell's options by dotted key, with the defaults that its presets do not spell out."""
    return flatten({axis: flatten(cell.config[axis]) | cell.options[axis] for axis in cell.config})


def flatten(config: Mapping[Any, Any], prefix: str = "") -> dict[str, Any]:
    """Nested options by dotted key, as an override names them."""
    flat: dict[str, Any] = {}
    for name, value in config.items():
        nested = isinstance(value, Mapping) and value
        flat |= flatten(value, f"{prefix}{name}.") if nested else {f"{prefix}{name}": value}
    return flat


def value_text(value: object) -> str:
    return without_home(value if isinstance(value, str) and value else json.dumps(value, ensure_ascii=False))


def command_text(arguments: Sequence[str]) -> str:
    """A command that a shell would run again."""
    return " ".join(["evalcore", *(_quoted(without_home(argument)) for argument in arguments)])


def _quoted(argument: str) -> str:
    # A shell expands a leading ~ only where it is not quoted.
    return argument if re.fullmatch(r"[\w@%+=:,./~-]+", argument, re.ASCII) else shlex.quote(argument)


def without_home(text: str) -> str:
    """The text with `~` for the home directory, whose name is usually a person's."""
    home = Path("~").expanduser()
    if not home.name:
        return text
    spellings = "|".join(map(re.escape, {str(home), home.as_posix(), json.dumps(str(home))[1:-1]}))
    text = text.replace(f"{home.as_uri()}/", "file://~/")
    return re.sub(rf"(?<![\w./~-])(?:{spellings})(?![\w-]|\.\w)", "~", text)
