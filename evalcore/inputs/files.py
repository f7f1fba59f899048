"""From a path to bytes, from bytes to text, and from text to the values of JSON or YAML."""

import codecs
import gzip
import io
import json
import logging
import re
import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from evalcore.errors import Refusal, did_you_mean
from evalcore.inputs.table import MAX_BYTES, check_size, too_deep

log = logging.getLogger("evalcore")

_GZIP = b"\x1f\x8b"
_NOT_TEXT = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file",
    b"PK\x03\x04": "a zip archive or an office document",
    _GZIP: "compressed with gzip twice",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard",
    b"\xfd7zXZ": "compressed with xz",
    b"%PDF-": "a PDF",
    b"{\\rtf": "rich text",
    b"version https://git-lfs": "a Git LFS pointer, not the data",
}
# What editors and spreadsheets save. With rarer ones to choose from, chardet misreads more of these.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "mac-roman", "cp874"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "koi8-r", "cp866"),
    *("cp932", "euc-jp", "gb18030", "big5", "cp949"),
)
_LEAST_CONFIDENCE = 0.01  # a right guess gets more from a single word, and damaged UTF-8 gets less
_CLEAR_LEAD = 2  # a guess with this many times the confidence of any other reading is right
# What a Mac's letters become in Windows-1252: a capital or a symbol inside a word, as in "JosŽ".
_GARBLED_WORD = re.compile(r"[a-z][À-ÖØ-ÞŠŒŽŸƒˆ˜¿]|[A-Za-z][‚„†‡‰‹›Ÿ][a-z]")
_NOT_ASCII = re.compile(rb"[\x80-\xff]+")
_WESTERN_UTF8 = re.compile(rb"[\xc2\xc3\xe2]")  # how its accented letters and punctuation start

_FENCED = re.compile(r"(\s*)```\w*(\n.*)```\s*", re.DOTALL)
_JSON_START = re.compile(r'\s*(\{\s*"[^"\n]*"\s*:|\[\s*[{\[]|\[\s*"[^"\n]*"\s*,)')
# The group is a stretch to keep, which takes in whole strings.
_COMMENT_OR_LAST_COMMA = re.compile(
    r'((?:[^"/,]+|"[^"\\]*(?:\\.[^"\\]*)*"|,(?!\s*[\]}])){1,1000})|//.*|/\*.*?\*/|,'
)
_NEXT_VALUE = re.compile(r"[^\s,\ufeff\x1e]")
_NO_BREAK_AFTER_KEY = re.compile(r"^([ -]*\w+:)\xa0", re.MULTILINE)  # from copying off a web page


def read_text(path: Path) -> str:
    """A file's text, whatever its encoding, with `\\n` for every line end."""
    return decode(read_bytes(path), path)


def read_data(path: Path) -> Any:
    """A JSON or YAML document, with numbers and booleans as such. JSON may have trailing commas."""
    text = unfenced(read_text(path))
    values = list((json_values if is_json(text, path) else yaml_values)(text, path, typed=True))
    if len(values) > 1:
        raise Refusal(f"{path} should hold one document, and holds {len(values)}.")
    return values[0][1] if values else None


def format_suffix(path: Path) -> str:
    """The suffix that names a file's format: `.csv` for `A.CSV`, and for `a.csv.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_bytes(path: Path) -> bytes:
    """A file's content, unpacked if it is gzipped."""
    try:
        check_size(path, size=path.stat().st_size)
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)  # a pipe has no size
        if data.startswith(_GZIP):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise Refusal(f"{path} is a damaged or cut-off gzip file. Save or download it again.") from None
    except FileNotFoundError:
        hint = did_you_mean(path.name, (file.name for file in path.parent.glob("*")))
        raise Refusal(f"There is no file {path}. {hint or 'Check the path.'}") from None
    except IsADirectoryError:
        raise Refusal(f"{path} is a folder. Name a file in it.") from None
    except OSError as error:
        raise Refusal(f"{path} cannot be read: {error.strerror}.") from None
    check_size(path, size=len(data))
    return data


def decode(data: bytes, path: Path, encoding: str | None = None) -> str:
    for start, kind in _NOT_TEXT.items():
        if data.startswith(start):
            raise Refusal(f"{path} is {kind}. Save its content as plain text, such as CSV in UTF-8.")
    encoding = encoding or _detected_encoding(data, path)
    try:
        text = data.decode(encoding)
    except LookupError:
        raise Refusal(f"There is no encoding {encoding!r}. Name one such as utf-8 or cp1252.") from None
    except UnicodeError as error:
        line = data[: getattr(error, "start", 0)].count(b"\n") + 1
        raise Refusal(f"{path}, line {line} is not valid {encoding}. Save the file as UTF-8.") from None
    # Some Windows tools double the carriage return, and DOS ended a file with Ctrl-Z.
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text.lstrip("\ufeff").rstrip("\x00\x1a")


def _detected_encoding(data: bytes, path: Path) -> str:
    """A code page is taken only where no other reading is likely, or where Windows-1252 gives sound words."""
    import chardet

    best, *others = chardet.detect_all(
        data,
        ignore_threshold=True,
        max_bytes=len(data) or 1,
        include_encodings=_ENCODINGS,
        prefer_superset=False,
    )
    encoding = best["encoding"]
    if encoding is None or best["confidence"] < _LEAST_CONFIDENCE:
        return "UTF-8"
    if encoding.lower().startswith(("ascii", "utf-")):
        return encoding
    if _holds_utf8(data, encoding):
        return "UTF-8"
    text = data.decode(encoding, "replace")
    if text != data.decode("cp1252", "replace") or _GARBLED_WORD.search(text):
        rivals = [
            each["encoding"] for each in others if each["confidence"] * _CLEAR_LEAD > best["confidence"]
        ]
        _check_alike(data, path, [encoding, *filter(None, rivals)])
    log.info("%s: reading it as %s.", path.name, encoding)
    return encoding


