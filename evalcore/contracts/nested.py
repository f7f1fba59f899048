"""Nested mappings, as config and request fields are: merging them, and naming their values by dotted path."""

from collections.abc import Callable, Mapping
from typing import Any


def merged(base: Mapping[Any, Any], changes: Mapping[Any, Any]) -> dict[Any, Any]:
    """`base` with `changes` laid over it. Two mappings are merged, and any other value replaces."""
    result = dict(base)
    for name, value in changes.items():
        below = base.get(name)
        if isinstance(value, Mapping) and isinstance(below, Mapping):
            result[name] = merged(below, value)
        else:
            result[name] = value
    return result


def without_nulls(mapping: Mapping[Any, Any]) -> dict[Any, Any]:
    """The mapping without its nulls, or those of the mappings within it."""
    result = {}
    for name, value in mapping.items():
        if isinstance(value, Mapping):
            result[name] = without_nulls(value)
        elif value is not None:
            result[name] = value
    return result


def flatten(mapping: Mapping[Any, Any], prefix: str = "") -> dict[str, Any]:
    """Each value by its dotted path, as an override names it. An empty mapping counts as a value."""
    flat: dict[str, Any] = {}
    for name, value in mapping.items():
        if isinstance(value, Mapping) and value:
            flat |= flatten(value, f"{prefix}{name}.")
        else:
            flat[f"{prefix}{name}"] = value
    return flat


def null_paths(mapping: Mapping[Any, Any], prefix: str) -> list[str]:
    return sorted(path for path, value in flatten(mapping, prefix).items() if value is None)


def map_text(value: Any, change: Callable[[str], str]) -> Any:
    """A copy of plain data with each string value changed. Names in mappings are left alone."""
    if isinstance(value, Mapping):
        return {name: map_text(item, change) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [map_text(item, change) for item in value]
    if isinstance(value, str):
        return change(value)
    return value
