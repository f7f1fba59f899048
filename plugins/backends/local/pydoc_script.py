"""A script that prints this interpreter's documentation as JSON: text by dotted name.

It runs in an interpreter of its own, so that its imports touch nothing in ours, and so that nothing which
patches the standard library in ours can change the corpus. It may import only the standard library.
"""

import importlib
import inspect
import json
import sys
from collections.abc import Iterable, Iterator

MODULES = """
    builtins abc argparse array ast asyncio base64 bisect bz2 calendar cmath codecs collections
    concurrent.futures configparser contextlib copy csv dataclasses datetime decimal difflib email.utils enum
    filecmp fnmatch fractions functools gc getpass glob graphlib gzip hashlib heapq hmac html http.client
    inspect io ipaddress itertools json keyword logging logging.handlers lzma math mimetypes operator os
    os.path pathlib pickle platform pprint queue random re sched secrets shlex shutil socket sqlite3
    statistics string struct subprocess sys tarfile tempfile textwrap threading time timeit tomllib traceback
    types typing unicodedata unittest unittest.mock urllib.parse uuid warnings weakref zipfile zlib
"""


def pages() -> dict[str, str]:
    """The public docstrings of `MODULES`, and the language reference that `help()` shows."""
    from pydoc_data.topics import topics

    texts = {}
    for name, value in _public_objects().items():
        docstring = inspect.getdoc(value)
        if docstring:
            texts[name] = f"{name}{_signature(value)}\n{docstring}"
    for topic, text in sorted(topics.items()):
        texts[f"reference/{topic}"] = text
    return texts


def _public_objects() -> dict[str, object]:
    """The modules, their members and their classes' members, by dotted name."""
    objects: dict[str, object] = {}
    for module in MODULES.split():
        objects.update(_module_and_members(module))
    classes = {name: value for name, value in objects.items() if inspect.isclass(value)}
    listed = set(classes.values())
    for name, cls in classes.items():
        objects.update(_members(cls, f"{name}.", _own_names(cls, listed)))
    return objects


def _own_names(cls: type, listed: set[type]) -> set[str]:
    """What a class inherits from a listed one is left out, as it would only fill the hits with copies."""
    names = set(dir(cls))
    for base in listed.intersection(cls.__mro__[1:]):
        names -= set(dir(base))
    return names | set(vars(cls))


def _module_and_members(name: str) -> Iterator[tuple[str, object]]:
    try:
        module = importlib.import_module(name)
    except ImportError:  # some builds lack bz2 or lzma
        return
    yield name, module
    prefix = "" if name == "builtins" else f"{name}."
    yield from _members(module, prefix, getattr(module, "__all__", dir(module)))


def _members(owner: object, prefix: str, names: Iterable[str]) -> Iterator[tuple[str, object]]:
    for name in sorted(names):
        if name.startswith("_"):
            continue
        value = getattr(owner, name, None)
        if callable(value) or inspect.isdatadescriptor(value):
            yield prefix + name, value


def _signature(value: object) -> str:
    try:
        signature = inspect.signature(value)  # type: ignore[arg-type]
    except (TypeError, ValueError, AttributeError):
        return ""
    parameters = [
        parameter.replace(annotation=parameter.empty, default=_shown(parameter.default))
        for parameter in signature.parameters.values()
        if parameter.name != "self"
    ]
    return str(inspect.Signature(parameters)).replace("=Ellipsis", "=...")


def _shown(default: object) -> object:
    """Only a plain default is shown. Any other may print a memory address, a path or the environment."""
    if default is None or default is inspect.Parameter.empty:
        return default
    is_number = type(default) in (bool, int, float)
    is_short_text = type(default) in (str, bytes) and len(repr(default)) <= 16
    if is_number or is_short_text:
        return default
    return ...


if __name__ == "__main__":
    json.dump(pages(), sys.stdout)
