"""One try over HTTP: the request, its timing, and what the reply means."""

import json
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

import httpx
from pydantic_core import from_json, to_json

from evalcore.calls.http.body import unpack
from evalcore.calls.http.connections import Connections
from evalcore.calls.http.headers import request_id
from evalcore.calls.http.headers import stated_wait_s as stated_wait_s
from evalcore.calls.trace import TryTrace
from evalcore.contracts.backend import Response
from evalcore.errors import CallError, Fault
from evalcore.records import SentRequest
from evalcore.secrets import redact
from evalcore.text import encodable

_HEADERS = {"User-Agent": "evalcore", "Accept": "application/json", "Accept-Encoding": "gzip, deflate"}

_parse_url = lru_cache(maxsize=256)(httpx.URL)  # parsing one is a tenth of the cost of a call


class HttpSession:
    """The `Http` that a backend is handed for one try. What it sees goes into the try's trace."""

    def __init__(
        self,
        connections: Connections,
        trace: TryTrace,
        address: Callable[[str, str | None], str],
        headers: Mapping[str, str],
        fault: Callable[[Response], Fault | None],
        retry_after_s: Callable[[Response], float | None] = lambda response: None,
    ) -> None:
        self._connections = connections
        self._trace = trace
        self._address = address
        self._headers = {**_HEADERS, **headers}
        self._fault = fault
        self._retry_after_s = retry_after_s

    async def get(self, path: str, params: Mapping[str, Any], *, host: str | None = None) -> Any:
        url = _parse_url(self._address(path, host)).copy_merge_params(params)
        self._trace.sent.append(SentRequest(method="GET", url=str(url)))
        return await self._send(path, httpx.Request("GET", url, headers=self._headers))

    async def post(self, path: str, json: Any, *, host: str | None = None) -> Any:
        address = self._address(path, host)
        headers = {"Content-Type": "application/json", **self._headers}
        request = httpx.Request("POST", _parse_url(address), headers=headers, content=to_json(json))
        self._trace.sent.append(SentRequest(method="POST", url=address, body=json))
        return await self._send(path, request)

    async def _send(self, path: str, request: httpx.Request) -> Any:
        trace = self._trace
        trace.status = None
        start = time.perf_counter()
        try:
            reply, packed = await self._connections.exchange(request)
        finally:
            trace.waited_s = (trace.waited_s or 0) + time.perf_counter() - start

        trace.status = reply.status_code
        data = unpack(packed, reply.headers.get("content-encoding", ""))
        text = redact(data.decode("utf-8-sig", errors="replace"))
        response = Response(reply.status_code, reply.headers, parse_json(text), path)
        trace.raw = text
        trace.request_id = redact(request_id(reply.headers, response.body))

        fault = self._fault(response)
        if fault:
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
