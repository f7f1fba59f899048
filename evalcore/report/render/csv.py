"""CSV files that are safe to open in a spreadsheet."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from evalcore.store.folder import replace_file
from evalcore.text import encodable

if TYPE_CHECKING:
    from pandas import DataFrame

_ROWS_AT_A_TIME = 5_000  # so that a large sweep's text is never all in memory as Python strings
_FORMULA = re.compile(r"[\t\r]|\s*[-+=@].", re.DOTALL)
_NUMBER = re.compile(r"\s*[-+](\d[\d,]*\.?\d*|\.\d+)([eE][-+]?\d+)?%?\s*")


def write_csv(path: Path, frame: "DataFrame", *, for_excel: bool = False) -> None:
    """Write a frame without its index. An unknown value is an empty cell.

    Text that a spreadsheet would run as a formula gets an apostrophe in front. A signed number such as
    `-5` does not, since it can only ever be a number. `for_excel` adds the mark by which Excel knows UTF-8.
    """
    replace_file(Path(path), _parts(frame, for_excel=for_excel))


def _parts(frame: "DataFrame", *, for_excel: bool) -> Iterator[str]:
    if for_excel:
        yield "\ufeff"
    yield _csv_text(frame.iloc[:_ROWS_AT_A_TIME], with_header=True)
    for start in range(_ROWS_AT_A_TIME, len(frame), _ROWS_AT_A_TIME):
        yield _csv_text(frame.iloc[start : start + _ROWS_AT_A_TIME], with_header=False)


def _csv_text(frame: "DataFrame", *, with_header: bool) -> str:
    safe = frame.rename(columns=_inert)
    for position, dtype in enumerate(frame.dtypes):
        may_hold_text = dtype.kind == "O"
        if may_hold_text:
            safe.isetitem(position, frame.iloc[:, position].astype(object).map(_inert).to_numpy())
    # With this line ending, a lone carriage return in a cell is quoted too.
    return encodable(safe.to_csv(index=False, header=with_header, lineterminator="\r\n"))


def _inert(value: object) -> object:
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return f"'{value}"
    return value
