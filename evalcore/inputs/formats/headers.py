"""Which row of a grid is its header, if any is."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from unicodedata import east_asian_width

from evalcore.inputs import limits
from evalcore.inputs.table import plain_name

HEADER_WITHIN = 50  # rows
_TITLE_ROWS = 5  # in a single column, a name further down than this is somebody's query
_LONGEST_NAME = 200
_QUESTION = re.compile(
    r"(?:who|what|when|where|which|why|how)\b.* .*|.* .*\?|.+？", re.IGNORECASE | re.DOTALL
)
_ID_OR_LIST = re.compile(r"[\w.:-]*\d[\w.:-]*|\[['\"].*\]|https?://\S+", re.DOTALL)


class Line(NamedTuple):
    """A row that is not blank."""

    number: int  # as a spreadsheet shows it
    cells: list[str]

    @property
    def filled(self) -> int:
        """How many of its cells hold anything."""
        return len([cell for cell in self.cells if cell.strip()])


def find_header(lines: Sequence[Line], expected: Sequence[str]) -> int | None:
    """The position of the first line with an expected name in it, unless that line is only a title."""
    lines = lines[:HEADER_WITHIN]
    wanted = set(map(plain_name, expected))
    found = []
    for position, line in enumerate(lines):
        may_be_header = line.filled > 1 or position <= _TITLE_ROWS
        if may_be_header and _has_name(line, wanted):
            found.append(position)
    if not found:
        return None
    # A title such as "Questions" is narrower than the header below it.
    widest = max(line.filled for line in lines)
    if len(found) > 1 and lines[found[0]].filled < lines[found[1]].filled == widest:
        return found[1]
    return found[0]


def _has_name(line: Line, wanted: set[str]) -> bool:
    cells = line.cells[: limits.MAX_COLUMNS]
    return any(len(cell) < _LONGEST_NAME and plain_name(cell) in wanted for cell in cells)


def first_wide_line(lines: Sequence[Line]) -> int:
    """Where the table starts, below any title."""
    widths = [line.filled for line in lines[:HEADER_WITHIN]]
    return next(position for position, width in enumerate(widths) if width > max(widths) / 2)


def starts_with_data(lines: Sequence[Line]) -> bool:
    """Whether the first line is plainly a row like those below it, and no header.

    It holds a phrase, and in some column it has a question, an id or a list as most of the others do.
    """
    first, *others = lines[:HEADER_WITHIN]
    if not any(is_phrase(cell) for cell in first.cells):
        return False
    for position, cell in enumerate(first.cells[: limits.MAX_COLUMNS]):
        below = [line.cells[position] for line in others if position < len(line.cells)]
        for is_like in (is_question, _is_id_or_list):
            if is_like(cell) and 2 * len(list(filter(is_like, below))) >= len(others):
                return True
    return False


def is_phrase(cell: str) -> bool:
    """Whether it has several words, which Chinese and Japanese write with no spaces."""
    wide_characters = [character for character in cell[:100] if east_asian_width(character) == "W"]
    return len(cell.split(maxsplit=1)) > 1 or len(wide_characters) > 4


def is_question(cell: str) -> bool:
    return bool(_QUESTION.fullmatch(cell.strip()[:1000]))


def _is_id_or_list(cell: str) -> bool:
    return bool(_ID_OR_LIST.fullmatch(cell.strip()[:1000]))