def _check_alike(data: bytes, path: Path, encodings: list[str]) -> None:
    readings: dict[str, str] = {}  # the likeliest encoding that gives each text
    for encoding in encodings:
        readings.setdefault(data.decode(encoding, "replace"), encoding)
    for words in zip(*map(str.split, readings), strict=False):
        if len(set(words)) > 1:
            shown = [f"{word[-40:]!r} in {name}" for word, name in zip(words, readings.values(), strict=True)]
            raise Refusal(
                f"{path} is not UTF-8, and its encoding is in doubt: it has {', or '.join(shown)}. "
                "Save it as UTF-8, or for a dataset add dataset.encoding=NAME."
            )


def _holds_utf8(data: bytes, guess: str) -> bool:
    """Whether more of it is UTF-8 than chance explains. No one encoding can read such a file."""
    runs = _NOT_ASCII.findall(data)
    sound = [run for run in runs if "\ufffd" not in run.decode(errors="replace")]
    is_western = codecs.lookup(guess).name in ("cp1252", "mac-roman")
    return len(sound) > len(runs) / 10 or (is_western and any(map(_WESTERN_UTF8.match, sound)))


def unfenced(text: str) -> str:
    """The text without the Markdown fence that copying from a chat leaves. Lines keep their numbers."""
    fenced = _FENCED.fullmatch(text)
    return fenced[1] + fenced[2] if fenced else text


def is_yaml(path: Path) -> bool:
    return format_suffix(path) in (".yaml", ".yml")


def is_json(text: str, path: Path) -> bool:
    if format_suffix(path) in (".json", ".jsonl", ".ndjson"):
        return True
    return not is_yaml(path) and bool(_JSON_START.match(text))


def json_values(text: str, path: Path, *, typed: bool = False) -> Iterator[tuple[int, Any]]:
    """Each top-level value with the line that it starts on: one for JSON, many for JSON Lines."""
    check_size(path, rows=text.count("}\n{"))
    number = None if typed else str
    decoder = json.JSONDecoder(
        parse_int=number, parse_float=number, parse_constant=number, object_pairs_hook=_mapping, strict=False
    )
    text = "".join(filter(None, _COMMENT_OR_LAST_COMMA.split(text)))
    line = 1
    start = end = 0
    try:
        while found := _NEXT_VALUE.search(text, end):
            line += text.count("\n", start, found.start())
            start = found.start()
            value, end = decoder.raw_decode(text, start)
            yield line, value
    except json.JSONDecodeError as error:
        raise Refusal(
            f"{path}, line {error.lineno}, column {error.colno} is not valid JSON: "
            f"{error.msg.removesuffix(' at').lower()}. Correct it there or just before."
        ) from None
    except RecursionError:
        raise too_deep(path) from None
    except ValueError as error:
        raise Refusal(f"{path}: {error}") from None


def _mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        for name, value in pairs:
            if mapping[name] != value:
                raise ValueError(f"the name '{name}' is given twice, once as {value!r:.60}. Keep one.")
    return mapping


class _TextLoader(yaml.CSafeLoader):
    """Like `yaml.BaseLoader`, it leaves `no`, `007` and `1.10` as text. Unlike it, it knows null and `<<`."""

    yaml_implicit_resolvers = {
        None: [
            ("tag:yaml.org,2002:null", re.compile("(~|null|)$")),
            ("tag:yaml.org,2002:merge", re.compile("<<$")),
        ]
    }

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        if isinstance(node, yaml.ScalarNode):  # whatever its tag
            return None if node.tag.endswith(":null") else node.value
        return super().construct_object(node, deep)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        return {str(name): value for name, value in super().construct_mapping(node, deep).items()}


def yaml_values(text: str, path: Path, *, typed: bool = False) -> Iterator[tuple[int, Any]]:
    """Each document with the line that it starts on."""
    try:
        loader = (yaml.CSafeLoader if typed else _TextLoader)(_NO_BREAK_AFTER_KEY.sub(r"\1 ", text))
        while loader.check_node() and (node := loader.get_node()):
            _check_yaml(node, path)
            if (value := loader.construct_document(node)) is not None:
                yield node.start_mark.line + 1, value
    except RecursionError:
        raise too_deep(path) from None
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{path}, line {mark.line + 1}" if mark else path
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        raise Refusal(
            f"{where} is not valid YAML: {problem}. Indent with spaces, and put text that holds a colon "
            "or starts with a symbol in quotes."
        ) from None


def _check_yaml(document: yaml.Node, path: Path) -> None:
    """PyYAML lets a second value for a name replace the first, and lets aliases grow to any size."""

    @cache
    def size(node: yaml.Node) -> int:
        """About the bytes that it takes to hold, with every alias written out."""
        if isinstance(node, yaml.ScalarNode):
            return 20 + len(node.value)
        if isinstance(node, yaml.SequenceNode):
            return 100 + sum(map(size, node.value))
        first_with_name: dict[str, yaml.Node] = {}
        for name, _ in node.value:
            if isinstance(name.value, str) and first_with_name.setdefault(name.value, name) is not name:
                where = f"{path}, line {name.start_mark.line + 1}"
                raise Refusal(f"{where} gives '{name.value}' a second time. Is a '- ' missing?")
        return 100 + sum(size(name) + size(value) for name, value in node.value)

    check_size(f"{path}, with its aliases written out,", size=size(document))
