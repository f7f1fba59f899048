"""JSON and YAML, either typed as usual or with every scalar left as the text that was written."""

import json
import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from evalcore.errors import Refusal
from evalcore.inputs import limits
from evalcore.inputs.formats.files import format_suffix, read_text
from evalcore.inputs.formats.yaml_text import typed_yaml

_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
_COMMENT = re.compile(rf"({_STRING})|(?://|#)[^\n]*|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*[\]}}])", re.DOTALL)
_BETWEEN_VALUES = re.compile(r"[\s,\ufeff\x1e]*")


def read_data(path: Path) -> Any:
    """A JSON or YAML document, with numbers and booleans as such. JSON may have trailing commas."""
    text = unfenced(read_text(path))
    suffix = format_suffix(path)
    is_yaml = suffix in (".yaml", ".yml") or (suffix != ".json" and not is_json(text))
    if is_yaml:
        return typed_yaml(text, path)
    values = json_values(text, path, verbatim=False)
    if len(values) != 1:
        raise Refusal(f"{path} should hold one JSON document, and holds {len(values)}.")
    _, document = values[0]
    return document


def unfenced(text: str) -> str:
    """The text without the Markdown fence that copying from a chat leaves. Lines keep their numbers."""
    fenced = re.fullmatch(r"(\s*)```\w*(\n.*)```\s*", text, re.DOTALL)
    return fenced[1] + fenced[2] if fenced else text


def is_json(text: str) -> bool:
    return bool(re.match(r'\s*(\{\s*"[^"\n]*"\s*:|\[\s*[{\[]|\[\s*"[^"\n]*"\s*,)', text))


def json_values(text: str, path: Path, *, verbatim: bool = True) -> list[tuple[int, Any]]:
    """Each top-level value with the line that it starts on: one for JSON, many for JSON Lines."""
    limits.check_rows(text.count("}\n{"), path)  # JSON Lines, before any of it is parsed
    number = str if verbatim else None
    decoder = json.JSONDecoder(
        parse_int=number, parse_float=number, parse_constant=number, object_pairs_hook=_mapping, strict=False
    )
    try:
        try:
            return list(_values(text, decoder, path))
        except json.JSONDecodeError:
            without_comments = _COMMENT.sub(_blank, text)
            tidied = _TRAILING_COMMA.sub(_blank, without_comments)
            return list(_values(tidied, decoder, path))
    except json.JSONDecodeError as error:
        raise Refusal(
            f"{path}, line {error.lineno}, column {error.colno} is not valid JSON: "
            f"{error.msg.removesuffix(' at').lower()}. Correct it there or just before."
        ) from None
    except RecursionError:
        raise limits.too_deep(path) from None
    except ValueError as error:
        raise Refusal(f"{path}: {error}") from None


def _values(text: str, decoder: json.JSONDecoder, path: Path) -> Iterator[tuple[int, Any]]:
    line = 1
    start = 0
    end = 0
    for rows in count(1):
        gap = _BETWEEN_VALUES.match(text, end)
        assert gap
        if gap.end() == len(text):
            return
        line += text.count("\n", start, gap.end())
        start = gap.end()
        value, end = decoder.raw_decode(text, start)
        limits.check_rows(rows, path)
        yield line, value


def _mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        for name, value in pairs:
            if mapping[name] != value:
                raise ValueError(f"the name '{name}' is given twice, once as {value!r:.60}. Keep one.")
    return mapping


def _blank(match: re.Match[str]) -> str:
    """A string as it is, and anything else as spaces, so that an error's position stays true."""
    return match[1] or re.sub(r"[^\n]", " ", match[0])
