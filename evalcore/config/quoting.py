"""Keeping text as text in Hydra's override grammar and in OmegaConf's interpolations."""

import re
from typing import Any

from evalcore.contracts.nested import map_text


def quoted(text: str) -> str:
    """Text as one value in Hydra's grammar, where only the backslashes before a quote are doubled."""
    before_quotes_doubled = re.sub(r"(\\+)(?='|\Z)", r"\1\1", text)
    escaped = before_quotes_doubled.replace("'", "\\'")
    return f"'{escaped}'"


def unquoted(text: str) -> str:
    """The text within a pair of quotes, or the text itself if it has none."""
    for quote in "'\"":
        if len(text) > 1 and text.startswith(quote) and text.endswith(quote):
            return text[1:-1].replace("\\" + quote, quote)
    return text


def literal(value: Any) -> Any:
    """A copy of plain data whose text OmegaConf will not read as an interpolation."""
    return map_text(value, _escape_interpolations)


def _escape_interpolations(text: str) -> str:
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", text)
