"""What a secret is, and how it is kept out of all that is stored, shown or sent.

A secret is an API key that was read, a URL's credentials, or a value that `is_secret` by its name: that of
a variable, an option or a header, or one within text, as in `MY_TOKEN=... cmd`.
"""

import json
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from pydantic.alias_generators import to_snake

from evalcore.errors import Refusal

MARK = "[key]"
URL_MARK = "***@"

# These three read a name in snake case.
_CREDENTIAL = re.compile(r"((api|access|secret|private)_?key|token|secret|passw(or)?d|authorization)$")
_MAYBE_A_CREDENTIAL = re.compile(r"(^|_)(key|token|secret|auth)(_|$)")
_ORDINARY = re.compile(
    r"(page|next|continuation|sort|cache|partition|primary|public|idempotency|max|stop|eos|(^|_)(no|use))"
    r"_(key|token)$|_(env|file|path|dir|id|name|url)$"
)

_REFERENCE = re.compile(r"\$([{(]|key\b|[A-Z_][A-Z0-9_]*$)")  # to a secret that is kept elsewhere
_SCHEME = r"(?:(?:Bearer|Basic|Token) )?"
_NAMED_IN_TEXT = re.compile(
    r"(?<![\w.-])(?=[\w.-]*(?:key|token|secret|passw|auth))"
    r"(?P<name>(?P<flag>--)?[\w.-]+)"
    r"""(?P<sign>=|["']?: ?|(?(flag) +(?!-)|(?!)))"""
    rf"""(?P<quote>\\?["'])?{_SCHEME}"""
    r"""(?=(?P<value>(?(quote).*?(?=(?P=quote))|[^\s"'`\\&;|)]+)))""",
    re.IGNORECASE,
)
# With no colon, the user's name is the credential.
_URL_CREDENTIALS = re.compile(r'(?<=://)(?P<user>[^/?#\s":@]*:)?(?P<password>[^/?#\s"]+)@')

_SHORTEST_SECRET = 6  # "false" and "EMPTY" are none
_SHORTEST_SOUGHT = 8  # a shorter one is hidden beside its name, but would be found in other text by chance
_SHORTEST_SOUGHT_WORD = 12  # local servers take a placeholder such as "anything"
_SHORTEST_GENERATED = 20


@lru_cache(maxsize=4096)  # each piece of config is set against the whole environment
def is_secret(name: str, value: str) -> bool:
    """Whether a value is a credential, going by the variable, option, flag or header that holds it."""
    if len(value) < _SHORTEST_SECRET or _REFERENCE.search(value) or is_hidden(value):
        return False
    name = name.rpartition(".")[2]
    words = to_snake(name)
    if _ORDINARY.search(words):
        return False
    is_variable_or_header = name.isupper() or "-" in name  # an option such as `answer_key` names a field
    if _CREDENTIAL.search(words) or (is_variable_or_header and words.endswith("_key")):
        return True
    return bool(_MAYBE_A_CREDENTIAL.search(words)) and _looks_generated(value)


def is_hidden(value: object) -> bool:
    """Whether a value holds a mark in place of a secret."""
    text = repr(value)
    return MARK in text or URL_MARK in text


def _looks_generated(value: str) -> bool:
    return len(value) >= _SHORTEST_GENERATED and _has_digit(value) and " " not in value


def _has_digit(value: str) -> bool:
    return any(character.isdigit() for character in value)


