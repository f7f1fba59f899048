"""A command's `option=value` overrides. Hydra parses them, once we have quoted what is plainly text."""

import json
import logging
import math
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any, TypeAlias

from hydra.core.override_parser.types import Glob, QuotedString, RangeSweep
from hydra.core.override_parser.types import Override as Parsed
from hydra.errors import HydraException

from evalcore.config import habits
from evalcore.config.composition import explained, literal, parse_override, put, quoted
from evalcore.contracts.nested import flatten
from evalcore.contracts.options import expanded
from evalcore.errors import Refusal, suggest
from evalcore.registry import validate
from evalcore.settings import MOST_CELLS, CommandOptions, Settings, check_size
from evalcore.text import encodable

GROUPS = ("dataset", "vendor", "model", "budget", "solver", "judge", "experiment")
OF_A_CELL = (*GROUPS, "filters")  # what may differ between cells; the filters have no presets

_LISTS = ("ids", "by", "withdraw", "braintrust.tags")
_NAMES = ("name", "out", "reuse", "braintrust.project", "braintrust.prefix", "braintrust.baseline")
_COMMAND = "solver.run"
_TAKING_PRESETS = {"judge.model": "model", "vendor.fallback": "vendor", "vendor.fetch_with": "vendor"}

_PresetsOf: TypeAlias = Callable[[str], list[str]]

log = logging.getLogger("evalcore")


@dataclass(frozen=True)
class Override:
    option: str  # a group, a setting, or a dotted path within one
    values: tuple[Any, ...]  # several if it is swept; None removes a request field
    deletes: bool = False  # as `~option` does, which leaves it to its plugin's default

    @property
    def group(self) -> str:
        return self.option.partition(".")[0]

    @property
    def value(self) -> Any:
        """Of an override that is not swept."""
        return self.values[0]

    def each(self) -> list["Override"]:
        """One override for each of its values."""
        return [replace(self, values=(value,)) for value in self.values]


def parse(texts: Iterable[str], presets_of: _PresetsOf = lambda group: []) -> list[Override]:
    """One override for each option; the last one wins. `presets_of` lists a group's presets, for `glob()`."""
    by_option = {}
    for text in _with_listed_first(list(texts)):
        if text not in ("-m", "--multirun"):
            override = _parse_one(text, presets_of)
            by_option[override.option] = override
    by_option.pop("hydra.mode", None)
    return list(by_option.values())


def listed_texts(listed: Mapping[str, Any]) -> list[str]:
    """The overrides that a `hydra.sweeper.params` stands for."""
    return [f"{option}={_listed_values(value)}" for option, value in flatten(listed).items()]


def _listed_values(value: object) -> str:
    if isinstance(value, list):
        return ",".join(_listed_values(item) for item in value)
    return value if isinstance(value, str) else json.dumps(value)


def _with_listed_first(texts: list[str]) -> Iterator[str]:
    """As in Hydra, an override wins over what `hydra.sweeper.params` lists."""
    listings = [text for text in texts if text.lstrip("+").startswith(habits.SWEEP_SETTING)]
    for text in listings:
        key, _, value = text.partition("=")
        option = key.lstrip("+").removeprefix(habits.SWEEP_SETTING).removeprefix(".")
        with explained(key):
            is_plain = option and not _is_one_quotation(value)
            given: Any = value if is_plain else _plain(parse_override(f"params={value}").value())
        if not option and not isinstance(given, dict):
            raise Refusal(
                f"{key} takes keys and their values, as in {habits.SWEEP_SETTING}.vendor=exa,tavily."
            )
        yield from listed_texts({option: given} if option else given)
    yield from (text for text in texts if text not in listings)


def command_options(overrides: Iterable[Override]) -> CommandOptions:
    given = {
        override.option: override.value
        for override in overrides
        if override.group in CommandOptions.model_fields
    }
    return validate(CommandOptions, given)


def apply_settings(settings: Settings, texts: Sequence[str], allowed: Collection[str]) -> Settings:
    """A folder's settings with some changed, for a command that runs nothing."""
    config = settings.model_dump()
    for override in parse(texts):
        if override.option not in allowed and override.group not in allowed:
            raise Refusal(f"'{override.option}' cannot be changed here. Choose from: {', '.join(allowed)}.")
        put(config, override.option, override.value)
    return validate(Settings, config)


def _parse_one(text: str, presets_of: _PresetsOf) -> Override:
    habits.check_flag(text)
    key, equals, value = text.partition("=")
    group, _, option = key.lstrip("+~").rpartition("@")
    if option in habits.FOLDER_SETTINGS:
        option = "out"
    if not equals and not key.startswith("~"):
        fix = 'Write key=value or key=a,b with no spaces, or in quotes: "dataset.path=My file.csv".'
        raise Refusal(f"'{text}' is not an override. {fix} `evalcore --help` lists the commands.")
    if encodable(text) != text:
        raise Refusal(f"The value of '{option}' is not valid text. Rename the file, or use a UTF-8 terminal.")
    _check_option(option)
    if key.startswith("~"):
        return _deletion(option)

    presets = partial(presets_of, _TAKING_PRESETS.get(option, option))
    with explained(option):
        values = _values(_parsed(option, value), value, presets)
    if group:
        _check_placed(group, option, values, presets)
    if option in _LISTS and values != [None]:
        values = [values[0] if isinstance(values[0], list) else values]
    if not values:
        raise Refusal(f"{text} has no values. Give at least one.")
    if len(values) > 1:
        _check_sweep(option, value, values)
    return Override(option, tuple(values))


