"""API keys: read from the environment, and kept out of everything that we write or send on."""

import codecs
import io
import json
import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from urllib.parse import quote, quote_plus

from evalcore.errors import Refusal

_SECRET_NAME = re.compile(r"(_API_KEY|_TOKEN|_SECRET|PASSWORD)$")
_WINDOWS_ASSIGNMENT = re.compile(r"(?im)^[ \t]*(set[ \t]+|\$env:)")  # as in cmd and PowerShell
_URL_PASSWORD = re.compile(r"(?<=://)[^/\s:@]*:[^/\s]*@")
_SHORTEST_SECRET = 8
_SHORTEST_SECRET_WORD = 12  # local servers take a placeholder such as "anything"
_SHORTEST_GENERATED = 20


class _Secrets:
    """Values, each in every spelling that it could have in a URL or in JSON."""

    def __init__(self) -> None:
        self.spellings: dict[str, str] = {}  # the value that each spells, the longest spelling first

    def add(self, value: str) -> None:
        shortest = _SHORTEST_SECRET_WORD if value.isalpha() else _SHORTEST_SECRET
        if len(value) < shortest or value in self.spellings:
            return
        escaped = json.dumps(value)[1:-1]
        new = [value, quote(value), quote_plus(value), escaped, escaped.replace("/", r"\/")]
        spellings = self.spellings | dict.fromkeys(new, value)
        self.spellings = {text: spellings[text] for text in sorted(spellings, key=len, reverse=True)}

    def remove_from(self, text: str, sparing: Collection[str] = ()) -> str:
        for spelling, value in self.spellings.items():
            if value not in sparing:
                text = text.replace(spelling, "[key]")
        return text


_api_keys = _Secrets()  # those that were read for a service, and other values that a machine made
_passwords = _Secrets()  # the rest, which may be ordinary words
_in_the_gold: set[str] = set()


def load_env() -> None:
    """Add `./.env.local`, then `./.env`, to the environment. What is already set wins."""
    for path in (Path(".env.local"), Path(".env")):
        if path.is_file():
            for name, value in _read_env(path).items():
                if value and not os.environ.get(name):
                    os.environ[name] = value
    for name, value in os.environ.items():
        if _SECRET_NAME.search(name):
            secrets = _api_keys if _looks_generated(value.strip()) else _passwords
            secrets.add(value.strip())


def _looks_generated(value: str) -> bool:
    has_digit = any(character.isdigit() for character in value)
    return len(value) >= _SHORTEST_GENERATED and has_digit and " " not in value


def _read_env(path: Path) -> dict[str, str | None]:
    from dotenv import dotenv_values

    try:
        data = path.read_bytes()
    except OSError as error:
        raise Refusal(f"Cannot read {path}: {error.strerror}. Fix its permissions, or remove it.") from error
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if is_utf16 else "utf-8-sig", errors="replace")
    text = _WINDOWS_ASSIGNMENT.sub("", "\n".join(text.splitlines()))
    return dict(dotenv_values(stream=io.StringIO(text), interpolate=False))


def read_api_key(variables: Iterable[str]) -> str:
    """The value of the first of these variables that is set, or "". From now on it is redacted."""
    for name in variables:
        if value := os.environ.get(name, "").strip():
            _api_keys.add(value)
            return value
    return ""


def spare_the_gold(gold: str) -> None:
    """A value that stands in this run's gold is a right answer, and redacting it would change a score."""
    _in_the_gold.clear()
    gold = gold.casefold()
    _in_the_gold.update(value for value in _api_keys.spellings.values() if value.casefold() in gold)


def redact(text: str) -> str:
    """A reply, or other text that may be graded, without any API key that this process knows."""
    return _api_keys.remove_from(text, sparing=_in_the_gold)


def redact_message(text: str) -> str:
    """An error or a warning. It is never graded, so it loses every secret of the environment."""
    return without_url_password(_passwords.remove_from(_api_keys.remove_from(text)))


def without_url_password(text: str) -> str:
    return _URL_PASSWORD.sub("", text) if "@" in text else text
