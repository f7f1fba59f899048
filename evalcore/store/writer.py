"""Appending records: one file for each writing process, so that a shared file system is safe."""

import itertools
import os
from pathlib import Path

from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_json

from evalcore.records import Call, Trial, Verdict
from evalcore.store.manifest import FORMAT
from evalcore.text import encodable


class WriteError(Exception):
    """The folder takes no more records, so nothing more may be spent."""


def next_run(folder: Path) -> int:
    """Files are numbered by run, so that "the last record" does not depend on any machine's clock."""
    runs = (path.name.partition("-")[0] for path in (folder / "records").glob("*.jsonl"))
    return max((int(run) for run in runs if run.isdigit()), default=0) + 1


class Writer:
    def __init__(self, folder: Path, run: int, worker: int = 0) -> None:
        self._path = folder / "records" / f"{run:05d}-{worker}.jsonl"
        self._ids = (f"{run}-{worker}-{number}" for number in itertools.count(1))
        self._failure: OSError | None = None
        self._path.parent.mkdir(exist_ok=True)
        self._file = self._path.open("xb", buffering=0)  # unbuffered, so that a kill loses nothing

    def new_id(self) -> str:
        return next(self._ids)

    def append(self, record: Call | Trial | Verdict) -> None:
        head = f'{{"format":{FORMAT},"record":"{type(record).__name__.lower()}",'.encode()
        line = head + _serialise(record)[1:] + b"\n"
        try:
            # After a failure the file may end in half a line, and only a last line may be torn.
            while line and not self._failure:
                line = line[self._file.write(line) :]
        except OSError as error:
            self._failure = error
        if self._failure:
            raise WriteError(f"Cannot write to {self._path}: {self._failure.strerror}.") from self._failure

    def close(self) -> None:
        with self._file:
            if not self._failure:
                os.fsync(self._file.fileno())
            empty = not self._file.tell()
        if empty:
            self._path.unlink()


def _serialise(record: Call | Trial | Verdict) -> bytes:
    try:
        return to_json(record)
    except PydanticSerializationError:  # a plugin's odd value must not cost a paid result
        return to_json(_plain(record))


def _plain(value: object) -> object:
    if isinstance(value, BaseModel | dict):
        return {encodable(str(name)): _plain(item) for name, item in dict(value).items()}
    if isinstance(value, list | tuple | set):
        return [_plain(item) for item in value]
    if callable(as_list := getattr(value, "tolist", None)):  # NumPy's numbers and arrays
        return _plain(as_list())
    return value if isinstance(value, int | float | None) else encodable(str(value))
