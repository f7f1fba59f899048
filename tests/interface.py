"""Prints the public interface, a line for each part. A release adds them to `released_interface.txt`."""

import dataclasses
import enum
import inspect
import typing
from importlib import import_module
from pathlib import Path

import typer
from pydantic import BaseModel

import evalcore
import evalcore.testing
from evalcore import registry
from evalcore.cli.help import COMMANDS
from evalcore.settings import Settings

CONF = Path(evalcore.__file__).parent.parent / "conf"


def parameters(name, function):
    """One that may be given by position has its place beside it."""
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        yield f"{name}({parameter.name})"
        if parameter.kind == parameter.POSITIONAL_OR_KEYWORD:
            yield f"{name}({parameter.name} at {place})"


def members(name, cls):
    found = {member for member in dir(cls) if not member.startswith("_")}
    for library_base in (BaseModel, Exception, str, tuple):
        if issubclass(cls, library_base):
            found -= set(dir(library_base))
    if issubclass(cls, BaseModel):
        found |= set(cls.model_fields)
    if issubclass(cls, enum.Enum):
        found |= set(cls.__members__)
    if dataclasses.is_dataclass(cls):
        found |= {field.name for field in dataclasses.fields(cls)}
    for member in found:
        yield f"{name}.{member}"
        value = getattr(cls, member, None)
        if inspect.isroutine(value) and callable(value):
            yield from parameters(f"{name}.{member}", value)
    if not issubclass(cls, BaseModel | enum.Enum) and inspect.isfunction(cls.__init__):
        yield from parameters(name, cls.__init__)


def python_names():
    for module in (evalcore, evalcore.testing):
        for short_name in module.__all__:
            name = f"{module.__name__}.{short_name}"
            value = getattr(module, short_name)
            yield name
            if inspect.isfunction(value):
                yield from parameters(name, value)
            elif inspect.isclass(value) and not typing.get_origin(value):
                yield from members(name, value)


def config_keys():
    yield from (f"setting {name}" for name in Settings.model_fields)
    yield from (f"preset {path.parent.name}={path.stem}" for path in CONF.glob("*/*.yaml"))
    for kind in (evalcore.Backend, evalcore.Loader, evalcore.Solver, evalcore.Judge, evalcore.Exporter):
        for name in registry.names(kind):
            yield f"{kind.__name__} {name}"
            options = registry.find(kind, name).model_fields
            yield from (f"{kind.__name__} {name}.{option}" for option in options)


def commands():
    for name in COMMANDS:
        app = typer.Typer(add_completion=False)
        app.command()(import_module(f"evalcore.cli.commands.{name.replace('-', '_')}").command)
        yield f"command {name}"
        for parameter in typer.main.get_command(app).params:
            yield from (f"command {name} {flag}" for flag in parameter.opts if flag.startswith("-"))


def interface():
    return {*python_names(), *config_keys(), *commands()}


if __name__ == "__main__":
    print(*sorted(interface()), sep="\n")
