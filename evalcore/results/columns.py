"""Making a frame's columns."""

from collections.abc import Iterable

import pandas as pd
import pyarrow as pa
from pandas.api.extensions import ExtensionArray


def text_column(values: Iterable[str | None]) -> ExtensionArray:
    """As pandas would make it, without its slow look at each value."""
    return pd.array(pa.array(list(values), pa.large_string()), dtype="str")


def missing_texts(length: int) -> ExtensionArray:
    return pd.array(pa.nulls(length, pa.large_string()), dtype="str")
