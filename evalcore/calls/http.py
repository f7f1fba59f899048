"""One try over HTTP: the request, its timing, the pooled connection, and what the reply means.

httpx's own pool takes quadratic time under load, which would be read as the vendor's latency, so this
uses its aiohttp transport. It leaves out httpx's client, whose cookies and logged URLs we do not want, and
which would unpack a body of any size. aiohttp is imported on first use, so that a refusal comes quickly.
"""

import json
import os
import re
import ssl
import time
import zlib
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from functools import cache, lru_cache
from typing import Any
from urllib.request import getproxies_environment, proxy_bypass

import httpx
from pydantic_core import from_json, to_json

from evalcore.calls.request import TryTrace
from evalcore.contracts.backend import Response
from evalcore.errors import CallError, Fault, Refusal
from evalcore.records import SentRequest
from evalcore.secrets import redact
from evalcore.text import encodable

_HEADERS = {"User-Agent": "evalcore", "Accept": "application/json", "Accept-Encoding": "gzip, deflate"}

_parse_url = lru_cache(maxsize=256)(httpx.URL)  # parsing one is a tenth of the cost of a call

MAX_REPLY_BYTES = 20_000_000

_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
_BARE_DEFLATE = -zlib.MAX_WBITS  # which some servers send as "deflate"
_MOST_ENCODINGS = 3

_RESET_HEADERS = ("x-ratelimit-reset", "ratelimit-reset", "x-ratelimit-reset-requests")
_ID_HEADERS = ("x-request-id", "request-id", "x-amzn-requestid", "cf-ray")
_ID_FIELDS = ("requestId", "request_id", "search_id")

_SECONDS_IN = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "": 1}
_DURATION = re.compile(r"(\d+(\.\d+)?(ms|s|m|h))+|\d+(\.\d+)?")
_DURATION_PART = re.compile(r"([\d.]+)(ms|s|m|h|)")
_EPOCH_SECONDS_FROM = 1e9
_EPOCH_MILLISECONDS_FROM = 1e12


class Connections:
    """A run's pools, with the proxy and CA variables honoured."""

    def __init__(self) -> None:
        self._transports: dict[tuple[str, bytes], httpx.AsyncBaseTransport] = {}

    async def exchange(self, request: httpx.Request) -> tuple[httpx.Response, bytes]:
        """A reply and its body, still compressed. A redirect is not followed: the key would go with it."""
        import aiohttp

        body = bytearray()
        try:
            reply = await self._transport(request.url).handle_async_request(request)
            try:
                async for chunk in reply.aiter_raw():
                    body += chunk
                    check_size(len(body))
            finally:
                await reply.aclose()
        except (httpx.HTTPError, aiohttp.ClientError) as error:
            raise _call_error(error, request.url) from error
        return reply, bytes(body)

    async def close(self) -> None:
        for transport in self._transports.values():
            await transport.aclose()

    def _transport(self, url: httpx.URL) -> httpx.AsyncBaseTransport:
        origin = (url.scheme, url.netloc)
        if origin not in self._transports:
            from httpx_aiohttp import AiohttpTransport

            limits = httpx.Limits(max_connections=None, keepalive_expiry=30)
            self._transports[origin] = AiohttpTransport(verify=tls(), limits=limits, proxy=_proxy(url))
        return self._transports[origin]


def prepare_connections() -> None:
    """Do what would otherwise be timed as part of the first request."""
    import httpx_aiohttp  # noqa: F401

    tls()


def tls() -> ssl.SSLContext:
    try:
        return _tls(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))
    except OSError as error:
        fix = "Check SSL_CERT_FILE and SSL_CERT_DIR."
        raise Refusal(f"Cannot read the certificates: {error}. {fix}") from error


@cache
def _tls(*variables: str | None) -> ssl.SSLContext:
    return httpx.create_ssl_context()  # slow enough to stall the loop, so made once for each setting


def _proxy(url: httpx.URL) -> httpx.Proxy | None:
    proxies = getproxies_environment()
    address = proxies.get(url.scheme) or proxies.get("all")
    if not address or proxy_bypass(url.netloc.decode()):
        return None
    if "://" not in address:
        address = f"http://{address}"
    if not address.startswith(("http://", "https://")):
        raise CallError(Fault.NETWORK, "only http and https proxies can be used")
    return httpx.Proxy(address)


