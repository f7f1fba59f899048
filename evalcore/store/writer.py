"""Appending records. Each writing process has files of its own, so that a shared file system is safe."""

import itertools
import os
from collections.abc import Sequence
from pathlib import Path

from evalcore.records import Call, Label, LabelSheet, Trial
from evalcore.store.folder import inside, next_run, replace_file
from evalcore.store.rows import Row, Stored, as_json, call_row, record_row
from evalcore.store.text import MAX_BYTES, Block, Packer, content_of


class WriteError(Exception):
    """The folder takes no more records, so nothing more may be spent."""


class Writer:
    def __init__(self, folder: Path, run: int, worker: int = 0) -> None:
        self._ids = (f"{run}-{worker}-{number}" for number in itertools.count(1))
        self._failure: OSError | None = None
        self._packer = Packer()
        self._first_chats: dict[str, Block] = {}  # by the key of each trial that is under way
        directory = inside(folder, "records")
        directory.mkdir(exist_ok=True)
        self._text = _NewFile(directory / f"{run:05d}-{worker}.text")
        self._rows = _NewFile(directory / f"{run:05d}-{worker}.jsonl")

    def new_id(self) -> str:
        return next(self._ids)

    def append(self, record: Call | Stored) -> None:
        if isinstance(record, Trial):
            self._first_chats.pop(record.key, None)
        # After a failure a file may end in half a record, and only the last one may be torn.
        if not self._failure:
            try:
                row = self._write_text(record) if isinstance(record, Call) else record_row(record)
                self._rows.write(as_json(row) + b"\n")
            except OSError as error:
                self._failure = error
        if self._failure:
            raise WriteError(
                f"Cannot write to {self._rows.path}: {self._failure.strerror}."
            ) from self._failure

    def close(self) -> None:
        for file in (self._text, self._rows):
            file.close(sync=not self._failure)

    def _write_text(self, call: Call) -> Row:
        """The text goes first, so that a kill never leaves a row without it."""
        block = Block(self._text.size, _content(call))
        base = None
        if call.kind == "chat" and call.verdict is None:
            base = self._first_chats.get(call.trial)
            self._first_chats.setdefault(call.trial, block)
        self._text.write(self._packer.pack(block.content, base))
        return call_row(call) | {"text_at": block.at, "text_size": self._text.size - block.at}


def write_labels(folder: Path, records: Sequence[Label | LabelSheet]) -> None:
    """In a records file of their own, which is written whole or not at all. The caller holds the lock."""
    if records:
        lines = b"".join(as_json(record_row(record)) + b"\n" for record in records)
        replace_file(inside(folder, "records", f"{next_run(folder):05d}-0.jsonl"), lines)


def _content(call: Call) -> bytes:
    """A block that no reader would refuse. Only a plugin that bypasses the limit on replies can pass it."""
    content = content_of(call)
    if len(content) > MAX_BYTES:
        content = content_of(call.model_copy(update={"raw": None, "hits": tuple(call.seen)}))
    if len(content) > MAX_BYTES:
        raise WriteError(f"A call's text is over {MAX_BYTES // 1_000_000} MB, and cannot be stored.")
    return content


class _NewFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.size = 0
        self._file = path.open("xb", buffering=0)  # unbuffered, so that a kill loses nothing

    def write(self, data: bytes) -> None:
        while data:
            written = self._file.write(data)
            self.size += written
            data = data[written:]

    def close(self, *, sync: bool) -> None:
        with self._file:
            if sync:
                os.fsync(self._file.fileno())
        if not self.size:
            self.path.unlink()