def _deletion(option: str) -> Override:
    if option in GROUPS:
        raise Refusal(
            f"~{option} cannot be used: a preset is replaced by choosing another, with {option}=NAME."
        )
    is_request_field = any(name.endswith("params") for name in option.split(".")[:-1])
    return Override(option, (None,), deletes=not is_request_field)  # a null takes a field out of a request


def _check_placed(group: str, option: str, values: list[Any], presets: Callable[[], list[str]]) -> None:
    """`model@judge.model=local` is `judge.model=local`, for a name that must be a preset's."""
    if _TAKING_PRESETS.get(option, option) != group:
        places = ", ".join(f"{group}@{option}" for option, group in _TAKING_PRESETS.items())
        raise Refusal(
            f"A {group} preset cannot go in {option}. Set {option}.OPTION, or use one of: {places}."
        )
    for name in values:
        if isinstance(name, str) and name not in presets():
            raise Refusal(f"There is no {group} '{name}'. {suggest(name, presets())}")


def _check_option(option: str) -> None:
    if option.partition(".")[0].partition("/")[0] == "hydra":
        habits.check_setting(option)
    known = [*OF_A_CELL, *Settings.model_fields, *CommandOptions.model_fields]
    first_name = option.partition(".")[0]
    if first_name not in (*known, "hydra"):
        raise Refusal(f"There is no group or setting '{first_name}'. {suggest(first_name, known)}")


def _parsed(option: str, value: str) -> Parsed:
    key = option.replace("+", "_")  # as in vendor.a+b.fallback, which is outside Hydra's grammar
    with suppress(HydraException):
        return parse_override(f"{key}={_with_text_quoted(option, value)}")
    if option in GROUPS or option.endswith("path"):
        return parse_override(f"{key}={_each_quoted(value)}")
    if "," in value or value.startswith(("[", "{")):
        raise Refusal(f"Cannot read {option}={value}. {_spellings(option, value)}")
    return parse_override(f"{key}={_as_text(value)}")  # brackets, accents, a second "=": plainly one value


def _with_text_quoted(option: str, value: str) -> str:
    """Commands, names and existing paths need only the shell's quoting."""
    if value == "null":
        return value
    if option == _COMMAND and not value.startswith("choice("):
        # A program's path may need its quotes when the command is run.
        is_quoted_whole = _is_one_quotation(value) and not _exists(value[1:-1])
        return str(literal(value)) if is_quoted_whole else _as_text(value)
    if option in _NAMES and not _is_one_quotation(value):
        is_likely_a_sweep = option == "out" and "," in value and not _exists(value)
        return value if is_likely_a_sweep else quoted(value)
    if option in _LISTS:
        names = value[1:-1] if value.startswith("[") and value.endswith("]") else value
        if not any(name.strip().startswith(("'", '"')) for name in names.split(",")):
            return f"[{_each_quoted(names)}]"
    if option.endswith("path") and _exists(value):
        if "," in value and all(_exists(part) for part in value.split(",")):
            raise Refusal(f"{option}={value} names one file, and also several. {_spellings(option, value)}")
        return _as_text(value)
    return value


def _as_text(text: str) -> str:
    return quoted(literal(text))


def _each_quoted(text: str) -> str:
    return ",".join(_as_text(part.strip()) for part in text.split(",") if part.strip())


def _is_one_quotation(text: str) -> bool:
    quote = text[:1]
    marks = text.replace("\\" + quote, "").count(quote)
    return quote in ("'", '"') and text.endswith(quote) and marks == 2


def _exists(path: str) -> bool:
    return bool(path) and os.path.exists(expanded(path))  # noqa: PTH110 (pathlib's raises if it is too long)


def _values(parsed: Parsed, typed: str, presets: Callable[[], list[str]]) -> list[Any]:
    """Several if the option is swept."""
    option = parsed.key_or_group
    value = parsed.value()
    if isinstance(value, Glob):
        names = value.filter(presets())
        if not names:
            raise Refusal(f"{option}={typed} matches nothing. `evalcore list` shows the presets.")
        return list(names)
    if isinstance(value, RangeSweep):
        check_size(cells=len(list(islice(value.range(), MOST_CELLS + 1))))
    if parsed.is_discrete_sweep():
        return list(parsed.sweep_iterator(_plain))
    if parsed.is_sweep_override():
        raise Refusal(f"{option}={typed} has no list of values. Write them with commas, or use range().")
    if option in GROUPS and isinstance(value, list):
        return list(value)
    return [typed if _is_better_as_text(option, typed, value) else value]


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
        if not all(_exists(value) for value in values):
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
