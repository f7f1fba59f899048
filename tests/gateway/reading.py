"""What an agent left behind, in its working folder and in the sweep's."""

import json
import os
import time
from pathlib import Path

from evalcore.store.reader import Store


def kept():
    return [json.loads(line) for line in Path("kept.jsonl").read_text().splitlines()]


def trials():
    return list(Store(Path("sweep")).trials.values())


def calls(trial, kind):
    return [call for call in Store(Path("sweep")).read_calls(trial.calls) if call.kind == kind]


def report():
    return Path("sweep/report.md").read_text().replace("\\", "")


def has_ended(pid):
    for _ in range(100):
        try:
            os.kill(pid, 0)
            if ") Z " in Path(f"/proc/{pid}/stat").read_text():  # nobody may be there to reap an orphan
                return True
        except ProcessLookupError:
            return True
        except FileNotFoundError:
            pass
        time.sleep(0.02)
    return False
