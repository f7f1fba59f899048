"""Functions that `evalcore.run` was given, which no config can name. They last only as long as their run."""

import dis
import hashlib
import inspect
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, Literal, NamedTuple, TypeAlias

from evalcore.errors import Refusal, describe
from evalcore.identity import digest, file_digest
from evalcore.secrets import environment_secrets, without_secrets

Role: TypeAlias = Literal["agent", "judge"]

_given: dict[Role, "Given"] = {}
# A judge may count its calls or fill a cache. This leads from its digest after a run to the one before.
_digests_at_first: dict[str, str] = {}


class Given(NamedTuple):
    function: Callable[..., Any]
    name: str
    code: str  # a digest of all that it refers to
    pickle: Path | None  # of an agent, for its own process


def given_function(role: Role) -> Given | None:
    """The function that the present run was given as `agent=` or `judge=`, if any."""
    return _given.get(role)


@contextmanager
def giving(role: Role, function: Callable[..., Any]) -> Iterator[Given]:
    arguments = ("question", "tools") if role == "agent" else ("case",)
    try:
        inspect.signature(function).bind(*arguments)
    except (TypeError, ValueError):
        raise Refusal(f"{role}= must be a function that takes ({', '.join(arguments)}).") from None
    if role in _given:
        raise Refusal(f"Another run in this process was given a function as {role}=. Wait for it to end.")
    name = getattr(function, "__name__", "")
    code = _Code()
    with TemporaryDirectory() as folder:
        code_digest = digest(code.described(function))
        code_digest = _digests_at_first.get(code_digest, code_digest)
        pickle = _pickled(function, code.texts, Path(folder)) if role == "agent" else None
        _given[role] = Given(
            function, name if re.fullmatch(r"[A-Za-z]\w*", name) else role, code_digest, pickle
        )
        try:
            yield _given[role]
        finally:
            del _given[role]
            if role == "judge":  # an agent changes only its own process
                _digests_at_first[digest(_Code().described(function))] = code_digest


def _pickled(agent: Callable[..., Any], texts: Mapping[str, str], folder: Path) -> Path:
    import cloudpickle

    try:
        data = cloudpickle.dumps(agent)
    except Exception as error:
        raise Refusal(
            f"The agent runs in a process of its own, and what it refers to cannot be sent there "
            f"({describe(error)}). Make its clients and open its files inside the function."
        ) from error
    if without_secrets(texts) != texts or any(each.encode() in data for each in environment_secrets()):
        raise Refusal(
            "The agent holds an API key or another secret. Read it from os.environ inside the function."
        )
    path = folder / "agent.pickle"
    path.write_bytes(data)
    return path


class _Code:
    """Describes a function alike in every kernel, as a pickle does not: it holds cells' names and numbers."""

    def __init__(self) -> None:
        self.texts: dict[str, str] = {}  # the variables that hold text, by name
        self._seen: dict[int, object] = {}

    def described(self, value: Any) -> object:
        if isinstance(value, str | bytes | int | float | None):
            return repr(value)
        if isinstance(value, tuple):
            return [self.described(item) for item in value]
        if isinstance(value, set | frozenset):
            return sorted(digest(self.described(item)) for item in value)
        if id(value) in self._seen:
            return "seen"
        self._seen[id(value)] = value
        if isinstance(value, ModuleType):
            own_file = Path(getattr(value, "__file__", None) or "")
            is_own = own_file.is_file() and "site-packages" not in own_file.parts
            return value.__name__, file_digest(own_file) if is_own else None
        if isinstance(value, FunctionType | type) and (file := _file_of(value)):
            return value.__module__, value.__qualname__, file_digest(file)
        return self.described(self._parts(value))

    def _parts(self, value: Any) -> object:
        match value:
            case list():
                return tuple(value)
            case Mapping():
                self.texts |= {str(name): item for name, item in value.items() if isinstance(item, str)}
                return tuple(value.items())
            case CodeType():
                return value.co_code, value.co_consts, value.co_names
            case FunctionType():
                return value.__code__, value.__defaults__, value.__kwdefaults__, _variables_of(value)
            case MethodType():
                return value.__func__, value.__self__
            case partial():
                return value.func, value.args, value.keywords
            case staticmethod() | classmethod():
                return (value.__func__,)
            case property():
                return (value.fget,)
            case type():
                own = {name: item for name, item in vars(value).items() if _is_written_in_a_class(name, item)}
                return value.__qualname__, value.__bases__, own
        if hasattr(value, "__wrapped__"):
            return (value.__wrapped__,)
        if type(value).__module__ == "__main__" or "<locals>" in type(value).__qualname__:
            return type(value), getattr(value, "__dict__", None)
        return _state_of(value)


def _file_of(value: FunctionType | type) -> Path | None:
    """Where another process would import it from."""
    module = sys.modules.get(value.__module__)
    file = getattr(module, "__file__", None)
    is_importable = value.__module__ != "__main__" and getattr(module, value.__qualname__, None) is value
    return Path(file) if is_importable and file and Path(file).is_file() else None


def _variables_of(function: FunctionType) -> dict[str, Any]:
    codes = [function.__code__]
    for code in codes:
        codes += [each for each in code.co_consts if isinstance(each, CodeType)]
    steps = (step for code in codes for step in dis.get_instructions(code))
    loaded = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    names = sorted(loaded & function.__globals__.keys())
    return {name: function.__globals__[name] for name in names} | dict(
        inspect.getclosurevars(function).nonlocals
    )


def _is_written_in_a_class(name: str, value: object) -> bool:
    return isinstance(value, FunctionType) or not name.startswith("_")


def _state_of(value: object) -> str:
    """A library's object, such as a frame. A client cannot be saved, and counts by its type."""
    import cloudpickle

    try:
        return hashlib.sha256(cloudpickle.dumps(value)).hexdigest()
    except Exception:
        return type(value).__qualname__
