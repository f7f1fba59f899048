"""Reading `key=value` overrides: Hydra's grammar, made forgiving of ordinary paths and names."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob
from hydra.errors import HydraException

from evalcore.contracts.options import expanded
from evalcore.errors import Refusal, suggest
from evalcore.registry import validate
from evalcore.settings import Settings
from evalcore.text import encodable

GROUPS = ("dataset", "vendor", "model", "budget", "solver", "judge", "experiment")
_LISTS = ("ids", "by", "braintrust.tags")
_ONE_NAME = ("out", "braintrust.project", "braintrust.prefix", "braintrust.baseline")
_SHAPE = re.compile(r"(~|\+{0,2})([\w./@-]+)(?:=(.*))?", re.DOTALL)


@dataclass(frozen=True)
class Override:
    key: str
    values: tuple[Any, ...]  # several if it is swept; None removes a request field

    @property
    def group(self) -> str:
        return self.key.partition(".")[0]

    def each(self) -> list["Override"]:
        return [replace(self, values=(value,)) for value in self.values]


def parse(texts: Iterable[str], options: Callable[[str], list[str]] = lambda group: []) -> list[Override]:
    """One override for each key; the last one wins. `options` lists a group's presets, for `glob()`."""
    parsed = (_parse(text, options) for text in texts if text not in ("-m", "--multirun"))
    return list({override.key: override for override in parsed if override.key != "hydra.mode"}.values())


def _parse(text: str, options: Callable[[str], list[str]]) -> Override:
    match = _SHAPE.fullmatch(text)
    if not match or (match[3] is None and match[1] != "~"):
        fix = 'Write key=value or key=a,b with no spaces, or in quotes: "dataset.path=My file.csv".'
        raise Refusal(f"'{text}' is not an override. {fix} `evalcore --help` lists the commands.")
    key, value = match[2], "null" if match[1] == "~" else match[3]
    if encodable(text) != text:
        raise Refusal(f"The value of '{key}' is not valid text. Rename the file, or use a UTF-8 terminal.")
    _check_key(key)
    if key in _LISTS:
        return Override(key, (_list(value),))
    if key in _ONE_NAME and (key != "out" or "," not in value or exists(value)):
        return Override(key, (None if value == "null" else _unquoted(value),))
    if key.endswith("path") and exists(value):
        if "," in value and all(map(exists, value.split(","))):
            raise Refusal(f"{key}={value} names one file, and also several. {_spellings(key, value)}")
        return Override(key, (literal(value),))
    values = _values(key, value, options)
    if not values:
        raise Refusal(f"{key}={value} has no values. Give at least one.")
    if len(values) > 1:
        _check_sweep(key, value, values)
    return Override(key, tuple(values))


def _check_key(key: str) -> None:
    if key.startswith(("hydra/launcher", "hydra/sweeper", "hydra.launcher")):
        why = "a job for each cell would break the pairing of vendors, the shared limits and the ceiling"
        raise Refusal(f"Hydra's launchers are not used: {why}. Use workers=N, and cluster=slurm.")
    if key.startswith(("hydra.", "hydra/")) and key != "hydra.mode":
        raise Refusal(f"'{key}' has no effect in evalcore. To choose the sweep's folder, use out=DIR.")
    known = [*GROUPS, *Settings.model_fields]
    if (top := key.partition(".")[0]) not in (*known, "hydra"):
        raise Refusal(f"There is no group or setting '{top}'. {suggest(top, known)}")


