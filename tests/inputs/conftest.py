import json
import logging
from pathlib import Path

import pytest

from evalcore import Loader, registry


@pytest.fixture
def load(caplog, monkeypatch):
    """Save a file, and load it as `dataset=file` does. What is not text or bytes is saved as JSON."""
    monkeypatch.setattr(logging.getLogger("evalcore"), "handlers", [caplog.handler])
    monkeypatch.setattr(logging.getLogger("evalcore"), "propagate", False)
    caplog.set_level(logging.INFO, "evalcore")

    def run(name, content=None, **options):
        if content is not None:
            content = content if isinstance(content, str | bytes) else json.dumps(content)
            Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return registry.build(Loader, {"loader": "file", "path": name, **options}, "dataset").load()

    return run
