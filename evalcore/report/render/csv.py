"""CSV files that are safe to open in a spreadsheet."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from evalcore.store.paths import replace_file
from evalcore.text import encodable

if TYPE_CHECKING:
    from pandas import DataFrame

_FORMULA = re.compile(r"[\t\r]|\s*[-+=@].", re.DOTALL)
_NUMBER = re.compile(r"\s*[-+](\d[\d,]*\.?\d*|\.\d+)([eE][-+]?\d+)?%?\s*")


def write_csv(path: Path, frame: "DataFrame") -> None:
    """Write a frame without its index. An unknown value is an empty cell.

    Text that a spreadsheet would run as a formula gets an apostrophe in front. A signed number such as
    `-5` does not, since it can only ever be a number.
    """
    safe = frame.rename(columns=_inert)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind == "O":
            safe.isetitem(position, frame.iloc[:, position].astype(object).map(_inert).to_numpy())
    # With this line ending, a lone carriage return in a cell is quoted too.
    replace_file(Path(path), encodable(safe.to_csv(index=False, lineterminator="\r\n")))


def _inert(value: object) -> object:
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return f"'{value}"
    return value