def _call_error(error: Exception, url: httpx.URL) -> CallError:
    import aiohttp

    # The transport reports a dropped connection as a ConnectError too; only its cause tells them apart.
    never_connected = isinstance(error.__cause__, aiohttp.ClientConnectorError)
    if never_connected or isinstance(error, httpx.ProxyError | httpx.UnsupportedProtocol):
        why = getattr(error.__cause__, "os_error", type(error).__name__)
        return CallError(Fault.NETWORK, f"cannot connect to {url.scheme}://{url.netloc.decode()}: {why}")
    return CallError(Fault.VENDOR, f"the connection broke: {str(error) or type(error).__name__}")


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


async def post_unjudged(
    connections: Connections, trace: TryTrace, url: str, headers: Mapping[str, str], body: Any
) -> Response:
    """Whatever comes back, also an error or a stream, for a caller that reads it by its own rules."""
    responses: list[Response] = []
    session = HttpSession(connections, trace, lambda path, host: url, headers, fault=responses.append)
    try:
        await session.post("", body)
    except CallError:
        if not responses:  # otherwise it only says that the reply is not JSON
            raise
    return responses[-1]


def parse_json(text: str) -> Any:
    """The JSON in a text, or the text itself if it is not JSON."""
    with suppress(ValueError):
        return from_json(text)
    with suppress(ValueError, RecursionError):  # text cut in the middle of an emoji is valid, and common
        return from_json(encodable(json.dumps(json.loads(text), ensure_ascii=False)))
    return text


def check_size(size: int) -> None:
    if size > MAX_REPLY_BYTES:
        raise CallError(Fault.VENDOR, f"the reply is over {MAX_REPLY_BYTES:,} bytes")


def unpack(body: bytes, content_encoding: str) -> bytes:
    names = [name.strip().lower() for name in content_encoding.split(",")]
    layers = [name for name in names if name in ("gzip", "x-gzip", "deflate")]
    if len(layers) > _MOST_ENCODINGS:
        raise CallError(Fault.VENDOR, f"the reply is compressed {len(layers)} times")
    for _ in layers:
        body = _inflate(body)
        check_size(len(body))
    return body


def _inflate(body: bytes) -> bytes:
    for window in (_GZIP_OR_ZLIB, _BARE_DEFLATE):
        try:
            return zlib.decompressobj(window).decompress(body, MAX_REPLY_BYTES + 1)
        except zlib.error:
            continue
    raise CallError(Fault.VENDOR, "the reply's compression is broken")


def request_id(headers: Mapping[str, str], body: object) -> str:
    """The id that a service's support would ask for. One in the body is its own, and not a proxy's."""
    candidates = [body.get(name) for name in _ID_FIELDS] if isinstance(body, dict) else []
    for candidate in candidates:
        if candidate and isinstance(candidate, str):
            return candidate[:200]
    for name in _ID_HEADERS:
        if name in headers:
            return headers[name][:200]
    return ""


def stated_wait_s(headers: Mapping[str, str], fault: Fault) -> float | None:
    """How long a service asks us to wait. Reset headers count only after a rate limit."""
    milliseconds = _wait_s(headers.get("retry-after-ms", ""))
    if milliseconds:
        return milliseconds / 1000
    names = ["retry-after"]
    if fault == Fault.RATE:
        names += _RESET_HEADERS
    for name in names:
        if wait_s := _wait_s(headers.get(name, "")):
            return wait_s
    return None


def _wait_s(value: str) -> float | None:
    """From a duration such as 1m30s, a time since the epoch, or an HTTP date."""
    first = value.partition(",")[0].strip()  # of several windows, the first is the shortest
    if not _DURATION.fullmatch(first):
        try:
            return _seconds_until(parsedate_to_datetime(value).timestamp())
        except (ValueError, OverflowError):
            return None
    seconds = sum(float(number) * _SECONDS_IN[unit] for number, unit in _DURATION_PART.findall(first))
    if seconds > _EPOCH_MILLISECONDS_FROM:
        return _seconds_until(seconds / 1000)
    if seconds > _EPOCH_SECONDS_FROM:
        return _seconds_until(seconds)
    return seconds


def _seconds_until(moment: float) -> float:
    return max(0.0, moment - time.time())
