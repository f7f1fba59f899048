"""A public dataset's file, fetched once and kept in the user's cache."""

import hashlib
import os
import re
import tempfile
from pathlib import Path
from typing import IO
from urllib.parse import urlsplit

import httpx
from platformdirs import user_cache_path
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn

from evalcore import Refusal

_MAX_BYTES = 256 * 2**20


def cached(url: str, sha256: str | None) -> Path:
    """The file at a URL. It enters the cache whole and verified, or not at all."""
    if not re.match(r"https?://[\w\[]", url):
        raise Refusal(f"dataset.url={url} is not a web address. For a file of your own, use dataset.path.")
    sha256 = sha256.lower() if sha256 else None
    cache = os.environ.get("EVALCORE_CACHE") or user_cache_path("evalcore")
    folder = Path(cache).expanduser() / "datasets"
    subfolder = hashlib.sha256((sha256 or url).encode()).hexdigest()[:16]
    path = folder / subfolder / _file_name(url)
    try:
        is_cached = path.is_file() and (sha256 is None or _digest(path) == sha256)
        if not is_cached:
            _download(url, sha256, path)
    except OSError as error:
        raise Refusal(
            f"The cache {folder} cannot be used: {error.strerror}. Set EVALCORE_CACHE to another folder."
        ) from None
    return path


def _file_name(url: str) -> str:
    """The URL's last part, made safe. Its suffix tells the format."""
    last_part = urlsplit(url).path.rpartition("/")[2]
    return re.sub(r"[^\w.-]|^\.", "_", last_part)[-100:] or "download"


def _download(url: str, sha256: str | None, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        partial = Path(scratch, path.name)
        try:
            with partial.open("wb") as file:
                _stream(url, file, path.name)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise _by_hand(url, f"could not be downloaded ({error or type(error).__name__})") from None
        found = _digest(partial)
        if sha256 and found != sha256:
            raise _by_hand(url, f"is not the file that was expected: its SHA-256 is {found}, not {sha256}")
        partial.replace(path)


def _stream(url: str, file: IO[bytes], name: str) -> None:
    with httpx.stream("GET", url, follow_redirects=True, timeout=httpx.Timeout(30, connect=10)) as response:
        if not response.is_success:
            raise _by_hand(url, f"could not be downloaded (HTTP {response.status_code})")
        if response.headers.get("content-type", "").startswith("text/html"):
            raise _by_hand(url, "came back as a web page, perhaps one that asks you to sign in")
        size = response.headers.get("content-length", "")
        columns = TextColumn(f"Downloading {name}", markup=False), BarColumn(), DownloadColumn()
        with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as progress:
            bar = progress.add_task(name, total=int(size) if size.isdigit() else None)
            for chunk in response.iter_bytes():
                file.write(chunk)
                if file.tell() > _MAX_BYTES:
                    raise _by_hand(url, f"is larger than the limit of {_MAX_BYTES // 2**20} MB")
                progress.update(bar, completed=response.num_bytes_downloaded)


def _by_hand(url: str, problem: str) -> Refusal:
    return Refusal(
        f"The dataset {problem}.\nGet it from {url}\nand point at your copy with dataset.path=FILE."
    )


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
