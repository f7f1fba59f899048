"""Tracing a sweep while it runs, from another process, so that it cannot slow the loop that times vendors."""

import logging
import shlex
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from evalcore.errors import Refusal
from evalcore.secrets import read_api_key, redact
from evalcore.settings import Settings

log = logging.getLogger("evalcore")

PATIENCE_S = 10.0
"""For one request with its retries. A dead server costs a run half of it at the start, and all at the end."""


def api_key() -> str:
    return read_api_key(["BRAINTRUST_API_KEY"])


def check(settings: Settings, labels: Sequence[str]) -> None:
    """Before any spend: say that tracing is on, and refuse a bad key or baseline."""
    if not _is_on(settings):
        return
    from evalcore.tracing.server import Server, ServerError

    project, baseline = settings.braintrust.project, settings.braintrust.baseline
    if not project.strip():
        raise Refusal("braintrust.project is empty. Name a project, or set braintrust.enabled=false.")
    note = f"Tracing to Braintrust, project '{project}' (braintrust.enabled=false turns it off)."
    try:
        with closing(Server(api_key(), project, PATIENCE_S / 2)) as server:
            found = baseline is None or baseline in labels or server.find(name=baseline)
    except Refusal as refusal:
        raise Refusal(f"{refusal} To run without tracing, set braintrust.enabled=false.") from None
    except ServerError as error:  # the one warning comes at the end, if it is still needed
        log.info("%s It is not answering (%s), so the upload will keep trying.", note, error)
        return
    if not found:
        raise Refusal(
            f"braintrust.baseline: '{baseline}' is neither a cell nor an experiment in project '{project}'. "
            f"The cells are: {', '.join(labels)}."
        )
    log.info("%s", note)


@contextmanager
def tracing(folder: Path, settings: Settings) -> Iterator[None]:
    """Upload the folder's trials while the block runs, and what is left when it ends."""
    follower = None
    if _is_on(settings):
        try:
            follower = _start(folder)
        except OSError as error:
            warn_incomplete(folder, str(error))
    try:
        yield
    finally:
        if follower and (reason := _finish(follower)):
            warn_incomplete(folder, reason)


def warn_incomplete(folder: Path, reason: str) -> None:
    log.warning(
        "The upload to Braintrust is incomplete (%s). The local results are whole. To send the rest: %s",
        redact(reason),
        shlex.join(["evalcore", "push", str(folder)]),
    )


def _is_on(settings: Settings) -> bool:
    return settings.braintrust.enabled and bool(api_key())


def _start(folder: Path) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        # -P keeps a braintrust.py in the user's folder from being taken for the SDK.
        [sys.executable, "-P", "-m", f"{__package__}.follower", folder.absolute(), str(PATIENCE_S)],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        # Out of reach of the terminal's Ctrl-C, on POSIX and on Windows.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def _finish(follower: subprocess.Popen[bytes]) -> str:
    """Wait for the upload, and give the reason if it is incomplete. Its first failure now ends it."""
    assert follower.stdin and follower.stdout
    with follower:
        try:
            with suppress(OSError):  # it has died already
                follower.stdin.write(b"\n")
            try:
                follower.wait(3)
            except subprocess.TimeoutExpired:
                log.info("Finishing the upload to Braintrust. Ctrl-C leaves the rest for later.")
                follower.wait()
        except KeyboardInterrupt:  # this ends the wait alone, so that the reports are still written
            follower.kill()
            return "interrupted"
        if follower.returncode == 0:
            return ""
        return follower.stdout.read().decode(errors="replace") or "the uploading process stopped"
