"""Secrets in a cell's config. A folder holds a mark in their place, and the variable that each came from."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

from evalcore.contracts.nested import flatten, map_text
from evalcore.secrets import read_api_key, redact_message

_SECRET_MARK = "[key]"
_PASSWORD_MARK = "***@"

# With no colon, the user's name is the credential.
_URL_CREDENTIALS = re.compile(r"://(?P<user>[^/?#\s:@]*:)?[^/?#\s]+@")


def without_passwords(text: str) -> str:
    """The text with the password of any URL in it replaced by a mark."""
    return _URL_CREDENTIALS.sub(rf"://\g<user>{_PASSWORD_MARK}", text)


def is_hidden(value: object) -> bool:
    """Whether a value holds a mark in place of a secret."""
    text = repr(value)
    return _SECRET_MARK in text or _PASSWORD_MARK in text


def reveal(text: str, variables: Iterable[str]) -> str:
    """Stored text with its marks filled in from these variables, in turn, as far as they are set."""
    for name in variables:
        value = os.environ.get(name, "").strip()
        if not value:
            break
        if without_passwords(value) != value:  # a URL, whose password may go only to its own address
            text = text.replace(without_passwords(value), value, 1)
        elif _PASSWORD_MARK in text:
            text = text.replace(_PASSWORD_MARK, f"{read_api_key([name])}@", 1)
        else:
            text = text.replace(_SECRET_MARK, read_api_key([name]), 1)
    return text


class Secrets:
    """The environment's secrets as they are now: API keys, tokens, passwords, and URLs that hold one."""

    def __init__(self) -> None:
        self._variables: dict[str, str] = {}  # by value
        for name in sorted(os.environ):
            value = os.environ[name].strip()
            if redact_message(value) == _SECRET_MARK or without_passwords(value) != value:
                self._variables.setdefault(value, name)

    def hide(self, value: Any) -> Any:
        """A copy of plain data with a mark in place of each secret."""
        return map_text(value, self._hide_in_text)

    def variables_in(self, config: Mapping[Any, Any]) -> dict[str, tuple[str, ...]]:
        """For each dotted option whose secrets the environment holds, the variables that `reveal` needs."""
        found = {}
        for option, text in flatten(config).items():
            if not isinstance(text, str):
                continue
            values = sorted((value for value in self._variables if value in text), key=text.index)
            variables = tuple(self._variables[value] for value in values)
            if variables and reveal(self.hide(text), variables) == text:
                found[option] = variables
        return found

    def _hide_in_text(self, text: str) -> str:
        text = without_passwords(text)
        for value in sorted(self._variables, key=len, reverse=True):
            text = text.replace(value, _SECRET_MARK)
        return text
