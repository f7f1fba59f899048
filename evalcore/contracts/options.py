"""Typed, frozen options, which every plugin is made of."""

from functools import cache
from pathlib import Path
from string import Template
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, field_validator

from evalcore.bundled import bundled


class Options(BaseModel):
    """Fields are options of the config. An unknown one is an error, so a typo cannot change an experiment."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True
    )

    incidental: ClassVar[frozenset[str]] = frozenset()
    """Fields that cannot change a result, so that changing one repeats no call. Subclasses add to it."""

    omitted_at_default: ClassVar[frozenset[str]] = frozenset()
    """Fields that were added after results were stored. Subclasses add to it.

    While one is at its default it is in no key, label or comparison of cells, so those results stay valid.
    Its default must therefore behave as the code did without it, and must never change.
    """

    @field_validator("*", mode="after")
    @classmethod
    def _locate(cls, value: object) -> object:
        if not isinstance(value, Path):
            return value
        text = value.as_posix()
        if text.startswith("bundled:"):
            return bundled("datasets") / text.removeprefix("bundled:")
        return expanded(value).absolute()

    def essentials(self) -> dict[str, Any]:
        """The options that can change a result. In a trial's key, a `Path` counts by its content."""
        incidental = _declared(self, "incidental")
        omitted_at_default = _declared(self, "omitted_at_default")
        essentials = {}
        for name, value in self:
            if name in incidental or (name in omitted_at_default and value == _default(self, name)):
                continue
            essentials[name] = value.essentials() if isinstance(value, Options) else value
        return essentials


def omitted_defaults(options: Options) -> dict[str, Any]:
    """The default of each option that `essentials` omits while it has that value, by dotted name."""
    omitted = _declared(options, "omitted_at_default")
    defaults = {}
    for name, value in options:
        if name in omitted:
            defaults[name] = _default(options, name)
        elif isinstance(value, Options):
            defaults |= {f"{name}.{inner}": default for inner, default in omitted_defaults(value).items()}
    return defaults


def _declared(options: Options, attribute: str) -> set[str]:
    """The field names that a class and its bases list under a class attribute."""
    return {name for base in type(options).__mro__ for name in vars(base).get(attribute, ())}


def _default(options: Options, name: str) -> Any:
    return type(options).model_fields[name].get_default(call_default_factory=True)


class Plugin(Options):
    name: str = ""  # of the preset

    version: ClassVar[int] = 1
    """Raise it when the code changes results, so that stored ones are not reused."""

    def fingerprint(self) -> object:
        """Anything besides options and `version` that can change a result."""
        return None

    def keys(self) -> list[tuple[str, ...]]:
        """For each API key that is needed, the variables that may hold it."""
        return []


class RunPlugin(Plugin):
    """A backend, a solver or a judge. Both methods run in one task of the run's event loop."""

    async def aopen(self) -> None:
        """Open what the run needs, once, before any spend. Raise `Refusal` for bad options."""

    async def aclose(self) -> None:
        """Close what `aopen` opened, however the run ended."""


def expanded(path: str | Path) -> Path:
    """A path with `~` filled in. `~name` is a file's name if there is no such user."""
    try:
        return Path(path).expanduser()
    except RuntimeError:
        return Path(path)


def fill(prompt: Path, **values: object) -> str:
    """A prompt file with each `$name` replaced. The values are never read as a template."""
    return _template(prompt, prompt.stat().st_mtime_ns).safe_substitute(values)


@cache
def _template(path: Path, modified: int) -> Template:
    return Template(path.read_text(encoding="utf-8-sig").strip())


def lookup(data: object, path: str) -> Any:
    """The value at a dotted path through mappings and options, or None."""
    for name in path.split("."):
        data = data.get(name) if isinstance(data, dict) else getattr(data, name, None)
    return data
