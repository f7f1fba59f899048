"""Making values fit to upload: no API key, no local path, and nothing that is very long or is not JSON."""

import math
from functools import lru_cache
from typing import Any

from evalcore.report.sharing import Scrubber
from evalcore.store.reader import Store
from evalcore.text import encodable

MAX_CHARS = 10_000  # the usual budget's hits just fit
MAX_ITEMS = 100
_SHORT_CHARS = 100


class Uploadable:
    def __init__(self, store: Store) -> None:
        self._scrub = Scrubber(store.folder, store.manifest, keeps_file_names=True)
        self._short_text = lru_cache(4096)(self._text)  # field names and labels recur in every span

    def __call__(self, value: Any) -> Any:
        """A copy of JSON-like data that is safe to upload."""
        if isinstance(value, str):
            return self._short_text(value) if len(value) < _SHORT_CHARS else self._text(value)
        if isinstance(value, dict):
            return {self._short_text(name): self(item) for name, item in value.items()}
        if isinstance(value, list | tuple):
            items = [self(item) for item in value[:MAX_ITEMS]]
            if len(value) > MAX_ITEMS:
                items.append(f"[{len(value) - MAX_ITEMS:,} more items cut]")
            return items
        if isinstance(value, float) and not math.isfinite(value):
            return None
        return value

    def _text(self, text: str) -> str:
        text = self._scrub(encodable(text)).replace("\0", "\ufffd")
        if len(text) <= MAX_CHARS:
            return text
        tail = MAX_CHARS // 5  # a prompt often ends with its question
        return f"{text[: MAX_CHARS - tail]}\n[{len(text) - MAX_CHARS:,} characters cut]\n{text[-tail:]}"
