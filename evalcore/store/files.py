"""Reading one process's pair of files: its rows as they come, and a call's text when it is asked for."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import get_args

import msgspec

from evalcore.errors import Refusal
from evalcore.records import Call
from evalcore.store import upgrade
from evalcore.store.blocks import DamagedBlock, Unpacker, from_content
from evalcore.store.convert import public_call
from evalcore.store.history import references
from evalcore.store.paths import inside
from evalcore.store.schema import FORMAT, AnyRow, CallRow, check_format

log = logging.getLogger("evalcore")

_KINDS = {kind.__struct_config__.tag for kind in get_args(AnyRow)}
_BATCH_BYTES = 128_000
_FORMAT_1 = b'{"format":1,'
_decode_row = msgspec.json.Decoder(AnyRow).decode


class _Heading(msgspec.Struct):
    """What every line has, whatever its format and its kind."""

    format: int
    record: str = ""


class Bookmark(msgspec.Struct):
    """How far a file has been read."""

    bytes_read: int = 0
    lines_read: int = 0


class RecordsFile:
    def __init__(self, folder: Path, name: str, bookmark: Bookmark | None = None) -> None:
        self.path = inside(folder, "records", name)
        self._text_path = inside(folder, "records", f"{self.path.stem}.text")
        self.bookmark = bookmark or Bookmark()
        self._text_size = 0  # when it was last looked at
        self._text_is_short = False
        self._warned: set[str] = set()

    def new_rows(self) -> Iterator[list[AnyRow]]:
        """The rows that were added since the last look, a few hundred at a time."""
        try:
            file = self.path.open("rb", buffering=1 << 20)
        except FileNotFoundError:  # a writer removed it, having written nothing
            return
        except OSError as error:
            raise Refusal(f"Cannot read {self.path}: {error.strerror}.") from error
        with file:
            file.seek(self.bookmark.bytes_read)
            while lines := file.readlines(_BATCH_BYTES):
                yield self._all_at_once(lines) or list(self._one_by_one(lines))
                if self.bookmark.bytes_read < file.tell():  # the rest is a torn tail
                    return

    @property
    def has_warned(self) -> bool:
        return bool(self._warned)

    def warn_if_cut_short(self) -> None:
        if self._text_is_short:
            self._warn_once(
                f"{self._text_path} was cut short, so {self.path.name} is left out from line "
                f"{self.bookmark.lines_read + 1} on. Restore the file if you can. "
                "A resume runs any missing trial again."
            )

    def read_calls(self, rows: Sequence[CallRow]) -> list[Call]:
        """Whole calls, from rows of the present format."""
        with self._text_path.open("rb") as file:
            unpacker = Unpacker(file)
            try:
                return [_read_call(unpacker, row) for row in rows]
            except DamagedBlock as problem:
                raise self._text_refusal(problem, rows) from problem

    def _all_at_once(self, lines: list[bytes]) -> list[AnyRow] | None:
        """What `_one_by_one` gives, but sooner. It is None if any of the lines is out of the ordinary."""
        try:
            rows: list[AnyRow] = list(map(_decode_row, lines))
        except (ValueError, RecursionError):
            return None
        if not lines[-1].endswith(b"\n") or {row.format for row in rows} != {FORMAT}:
            return None
        name = self.path.name
        for row in rows:
            if type(row) is CallRow:
                row.file = name
                if row.text_at + row.text_size > self._text_size and not self._has_text(row):
                    return None
        self.bookmark.bytes_read += sum(map(len, lines))
        self.bookmark.lines_read += len(lines)
        return rows

    def _one_by_one(self, lines: Iterable[bytes]) -> Iterator[AnyRow]:
        name = self.path.name
        for line in lines:
            if not line.endswith(b"\n"):  # torn by a crash, or still being written
                return
            row = self._parse(line)
            if isinstance(row, CallRow):
                row.file = name
                if row.format == FORMAT and not self._has_text(row):
                    return
            self.bookmark.bytes_read += len(line)
            self.bookmark.lines_read += 1
            if row is not None:
                yield row

    def _parse(self, line: bytes) -> AnyRow | None:
        """A line's row, or None if it is blank or of an unknown kind."""
        try:
            if line.startswith(_FORMAT_1):
                return upgrade.read_row(line, self.bookmark.bytes_read)
            row: AnyRow = _decode_row(line)
            if row.format == FORMAT:
                return row
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            pass
        return self._parse_unusual(line)

    def _parse_unusual(self, line: bytes) -> AnyRow | None:
        if line.isspace():
            return None
        try:
            heading = msgspec.json.decode(line, type=_Heading)
            check_format(heading.format, self.path)
            if heading.format == 1:  # saved again by some tool, with other spacing
                return upgrade.read_row(line, self.bookmark.bytes_read)
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise self._line_refusal() from error
        if heading.record in _KINDS or not re.fullmatch("[a-z_]{1,40}", heading.record):
            raise self._line_refusal()
        self._warn_once(
            f"{self.path} has records of the kind {heading.record!r}, which are left out. "
            "Upgrade evalcore to read them."
        )
        return None

    def _has_text(self, row: CallRow) -> bool:
        """A power cut or an unfinished copy can leave rows without their text. They are a torn tail too."""
        end = row.text_at + row.text_size
        if end <= self._text_size:
            return True
        try:
            self._text_size = self._text_path.stat().st_size
        except FileNotFoundError:
            raise Refusal(
                f"{self._text_path} is missing. Restore it, or remove {self.path.name} too and resume, "
                "which pays for its trials again."
            ) from None
        self._text_is_short = end > self._text_size
        return not self._text_is_short

    def _warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            log.warning(message)

    def _line_refusal(self) -> Refusal:
        return Refusal(
            f"{self.path}, line {self.bookmark.lines_read + 1}, is damaged. "
            "Restore the file, or delete that line and resume."
        )

    def _text_refusal(self, problem: DamagedBlock, asked_for: Sequence[CallRow]) -> Refusal:
        """Names every line whose text cannot be read, since one block may be the base of many."""
        again = RecordsFile(self.path.parent.parent, self.path.name)
        damaged, suspected = [], []
        with self.path.open("rb") as rows_file, self._text_path.open("rb") as text_file:
            for row in again._one_by_one(rows_file):
                if not isinstance(row, CallRow) or row.format != FORMAT:
                    continue
                if row in asked_for:
                    suspected.append(again.bookmark.lines_read)
                try:
                    _read_call(Unpacker(text_file), row)
                except DamagedBlock:
                    damaged.append(again.bookmark.lines_read)
        numbers = damaged or suspected  # blocks that are too large only together
        lines = f"line{'s' if len(numbers) > 1 else ''} {', '.join(map(str, numbers))}"
        return Refusal(
            f"{self._text_path} {problem} where it holds the text of {self.path}, {lines}. "
            f"Restore the file, or delete {'those lines' if len(numbers) > 1 else 'that line'} and resume."
        )


def _read_call(unpacker: Unpacker, row: CallRow) -> Call:
    try:
        call = public_call(row, from_content(unpacker.unpack(row.text_at)))
        references(call)  # raises if a chat's request has the wrong shape
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise DamagedBlock("is damaged") from error
    if call.id != row.id:
        raise DamagedBlock("is damaged")
    return call
