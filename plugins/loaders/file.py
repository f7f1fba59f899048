"""Questions from any ordinary file: your own, or a public set's, which is downloaded on first use."""

import hashlib
import logging
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from platformdirs import user_cache_path

from evalcore import Columns, Loader, Refusal, Table, Task, read_table

log = logging.getLogger("evalcore")

_MAX_BYTES = 256 * 2**20


class File(Loader):
    path: Path | None = None  # wins over `url`, and is not checked against `sha256`
    table: str | None = None  # one of a workbook's sheets, or of a document's lists
    header: bool | None = None  # whether a table has a header row; null to guess
    encoding: str | None = None  # of text, such as cp1251; null to detect it
    columns: Columns = Columns()
    url: str | None = None
    sha256: str | None = None
    homepage: str | None = None  # where to get a set that has no fixed address

    omitted_at_default = frozenset({"encoding"})
    reads_only_files = True

    def load(self) -> Sequence[Task]:
        return self.columns.tasks(self.read())

    def read(self) -> Table:
        return read_table(self._file(), self.columns.expected(), self.table, self.header, self.encoding)

    def _file(self) -> Path:
        if self.path:
            return self.path
        if self.url:
            return _downloaded(self.url, self.sha256.lower() if self.sha256 else None)
        if self.homepage:
            raise Refusal(
                f"The dataset '{self.name}' has no fixed address. Get it from {self.homepage}\n"
                "and point at your copy with dataset.path=FILE."
            )
        raise Refusal(f"dataset={self.name} needs a file of questions. Add dataset.path=FILE.")


def _downloaded(url: str, sha256: str | None) -> Path:
    """The file at a URL. It enters the user's cache whole and verified, or not at all."""
    import pooch

    if not re.match(r"https?://[\w\[]", url):
        raise Refusal(f"dataset.url={url} is not a web address. For a file of your own, use dataset.path.")
    cache = Path(os.environ.get("EVALCORE_CACHE") or user_cache_path("evalcore")).expanduser()
    folder = cache / "datasets" / hashlib.sha256((sha256 or url).encode()).hexdigest()[:16]
    last_part = urlsplit(url).path.rpartition("/")[2]  # its suffix tells the format
    name = re.sub(r"[^\w.-]|^\.", "_", last_part)[-100:] or "download"
    if not (folder / name).exists():
        log.info("Downloading %s to %s.", name, folder)
    pooch.get_logger().setLevel(logging.WARNING)
    downloader = pooch.HTTPDownloader(timeout=(10, 30), chunk_size=2**16, hooks={"response": _check_reply})
    try:
        return Path(pooch.retrieve(url, sha256 and f"sha256:{sha256}", name, folder, downloader=downloader))
    except (PermissionError, NotADirectoryError):
        raise Refusal(f"The cache {cache} cannot be written. Set EVALCORE_CACHE to another folder.") from None
    except (OSError, ValueError) as error:
        raise Refusal(
            f"The dataset could not be downloaded: {error}\n"
            f"Get it from {url}\nand point at your copy with dataset.path=FILE."
        ) from None


def _check_reply(response: Any, **options: object) -> None:
    """Without a checksum, a wrong file would stay in the cache."""
    if response.is_redirect:
        return
    if not response.ok:
        raise ValueError(f"HTTP {response.status_code}.")
    if response.headers.get("content-type", "").startswith("text/html"):
        raise ValueError("it came back as a web page, perhaps one that asks you to sign in.")
    if int(response.headers.get("content-length", 0)) > _MAX_BYTES:
        raise ValueError(f"it is larger than the limit of {_MAX_BYTES // 2**20} MB.")
