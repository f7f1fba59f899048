"""API keys: read from the environment, and kept out of everything that we write or send on."""

import codecs
import io
import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote, quote_plus

from evalcore.errors import Refusal

_SECRET_NAME = re.compile(r"(_API_KEY|_TOKEN|_SECRET|PASSWORD)$")
_secrets: list[str] = []


def load_env() -> None:
    """Add `./.env.local`, then `./.env`, to the environment. What is already set wins."""
    for path in (Path(".env.local"), Path(".env")):
        if path.is_file():
            for name, value in _read_env(path).items():
                if value and not os.environ.get(name):
                    os.environ[name] = value
    for name, value in os.environ.items():
        if _SECRET_NAME.search(name):
            _remember(value.strip())


def _read_env(path: Path) -> dict[str, str | None]:
    from dotenv import dotenv_values

    try:
        data = path.read_bytes()
    except OSError as error:
        raise Refusal(f"Cannot read {path}: {error.strerror}. Fix its permissions, or remove it.") from error
    utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if utf16 else "utf-8-sig", errors="replace")
    text = re.sub(r"(?im)^[ \t]*(set[ \t]+|\$env:)", "", "\n".join(text.splitlines()))  # cmd, PowerShell
    return dict(dotenv_values(stream=io.StringIO(text), interpolate=False))


def read_api_key(variables: Iterable[str]) -> str:
    """The value of the first of these variables that is set, or "". From now on it is redacted."""
    for name in variables:
        if value := os.environ.get(name, "").strip():
            _remember(value)
            return value
    return ""


def _remember(value: str) -> None:
    # Local servers take a placeholder such as "anything", and redacting a plain word would corrupt results.
    if len(value) >= 8 and not (value.isalpha() and len(value) < 12) and value not in _secrets:
        escaped = json.dumps(value)[1:-1]
        _secrets.extend({value, quote(value), quote_plus(value), escaped, escaped.replace("/", r"\/")})
        _secrets.sort(key=len, reverse=True)


def redact(text: str) -> str:
    """The text without any key that this process knows, whether plain, URL-encoded or JSON-escaped."""
    for secret in _secrets:
        text = text.replace(secret, "[key]")
    return text
