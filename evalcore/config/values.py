"""Reading the value of an override: Hydra's grammar, made forgiving of ordinary paths and names."""

import logging
import math
import re
from collections.abc import Callable
from itertools import islice
from typing import Any

from hydra.core.override_parser.types import Glob, QuotedString, RangeSweep
from hydra.errors import HydraException

from evalcore.config.composition import parse_value
from evalcore.config.quoting import literal, quoted, unquoted
from evalcore.contracts.options import expanded
from evalcore.errors import Refusal
from evalcore.settings import MOST_CELLS, check_size

GROUPS = ("dataset", "vendor", "model", "budget", "solver", "judge", "experiment")
OF_A_CELL = (*GROUPS, "filters")  # what may differ between cells; the filters have no presets

_LIST_OPTIONS = ("ids", "by", "withdraw", "braintrust.tags")
_NAME_OPTIONS = ("out", "reuse", "braintrust.project", "braintrust.prefix", "braintrust.baseline")
_COMMAND_OPTION = "solver.run"
_LIST_ITEM = re.compile(r"""\s*('(?:\\'|[^'])*'|"[^"]*"|[^,]+)""")

log = logging.getLogger("evalcore")


def read_values(option: str, text: str, presets_of: Callable[[str], list[str]]) -> list[Any]:
    """The values that `option=text` gives: several if it is swept. `presets_of` serves `glob()`."""
    if option in _LIST_OPTIONS:
        return [_read_list(text)]
    if option == _COMMAND_OPTION and not text.startswith("choice("):
        return [_read_command(text)]
    if _is_one_name(option, text):
        return [None if text == "null" else unquoted(text)]
    if option.endswith("path") and exists(text):
        if "," in text and all(exists(part) for part in text.split(",")):
            raise Refusal(f"{option}={text} names one file, and also several. {_spellings(option, text)}")
        return [literal(text)]
    values = _read_with_hydra(option, text, presets_of)
    if not values:
        raise Refusal(f"{option}={text} has no values. Give at least one.")
    if len(values) > 1:
        _check_sweep(option, text, values)
    return values


def exists(path: str) -> bool:
    try:
        return bool(path) and expanded(path).exists()
    except OSError:
        return False


def _is_one_name(option: str, text: str) -> bool:
    if option == "out" and "," in text:  # likely a sweep, which is refused
        return exists(text)
    return option in _NAME_OPTIONS


def _read_command(text: str) -> str | None:
    """A command line is taken as it was typed, apart from one pair of quotes around all of it."""
    if text == "null":
        return None
    inside = unquoted(text)
    is_one_quotation = inside != text and text[0] not in text[1:-1].replace("\\" + text[0], "")
    if is_one_quotation and not exists(inside):  # a program's path may need its quotes
        text = inside
    return str(literal(text))


def _read_list(text: str) -> list[str] | None:
    if text == "null":
        return None
    if text.startswith("[") and text.endswith("]"):
        text = text[1:-1]
    return [literal(unquoted(item.strip())) for item in _LIST_ITEM.findall(text)]


def _read_with_hydra(option: str, text: str, presets_of: Callable[[str], list[str]]) -> list[Any]:
    try:
        override = parse_value(text)
    except HydraException:
        return _read_outside_the_grammar(option, text)
    value = override.value()
    if isinstance(value, Glob):
        names = value.filter(presets_of(option))
        if not names:
            raise Refusal(f"{option}={text} matches nothing. `evalcore list` shows the presets.")
        return list(names)
    if isinstance(value, RangeSweep):
        check_size(cells=len(list(islice(value.range(), MOST_CELLS + 1))))
    if override.is_discrete_sweep():
        return list(override.sweep_iterator(_plain))
    if override.is_sweep_override():
        raise Refusal(f"{option}={text} has no list of values. Write them with commas, or use range().")
    if option in GROUPS and isinstance(value, list):
        return list(value)
    if _is_better_as_text(option, text, value):
        return [text]
    return [value]


def _read_outside_the_grammar(option: str, text: str) -> list[Any]:
    if option in GROUPS:
        names = [name.strip() for name in text.split(",") if name.strip()]
        return names or [text]
    if "," in text and option.endswith("path"):
        return [literal(part) for part in text.split(",")]
    if "," in text or text.startswith(("[", "{")):
        raise Refusal(f"Cannot read {option}={text}. {_spellings(option, text)}") from None
    return [literal(text)]  # brackets, accents, a second "=": plainly one value


def _is_better_as_text(option: str, text: str, value: object) -> bool:
    """Whether what Hydra read as a number may be a name, such as "1.10" or "nan"."""
    if isinstance(value, float) and not math.isfinite(value):
        return True
    if "params" in option:  # a typed option turns text into a number if it wants one; a request field cannot
        return False
    return type(value) in (int, float) and str(value) != text


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, QuotedString):
        return value.text
    return value


def _check_sweep(option: str, text: str, values: list[Any]) -> None:
    if option == "experiment":
        raise Refusal("Run one experiment at a time: each brings its own list of vendors.")
    if option.partition(".")[0] not in OF_A_CELL:
        fix = "Give one value."
        if option == "out":
            fix = f"If the comma is part of a name, write \"{option}='{text}'\"."
        raise Refusal(
            f"'{option}' applies to the whole run, whose cells share it, so it cannot be swept. {fix}"
        )
    is_all_text = all(isinstance(value, str) for value in values)
    is_explicit = text.startswith(("choice(", "'"))
    if option in GROUPS or is_explicit or not is_all_text:
        return
    if option.endswith("path"):
        if not all(exists(value) for value in values):
            raise Refusal(f"{option}={text} is neither a file nor a list of files. Check the path.")
    elif option.startswith("filters.") and option.endswith("domains"):
        log.warning(
            "%s=%s makes a cell for each domain. For one list, write '%s=[%s]'.", option, text, option, text
        )
    elif ", " in text or option.startswith("dataset."):
        raise Refusal(f"The comma in {option}={text} could be part of a name. {_spellings(option, text)}")


def _spellings(option: str, text: str) -> str:
    choices = ",".join(quoted(part.strip()) for part in text.split(","))
    return f'For one value, write "{option}={quoted(text)}". To sweep, write "{option}=choice({choices})".'
