"""Tracing a sweep while it runs, from another process, so that it cannot slow the loop that times vendors.

That process runs this module. A line on its standard input means that the sweep is over. It then sends what
is left and exits, having printed the reason if it could not.

Every run imports this module, so the SDK is imported only once tracing is known to be on.
"""

import logging
import os
import shlex
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from evalcore.contracts.options import expanded
from evalcore.errors import Refusal
from evalcore.secrets import load_env, read_api_key, redact
from evalcore.settings import Settings
from evalcore.store.manifest import has_manifest

if TYPE_CHECKING:
    from evalcore.tracing.client import BraintrustClient

log = logging.getLogger("evalcore")

PATIENCE_S = 10.0
"""For a reply. A dead server costs a run half of it at the start, and all at the end."""
POLL_S = 1


def braintrust_api_key() -> str:
    return read_api_key(["BRAINTRUST_API_KEY"])


def check(settings: Settings, labels: Sequence[str]) -> None:
    """Before any spend: say that tracing is on, and refuse a bad API key or baseline."""
    if not _is_on(settings):
        return
    from evalcore.tracing.client import BraintrustClient, BraintrustError

    project = settings.braintrust.project
    baseline = settings.braintrust.baseline
    if not project.strip():
        raise Refusal("braintrust.project is empty. Name a project, or set braintrust.enabled=false.")
    note = f"Tracing to Braintrust, project '{project}' (braintrust.enabled=false turns it off)."
    try:
        with closing(BraintrustClient(braintrust_api_key(), project, PATIENCE_S / 2)) as client:
            problem = baseline not in (None, *labels) and _baseline_problem(client, settings, labels)
    except Refusal as refusal:
        raise Refusal(f"{refusal} To run without tracing, set braintrust.enabled=false.") from None
    except BraintrustError as error:  # the one warning comes at the end, if it is still needed
        log.info("%s It is not answering (%s), so the upload will keep trying.", note, error)
        return
    if problem:
        raise Refusal(f"braintrust.baseline: {problem}")
    log.info("%s", note)


def _baseline_problem(client: "BraintrustClient", settings: Settings, labels: Sequence[str]) -> str:
    from evalcore.tracing.experiments import experiments_of

    project = settings.braintrust.project
    baseline = str(settings.braintrust.baseline)
    if has_manifest(expanded(baseline)):
        if not experiments_of(client, expanded(baseline)):
            push = shlex.join(["evalcore", "push", baseline])
            return f"project '{project}' has no experiment of {baseline}. Use its project, or run: {push}"
    elif not client.find_experiment(name=baseline):
        return (
            f"'{baseline}' is not a sweep's folder, a cell or an experiment in project '{project}'. "
            f"The cells are: {', '.join(labels)}."
        )
    return ""


@contextmanager
def tracing(folder: Path, settings: Settings) -> Iterator[None]:
    """Upload the folder's trials while the block runs, and what is left when it ends."""
    process = None
    if _is_on(settings):
        try:
            process = _start(folder)
        except OSError as error:
            warn_incomplete(folder, str(error))
    try:
        yield
    finally:
        reason = _finish(process) if process else ""
        if reason:
            warn_incomplete(folder, reason)


def warn_incomplete(folder: Path, reason: str) -> None:
    log.warning(
        "The upload to Braintrust is incomplete (%s). The local results are whole. To send the rest: %s",
        redact(reason),
        shlex.join(["evalcore", "push", str(folder)]),
    )


def _is_on(settings: Settings) -> bool:
    return settings.braintrust.enabled and bool(braintrust_api_key())


def _start(folder: Path) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        # -P keeps a braintrust.py in the user's folder from being taken for the SDK.
        [sys.executable, "-P", "-m", __name__, folder.absolute(), str(PATIENCE_S)],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        # Out of reach of the terminal's Ctrl-C, on POSIX and on Windows.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def _finish(process: subprocess.Popen[bytes]) -> str:
    """Wait for the upload, and give the reason if it is incomplete. Its first failure now ends it."""
    assert process.stdin and process.stdout
    with process:
        try:
            with suppress(OSError):  # it has died already
                process.stdin.write(b"\n")
            try:
                process.wait(3)
            except subprocess.TimeoutExpired:
                log.info("Finishing the upload to Braintrust. Ctrl-C leaves the rest for later.")
                process.wait()
        except KeyboardInterrupt:  # this ends the wait alone, so that the reports are still written
            process.kill()
            return "interrupted"
        if process.returncode == 0:
            return ""
        return process.stdout.read().decode(errors="replace") or "the uploading process stopped"


def _upload_until_over(folder: Path, patience_s: float, over: threading.Event) -> None:
    from evalcore.results.sweep import Sweep
    from evalcore.tracing.client import BraintrustError
    from evalcore.tracing.upload import uploading

    while True:
        try:
            with uploading(Sweep(folder), braintrust_api_key(), patience_s, is_running=True) as upload:
                upload.everything()
                while not over.wait(POLL_S):
                    upload.new_records()
                upload.finish()
                return
        except (BraintrustError, Refusal):
            if over.is_set():
                raise
            over.wait(patience_s)  # a sweep can outlast an outage


def _watch_parent(over: threading.Event) -> None:
    while os.read(sys.stdin.fileno(), 1):
        over.set()
    os._exit(1)  # the pipe closed, so the parent is dead


def _main(folder: str, patience_s: str) -> int:
    over = threading.Event()
    threading.Thread(target=_watch_parent, args=(over,), daemon=True).start()
    try:
        load_env()  # so that every API key is known, and redacted
        _upload_until_over(Path(folder), float(patience_s), over)
    except Exception as error:
        sys.stdout.buffer.write(str(error)[:500].encode(errors="replace"))
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(_main(*sys.argv[1:]))
