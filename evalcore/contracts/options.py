"""What every plugin is made of: frozen options, checked with a message that names the cause and the fix."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from string import Template
from typing import Any, ClassVar, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator
from pydantic_core import ErrorDetails

from evalcore.bundled import bundled
from evalcore.errors import Refusal, suggest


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
    """Raise it when the code changes results, so that stored trials count as stale."""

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


T = TypeVar("T", bound=Options)


def validate(cls: type[T], config: Mapping[str, Any], group: str = "") -> T:
    """Typed options, or a refusal that names every wrong option as the user would type it."""
    try:
        return cls.model_validate(config)
    except ValidationError as error:
        messages: dict[str, str] = {}
        for problem in error.errors():
            path, siblings = _locate(cls, problem["loc"])
            option = ".".join([group, *path] if group else path)
            # A union gives one problem for each of its types, and the first says enough.
            messages.setdefault(option, _explain(problem, option, siblings))
        raise Refusal("\n".join(messages.values())) from None


def _locate(cls: type[BaseModel], location: tuple[int | str, ...]) -> tuple[list[str], list[str]]:
    """An error's location without pydantic's union labels, and the options that belong at its last step."""
    parts = [str(part) for part in location]
    path: list[str] = []
    siblings: list[str] = []
    options: type[BaseModel] | None = cls
    for part in parts:
        if options is None:
            break
        is_union_label = part == options.__name__ or "[" in part or "-" in part
        if is_union_label:
            continue
        path.append(part)
        siblings = list(options.model_fields)
        options = _nested_options(options, part)
    return path or parts, siblings


def _nested_options(options: type[BaseModel], name: str) -> type[BaseModel] | None:
    """The class of a field that holds options of its own."""
    if name not in options.model_fields:
        return None
    annotation = options.model_fields[name].annotation
    for choice in (annotation, *get_args(annotation)):
        if isinstance(choice, type) and issubclass(choice, BaseModel):
            return choice
    return None


def _explain(problem: ErrorDetails, option: str, siblings: list[str]) -> str:
    if problem["type"] == "extra_forbidden":
        return f"There is no option '{option}'. {suggest(str(problem['loc'][-1]), siblings)}"
    if problem["type"] == "missing":
        return f"'{option}' is needed. Add {option}=... to the command."
    if problem["type"] == "value_error":
        return f"{option}: {problem['ctx']['error']}"
    return f"{option}={problem['input']!r} is not allowed. {problem['msg']}."
