"""Appending records. Each writing process has files of its own, so that a shared file system is safe."""

import itertools
import os
from pathlib import Path

import msgspec
from msgspec.structs import replace

from evalcore.records import Call, Trial, Verdict
from evalcore.store import blocks
from evalcore.store.bases import Bases
from evalcore.store.convert import call_row, call_text, trial_row, verdict_row
from evalcore.store.paths import inside
from evalcore.store.schema import AnyRow, CallRow, CallText, PreferenceRow


class WriteError(Exception):
    """The folder takes no more records, so nothing more may be spent."""


def next_run(folder: Path) -> int:
    """Files are numbered by run, so that "the last record" does not depend on any machine's clock."""
    runs = (path.name.partition("-")[0] for path in inside(folder, "records").glob("*"))
    return max((int(run) for run in runs if run.isdecimal()), default=0) + 1


def is_from_run(record_id: str, run: int) -> bool:
    return record_id.startswith(f"{run}-")


class Writer:
    def __init__(self, folder: Path, run: int, worker: int = 0) -> None:
        self._ids = (f"{run}-{worker}-{number}" for number in itertools.count(1))
        self._failure: OSError | None = None
        self._packer = blocks.Packer()
        self._bases = Bases()
        directory = inside(folder, "records")
        directory.mkdir(exist_ok=True)
        self._text = _NewFile(directory / f"{run:05d}-{worker}.text")
        self._rows = _NewFile(directory / f"{run:05d}-{worker}.jsonl")

    def new_id(self) -> str:
        return next(self._ids)

    def append(self, record: Call | Trial | Verdict | PreferenceRow) -> None:
        # After a failure a file may end in half a record, and only the last one may be torn.
        if not self._failure:
            try:
                self._rows.write(msgspec.json.encode(self._row(record)) + b"\n")
            except OSError as error:
                self._failure = error
        if self._failure:
            raise WriteError(
                f"Cannot write to {self._rows.path}: {self._failure.strerror}."
            ) from self._failure

    def close(self) -> None:
        for file in (self._text, self._rows):
            file.close(sync=not self._failure)

    def _row(self, record: Call | Trial | Verdict | PreferenceRow) -> AnyRow:
        if isinstance(record, PreferenceRow):
            return record
        if isinstance(record, Trial):
            return trial_row(record)
        if isinstance(record, Verdict):
            return verdict_row(record)
        return self._write_text(record)

    def _write_text(self, call: Call) -> CallRow:
        """The text goes first, so that a kill never leaves a row without it."""
        block = blocks.Block(self._text.size, _content(call_text(call)))
        packed = self._packer.pack(block.content, self._bases.choose(call, block))
        self._text.write(packed)
        return replace(call_row(call), text_at=block.at, text_size=len(packed))


def _content(text: CallText) -> bytes:
    """A block that no reader would refuse. Only a plugin that bypasses the limit on replies can pass it."""
    content = blocks.to_content(text)
    if len(content) > blocks.MAX_BYTES:
        cut = [replace(hit, text=hit.text[: text.kept_chars]) for hit in text.hits[: text.kept_hits]]
        content = blocks.to_content(replace(text, raw=None, hits=tuple(cut)))
    if len(content) > blocks.MAX_BYTES:
        raise WriteError(f"A call's text is over {blocks.MAX_BYTES // 1_000_000} MB, and cannot be stored.")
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
