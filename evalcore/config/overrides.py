"""A command's `option=value` overrides, and setting them in a config."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from evalcore.config.values import GROUPS as GROUPS
from evalcore.config.values import OF_A_CELL, read_values
from evalcore.contracts.nested import merged
from evalcore.errors import Refusal, suggest
from evalcore.registry import validate
from evalcore.settings import CommandOptions, Settings
from evalcore.text import encodable

_OVERRIDE = re.compile(r"(?P<prefix>~|\+{0,2})(?P<option>[\w./@-]+)(?:=(?P<value>.*))?", re.DOTALL)


@dataclass(frozen=True)
class Override:
    option: str  # a group, a setting, or a dotted path within one
    values: tuple[Any, ...]  # several if it is swept; None removes a request field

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


def parse(texts: Iterable[str], presets_of: Callable[[str], list[str]] = lambda group: []) -> list[Override]:
    """One override for each option; the last one wins. `presets_of` lists a group's presets, for `glob()`."""
    by_option = {}
    for text in texts:
        if text not in ("-m", "--multirun"):
            override = _parse_one(text, presets_of)
            by_option[override.option] = override
    by_option.pop("hydra.mode", None)
    return list(by_option.values())


def _parse_one(text: str, presets_of: Callable[[str], list[str]]) -> Override:
    match = _OVERRIDE.fullmatch(text)
    if not match or (match["value"] is None and match["prefix"] != "~"):
        fix = 'Write key=value or key=a,b with no spaces, or in quotes: "dataset.path=My file.csv".'
        raise Refusal(f"'{text}' is not an override. {fix} `evalcore --help` lists the commands.")
    option = match["option"]
    if encodable(text) != text:
        raise Refusal(f"The value of '{option}' is not valid text. Rename the file, or use a UTF-8 terminal.")
    _check_option(option)
    value = "null" if match["prefix"] == "~" else match["value"]
    return Override(option, tuple(read_values(option, value, presets_of)))


def _check_option(option: str) -> None:
    if option.startswith(("hydra/launcher", "hydra/sweeper", "hydra.launcher")):
        why = "a job for each cell would break the pairing of vendors, the shared limits and the ceiling"
        raise Refusal(f"Hydra's launchers are not used: {why}. Use workers=N, and cluster=slurm.")
    if option.startswith(("hydra.", "hydra/")) and option != "hydra.mode":
        raise Refusal(f"'{option}' has no effect in evalcore. To choose the sweep's folder, use out=DIR.")
    known = [*OF_A_CELL, *Settings.model_fields, *CommandOptions.model_fields]
    first_name = option.partition(".")[0]
    if first_name not in (*known, "hydra"):
        raise Refusal(f"There is no group or setting '{first_name}'. {suggest(first_name, known)}")


def put(config: dict[str, Any], option: str, value: Any) -> None:
    """Set a dotted option. A mapping is merged into the one that is there, but `{}` empties it."""
    *parents, last = option.split(".")
    for name in parents:
        if not isinstance(config.get(name), dict):
            config[name] = {}
        config = config[name]
    if value and isinstance(value, dict) and isinstance(config.get(last), dict):
        value = merged(config[last], value)
    config[last] = value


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
