"""One try over HTTP: the request, its timing, and what the reply means."""

import json
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any

import httpx
from pydantic_core import from_json, to_json

from evalcore.calls.http.body import check_size, unpack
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

    async def exchange(
        self, method: str, url: str, json: Any, send: Callable[[], Awaitable[Response]]
    ) -> Any:
        self._trace.sent.append(SentRequest(method=method, url=url, body=json))
        with self._timed():
            reply = await send()
        self._trace.status = reply.status
        data = encodable(reply.body).encode()
        check_size(len(data))
        return self._read(reply.status, reply.headers, data, reply.path)

    async def _send(self, path: str, request: httpx.Request) -> Any:
        with self._timed():
            reply, packed = await self._connections.exchange(request)
        self._trace.status = reply.status_code
        data = unpack(packed, reply.headers.get("content-encoding", ""))
        return self._read(reply.status_code, reply.headers, data, path)

    @contextmanager
    def _timed(self) -> Iterator[None]:
        trace = self._trace
        trace.status = None
        start = time.perf_counter()
        try:
            yield
        finally:
            trace.waited_s = (trace.waited_s or 0) + time.perf_counter() - start

    def _read(self, status: int, headers: Mapping[str, str], data: bytes, path: str) -> Any:
        text = redact(data.decode("utf-8-sig", errors="replace"))
        response = Response(status, headers, parse_json(text), path)
        self._trace.raw = text
        self._trace.request_id = redact(request_id(headers, response.body))

        fault = self._fault(response)
        if fault:
            wait_s = self._retry_after_s(response) or stated_wait_s(headers, fault)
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
