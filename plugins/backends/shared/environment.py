"""Reading a setting that may be in any of several environment variables."""

import os


def first_set(*variables: str) -> str | None:
    """The value of the first variable that is not blank."""
    for variable in variables:
        value = os.environ.get(variable, "").strip()
        if value:
            return value
    return None
