"""Placeholders such as `$query` in the description of a request. `$$` is a dollar sign."""

from collections.abc import Mapping
from string import Template
from typing import Any

REQUIRED_PLACEHOLDER = {"search": "query", "fetch": "url", "answer": "query"}
"""By kind of call, the one without which nothing would be asked."""


def filled(template: Any, values: Mapping[str, object]) -> Any:
    """The template with each `$name` replaced, in one pass: a value is never read as a template."""
    if isinstance(template, dict):
        return {name: filled(part, values) for name, part in template.items()}
    if isinstance(template, list):
        return [filled(part, values) for part in template]
    if not isinstance(template, str):
        return template
    if template.startswith("$") and template[1:] in values:
        return values[template[1:]]  # so that $count stays a number
    return Template(template).safe_substitute(values)
