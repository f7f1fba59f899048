from datetime import datetime

import pyarrow
import pyarrow.parquet
import pytest

from evalcore import Refusal


def test_parquet_values_become_text(load):
    columns = {
        "question": ["A?", "B?"],
        "answer": [1969.0, float("nan")],
        "when": [datetime(2024, 3, 1), None],
        "urls": [["https://example.com/a"], []],
    }
    pyarrow.parquet.write_table(pyarrow.table(columns), "q.parquet")
    first, second = load("q.parquet")
    assert (first.gold, first.urls, first.metadata) == (
        ("1969",),
        ("https://example.com/a",),
        {"when": "2024-03-01"},
    )
    assert (second.gold, second.metadata) == ((), {})


def test_damaged_parquet_is_refused(load):
    with pytest.raises(Refusal, match="cannot be read as Parquet"):
        load("q.parquet", b"PAR1\x15 cut short")
