"""One try over HTTP: the request, its timing, and what the reply means."""

import json
import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import lru_cache
from typing import Any

import httpx
from pydantic_core import from_json, to_json

from evalcore.calls.http.connections import Connections
from evalcore.calls.trace import TryTrace
from evalcore.contracts.backend import Response
from evalcore.errors import CallError, Fault
from evalcore.secrets import redact
from evalcore.text import encodable

_HEADERS = {"User-Agent": "evalcore", "Accept": "application/json", "Accept-Encoding": "gzip, deflate"}
_RESET_HEADERS = ("retry-after", "x-ratelimit-reset", "ratelimit-reset", "x-ratelimit-reset-requests")
_SECONDS_IN = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "": 1}


_url = lru_cache(maxsize=256)(httpx.URL)  # parsing one is a tenth of the cost of a call


class HttpSession:
    """The `Http` that a backend is handed for one try. It keeps the time spent waiting, and the reply."""

    def __init__(
        self,
        connections: Connections,
        trace: TryTrace,
        address: Callable[[str, str | None], str],
        headers: Mapping[str, str],
        fault: Callable[[Response], Fault | None],
        retry_after_s: Callable[[Response], float | None] = lambda response: None,
    ) -> None:
        self._connections, self._address, self._headers = connections, address, {**_HEADERS, **headers}
        self._fault, self._retry_after_s = fault, retry_after_s
        self.trace = trace

    async def get(self, path: str, params: Mapping[str, Any], *, host: str | None = None) -> Any:
        url = _url(self._address(path, host)).copy_merge_params(params)
        return await self._send(path, httpx.Request("GET", url, headers=self._headers))

    async def post(self, path: str, json: Any, *, host: str | None = None) -> Any:
        headers = {"Content-Type": "application/json", **self._headers}
        url = _url(self._address(path, host))
        return await self._send(path, httpx.Request("POST", url, headers=headers, content=to_json(json)))

    async def _send(self, path: str, request: httpx.Request) -> Any:
        start = time.perf_counter()
        try:
            reply, data = await self._connections.exchange(request)
        finally:
            self.trace.waited_s = (self.trace.waited_s or 0) + time.perf_counter() - start
        self.trace.raw = text = redact(data.decode("utf-8-sig", errors="replace"))
        response = Response(reply.status_code, reply.headers, parse_json(text), path)
        if fault := self._fault(response):
            wait_s = self._retry_after_s(response) or stated_wait_s(reply.headers, fault)
            raise CallError(fault, f"HTTP {response.status}: {text[:300]}", retry_after_s=wait_s)
        if not isinstance(response.body, dict | list):
            raise CallError(Fault.VENDOR, f"HTTP {response.status}, but not JSON: {text[:100]!r}")
        return response.body


def parse_json(text: str) -> Any:
    """The JSON in a text, or the text itself if it is not JSON."""
    with suppress(ValueError):
        return from_json(text)
    with suppress(ValueError, RecursionError):  # text cut in the middle of an emoji is valid, and common
        return from_json(encodable(json.dumps(json.loads(text), ensure_ascii=False)))
    return text


def stated_wait_s(headers: Mapping[str, str], fault: Fault) -> float | None:
    """How long a service's headers ask us to wait. Reset headers count only after a rate limit."""
    if milliseconds := _seconds(headers.get("retry-after-ms", "")):
        return milliseconds / 1000
    names = _RESET_HEADERS if fault == Fault.RATE else _RESET_HEADERS[:1]
    return next(filter(None, (_seconds(headers.get(name, "")) for name in names)), None)


def _seconds(value: str) -> float | None:
    first = value.partition(",")[0].strip()  # of several windows, the first is the shortest
    if re.fullmatch(r"(\d+(\.\d+)?(ms|s|m|h))+|\d+(\.\d+)?", first):
        total = sum(float(n) * _SECONDS_IN[unit] for n, unit in re.findall(r"([\d.]+)(ms|s|m|h|)", first))
        epoch = total / 1000 if total > 1e12 else total
        return max(0.0, epoch - time.time()) if total > 1e9 else total
    try:
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None