class _Values:
    """Values, each in every spelling that it could have in a URL or in JSON."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        self.spellings: dict[str, str] = {}  # the value that each spells, the longest spelling first
        for value in values:
            self.add(value)

    def add(self, value: str) -> None:
        shortest = _SHORTEST_SOUGHT_WORD if value.isalpha() else _SHORTEST_SOUGHT
        if len(value) < shortest or value in self.spellings:
            return
        escaped = json.dumps(value)[1:-1]
        in_urls = [quoted(value, errors="replace") for quoted in (quote, quote_plus)]
        new = [value, *in_urls, escaped, escaped.replace("/", r"\/")]
        spellings = self.spellings | dict.fromkeys(new, value)
        self.spellings = {text: spellings[text] for text in sorted(spellings, key=len, reverse=True)}

    def remove_from(self, text: str, sparing: Collection[str] = ()) -> str:
        for spelling, value in self.spellings.items():
            if value not in sparing:
                text = text.replace(spelling, MARK)
        return text


_api_keys = _Values()  # those that a run uses, and other values that a machine made
_passwords = _Values()  # the rest, which may be ordinary words
_in_the_gold: set[str] = set()


# The environment


def own_file(name: str) -> Path:
    """Where the user's `.env`, `conf` or `plugins` is: in the working directory, or nowhere.

    A sweep's folder may be someone else's, so nothing in it is the user's own.
    """
    here = Path.cwd()
    is_in_a_sweep = any(_is_a_sweep(folder) for folder in (here, *here.parents))
    return Path(os.devnull, name) if is_in_a_sweep else Path(name)


def _is_a_sweep(folder: Path) -> bool:
    with suppress(OSError, ValueError, TypeError, RecursionError):  # other tools have a sweep.json too
        return "cells" in json.loads((folder / "sweep.json").read_bytes())
    return False


def load_env() -> None:
    """Add `./.env.local`, then `./.env`, to the environment. What is already set wins."""
    for path in (own_file(".env.local"), own_file(".env")):
        if path.is_file():
            for name, value in _read_env(path).items():
                if value and not os.environ.get(name):
                    os.environ[name] = value
    for value in environment_secrets():
        (_api_keys if _looks_generated(value) else _passwords).add(value)


def _read_env(path: Path) -> dict[str, str | None]:
    import chardet
    from dotenv import dotenv_values

    try:
        encoding = chardet.detect(path.read_bytes())["encoding"]
        return dotenv_values(path, encoding=encoding, interpolate=False)
    except (OSError, UnicodeError) as error:
        raise Refusal(f"Cannot read {path}: {error}. Save it as UTF-8 that you may read.") from error


def read_api_key(variables: Iterable[str]) -> str:
    """The value of the first of these variables that is set, or "". From now on it is redacted."""
    for name in variables:
        if value := os.environ.get(name, "").strip():
            _api_keys.add(value)
            return value
    return ""


def environment_secrets() -> list[str]:
    variables = {name: value.strip() for name, value in os.environ.items()}
    return [
        value for name, value in variables.items() if value in _api_keys.spellings or is_secret(name, value)
    ]


# Config


class Secrets:
    """The secrets that some config holds, and those of the environment as it is now.

    Messages lose them from here on.
    """

    def __init__(self, config: Any = None) -> None:
        self._in_config: list[str] = []
        self._of_the_environment = _Values(environment_secrets())
        _map_named(config, self._find)
        self._sought = _Values(self._in_config)
        for value in (*self._in_config, *self._of_the_environment.spellings.values()):
            _passwords.add(value)

    def __contains__(self, value: str) -> bool:
        return value in self._in_config or value in self._of_the_environment.spellings

    def hide(self, data: Any) -> Any:
        """A copy of plain data with a mark in place of each secret."""
        return _map_named(data, self._hide)

    def redact_from_replies(self) -> None:
        """For config that is about to be used, since a vendor or an agent may repeat what it is given."""
        for value in self._in_config:
            _api_keys.add(value)

    def _find(self, name: str, text: str) -> str:
        found = [text[start:end] for start, end in _places(name, text)]
        found += [match["password"] for match in _URL_CREDENTIALS.finditer(text)]
        found += [value for value in self._of_the_environment.spellings if value in text]
        for value in found:
            if not _REFERENCE.search(value):
                self._in_config += [value, unquote(value)]
        return text

    def _hide(self, name: str, text: str) -> str:
        text = _URL_CREDENTIALS.sub(rf"\g<user>{URL_MARK}", text)
        text = _without_named_secrets(name, self._of_the_environment.remove_from(text))
        return self._sought.remove_from(text)


def without_secrets(data: Any) -> Any:
    """A copy of plain data with a mark in place of its own secrets, and of the environment's."""
    return Secrets(data).hide(data)


def _map_named(data: Any, change: Callable[[str, str], str], name: str = "") -> Any:
    """A copy of plain data with each text changed. An item of a list is named by the flag before it."""
    if isinstance(data, Mapping):
        return {inner: _map_named(value, change, str(inner)) for inner, value in data.items()}
    if isinstance(data, list | tuple):
        names = [name, *(item if _is_flag(item) else name for item in data)]
        return [_map_named(item, change, item_name) for item, item_name in zip(data, names, strict=False)]
    if isinstance(data, str):
        return change("" if _is_flag(data) and _is_flag(name) else name, data)
    if isinstance(data, int) and is_secret(name, str(data)):  # a password of digits
        return change(name, str(data))
    return data


def _is_flag(word: object) -> bool:
    return isinstance(word, str) and word.startswith("--") and "=" not in word


def _places(name: str, text: str) -> list[tuple[int, int]]:
    """Where the secrets are: the whole text if its name says so, or else each value that is named in it."""
    value = re.sub(f"^{_SCHEME}", "", text)
    if is_secret(name, value):
        return [(len(text) - len(value), len(text))]
    places: list[tuple[int, int]] = []
    for match in _NAMED_IN_TEXT.finditer(text):
        is_within_the_last = bool(places) and match.start() < places[-1][1]
        if is_secret(match["name"], match["value"]) and not is_within_the_last and not _is_prose(match):
            places.append(match.span("value"))
    return places


def _is_prose(match: re.Match[str]) -> bool:
    """As in "Password: case-sensitive", or "API_KEY: required"."""
    if ":" not in match["sign"] or _has_digit(match["value"]):
        return False
    return match["name"].isalpha() or len(match["value"]) < _SHORTEST_SOUGHT_WORD


def _without_named_secrets(name: str, text: str) -> str:
    for start, end in reversed(_places(name, text)):
        text = text[:start] + MARK + text[end:]
    return text


# Replies and messages


def spare_the_gold(gold: str) -> None:
    """A value that stands in this run's gold is a right answer, and redacting it would change a score."""
    _in_the_gold.clear()
    gold = gold.casefold()
    _in_the_gold.update(value for value in _api_keys.spellings.values() if value.casefold() in gold)


def redact(text: str) -> str:
    """A reply, or other text that may be graded, without any API key that this process knows."""
    return _api_keys.remove_from(text, sparing=_in_the_gold)


def redact_record(text: str) -> str:
    """Stored text that is passed on. It has been graded, so it loses every secret that this process knows."""
    return _passwords.remove_from(_api_keys.remove_from(without_url_password(text)))


def redact_message(text: str) -> str:
    """An error or a warning. Unlike a web page, it also loses whatever it names as a secret."""
    return _without_named_secrets("", redact_record(text))


def without_url_password(text: str) -> str:
    return _URL_CREDENTIALS.sub("", text) if "@" in text else text