def _values(key: str, text: str, options: Callable[[str], list[str]]) -> list[Any]:
    try:
        (override,) = OverridesParser.create().parse_overrides([f"x={text}"])
    except HydraException:
        if key in GROUPS:
            return [name.strip() for name in text.split(",") if name.strip()] or [text]
        if "," in text and key.endswith("path"):
            return [literal(part) for part in text.split(",")]
        if "," in text or text.startswith(("[", "{")):
            raise Refusal(f"Cannot read {key}={text}. {_spellings(key, text)}") from None
        return [literal(text)]  # brackets, accents, a second "=": plainly one value
    value = override.value()
    if isinstance(value, Glob):
        if names := value.filter(options(key)):
            return list(names)
        raise Refusal(f"{key}={text} matches nothing. `evalcore list` shows the presets.")
    if override.is_discrete_sweep():
        return list(override.sweep_iterator(_plain))
    if override.is_sweep_override():
        raise Refusal(f"{key}={text} has no list of values. Write them with commas, or use range().")
    if key in GROUPS and isinstance(value, list):
        return list(value)
    # "1.10" may be a name. Typed options read it as a number if they want one, but request fields cannot.
    retyped = type(value) in (int, float) and str(value) != text and "params" not in key
    return [text if retyped or (type(value) is float and not math.isfinite(value)) else value]


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    return getattr(value, "text", value)


def _check_sweep(key: str, text: str, values: list[Any]) -> None:
    if key == "experiment":
        raise Refusal("Run one experiment at a time: each brings its own list of vendors.")
    if key.partition(".")[0] not in GROUPS:
        fix = (
            f"If the comma is part of a name, write \"{key}='{text}'\"."
            if key == "out"
            else "Give one value."
        )
        raise Refusal(f"'{key}' applies to the whole run, whose cells share it, so it cannot be swept. {fix}")
    if (
        key in GROUPS
        or not all(isinstance(value, str) for value in values)
        or text.startswith(("choice(", "'"))
    ):
        return
    if key.endswith("path"):
        if not all(map(exists, values)):
            raise Refusal(f"{key}={text} is neither a file nor a list of files. Check the path.")
    elif ", " in text or key.startswith("dataset."):
        raise Refusal(f"The comma in {key}={text} could be part of a name. {_spellings(key, text)}")


def _spellings(key: str, text: str) -> str:
    choices = ",".join(quoted(part.strip()) for part in text.split(","))
    return f'For one value, write "{key}={quoted(text)}". To sweep, write "{key}=choice({choices})".'


def quoted(text: str) -> str:
    """Text as one value in Hydra's grammar, where only backslashes before a quote are doubled."""
    escaped = re.sub(r"(\\*)('|\Z)", lambda m: m[1] * 2 + ("\\'" if m[2] else ""), text)
    return f"'{escaped}'"


def _unquoted(text: str) -> str:
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        return text[1:-1].replace("\\" + text[0], text[0])
    return text


def _list(text: str) -> list[str] | None:
    if text == "null":
        return None
    inner = text[1:-1] if text.startswith("[") and text.endswith("]") else text
    items = re.findall(r"""\s*('(?:\\'|[^'])*'|"[^"]*"|[^,]+)""", inner)
    return [literal(_unquoted(item.strip())) for item in items]


def exists(path: str) -> bool:
    try:
        return bool(path) and expanded(path).exists()
    except OSError:
        return False


def literal(value: Any) -> Any:
    """A value whose text OmegaConf will not read as an interpolation."""
    if isinstance(value, dict):
        return {name: literal(item) for name, item in value.items()}
    if isinstance(value, list):
        return [literal(item) for item in value]
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value


def put(config: dict[str, Any], key: str, value: Any) -> None:
    """Set a dotted key. As in Hydra, a mapping is merged into the one that is there."""
    *parents, last = key.split(".")
    for name in parents:
        if not isinstance(config.get(name), dict):
            config[name] = {}
        config = config[name]
    if value and isinstance(value, dict) and isinstance(config.get(last), dict):
        for name, item in value.items():
            put(config[last], str(name), item)
    else:
        config[last] = value


def apply_settings(settings: Settings, texts: Sequence[str], allowed: Collection[str]) -> Settings:
    """A folder's settings with some changed, for a command that runs nothing."""
    config = settings.model_dump()
    for override in parse(texts):
        if override.key not in allowed and override.group not in allowed:
            raise Refusal(f"'{override.key}' cannot be changed here. Choose from: {', '.join(allowed)}.")
        put(config, override.key, override.values[0])
    return validate(Settings, config)
