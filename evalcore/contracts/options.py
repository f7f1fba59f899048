"""Typed, frozen options, which every plugin is made of."""

from functools import cache
from pathlib import Path
from string import Template
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, field_validator

from evalcore.bundled import bundled


class Options(BaseModel):
    """Fields are config keys. An unknown key is an error, so a typo cannot change an experiment."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True
    )

    incidental: ClassVar[frozenset[str]] = frozenset()
    """Fields that cannot change a result, so that changing one repeats no call. Subclasses add to it."""

    @field_validator("*", mode="after")
    @classmethod
    def _locate(cls, value: object) -> object:
        if not isinstance(value, Path):
            return value
        if (text := value.as_posix()).startswith("bundled:"):
            return bundled("datasets") / text.removeprefix("bundled:")
        return expanded(value).absolute()

    def essentials(self) -> dict[str, Any]:
        """The options that can change a result. In a trial's key, a `Path` counts by its content."""
        skipped = {name for cls in type(self).__mro__ for name in vars(cls).get("incidental", ())}
        return {
            name: value.essentials() if isinstance(value, Options) else value
            for name, value in self
            if name not in skipped
        }


class Plugin(Options):
    name: str = ""  # of the preset

    version: ClassVar[int] = 1
    """Raise it when the code changes results, so that stored ones are not reused."""

    def fingerprint(self) -> object:
        """Anything besides options and `version` that can change a result."""
        return None

    def keys(self) -> list[tuple[str, ...]]:
        """For each key that is needed, the variables that may hold it."""
        return []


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
