"""YAML without its guesses: `no`, `007` and `1.10` stay what they say."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from evalcore.errors import Refusal
from evalcore.inputs import limits

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_NO_BREAK_AFTER_KEY = re.compile(r"^([ -]*\w+:)\xa0", re.MULTILINE)  # from copying off a web page
_NOTHING = ("", "~", "null")
_COLLECTION_SIZE = 10  # of an empty list or mapping, in characters that take as much to hold


def yaml_values(text: str, path: Path) -> list[tuple[int, Any]]:
    """Each document with the line that it starts on."""
    with _explained(path):
        return list(_Builder(_NO_BREAK_AFTER_KEY.sub(r"\1 ", text), path).documents())


def typed_yaml(text: str, path: Path) -> Any:
    yaml_values(text, path)  # for its limits, which PyYAML lacks
    with _explained(path):
        return yaml.load(text, _LOADER)


class _Builder:
    """Builds values from the parser's events, which is also several times faster than `yaml.load`."""

    def __init__(self, text: str, path: Path) -> None:
        self.path = path
        self.next_event: Any = _LOADER(text).get_event
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.size = 0  # with every alias written out

    def documents(self) -> Iterator[tuple[int, Any]]:
        while event := self.next_event():
            if isinstance(event, yaml.DocumentStartEvent):
                first = self.next_event()
                value = self.value(first, 0)
                if value is not None:
                    yield first.start_mark.line + 1, value

    def value(self, event: Any, depth: int) -> Any:
        """The value that starts with an event."""
        size_before = self.size
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            is_bare_null = event.value in _NOTHING and not event.style
            value = None if is_bare_null else event.value
            self.size += len(event.value) + 1
        elif isinstance(event, yaml.AliasEvent):
            return self.alias(event)
        elif depth >= limits.MAX_DEPTH:
            raise limits.too_deep(self.where(event))
        else:
            value = self.mapping(depth) if isinstance(event, yaml.MappingStartEvent) else self.sequence(depth)
            self.size += _COLLECTION_SIZE
        if event.anchor:
            self.anchors[event.anchor] = value, self.size - size_before
        return value

    def events_until(self, end: type) -> Iterator[Any]:
        event = self.next_event()
        while not isinstance(event, end):
            yield event
            event = self.next_event()

    def sequence(self, depth: int) -> list[Any]:
        return [self.value(event, depth + 1) for event in self.events_until(yaml.SequenceEndEvent)]

    def mapping(self, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for event in self.events_until(yaml.MappingEndEvent):
            name = str(self.value(event, depth + 1))
            value = self.value(self.next_event(), depth + 1)
            if name == "<<":
                others = value if isinstance(value, list) else [value]
                for other in others:
                    if isinstance(other, dict):
                        merged = other | merged
            elif name in own:
                raise Refusal(f"{self.where(event)} gives '{name}' a second time. Is a '- ' missing?")
            else:
                own[name] = value
        return merged | own

    def alias(self, event: Any) -> Any:
        if event.anchor not in self.anchors:
            raise Refusal(f"{self.where(event)}: nothing is named &{event.anchor}. Put the text in quotes.")
        value, size = self.anchors[event.anchor]
        self.size += size * 20 + 20  # a value costs far more to hold than its characters
        if self.size > limits.MAX_BYTES:
            raise limits.too_large(f"{self.path}, with its aliases written out,")
        return value

    def where(self, event: Any) -> str:
        return f"{self.path}, line {event.start_mark.line + 1}"


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{path}, line {mark.line + 1}" if mark else path
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        if "nesting depth" in problem:  # the parser's own limit, met while it looks ahead
            raise limits.too_deep(where) from None
        raise Refusal(
            f"{where} is not valid YAML: {problem}. Indent with spaces, and put text that holds a colon "
            "or starts with a symbol in quotes."
        ) from None
