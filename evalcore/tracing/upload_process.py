"""The process that uploads a folder while its sweep runs. `live.tracing` starts it.

A line on its standard input means that the sweep is over. It then sends what is left and exits, having
printed the reason if it could not.
"""

import os
import sys
import threading
from pathlib import Path

from evalcore.errors import Refusal
from evalcore.secrets import load_env
from evalcore.store.reader import Store
from evalcore.tracing.errors import BraintrustError
from evalcore.tracing.live import braintrust_api_key
from evalcore.tracing.upload import uploading

POLL_S = 1


def upload_until_over(folder: Path, patience_s: float, over: threading.Event) -> None:
    store = Store(folder)
    while True:
        try:
            store.refresh()
            with uploading(store, braintrust_api_key(), patience_s) as upload:
                upload.everything()
                while not over.wait(POLL_S):
                    upload.new_records()
                upload.new_records()
                return
        except (BraintrustError, Refusal):
            if over.is_set():
                raise
            over.wait(patience_s)  # a sweep can outlast an outage


def _watch_parent(over: threading.Event) -> None:
    while os.read(sys.stdin.fileno(), 1):
        over.set()
    os._exit(1)  # the pipe closed, so the parent is dead


def main(folder: str, patience_s: str) -> int:
    over = threading.Event()
    threading.Thread(target=_watch_parent, args=(over,), daemon=True).start()
    try:
        load_env()  # so that every API key is known, and redacted
        upload_until_over(Path(folder), float(patience_s), over)
    except Exception as error:
        sys.stdout.buffer.write(str(error)[:500].encode(errors="replace"))
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
