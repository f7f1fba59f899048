"""A run's pooled connections, with the proxy and CA variables honoured.

httpx's own pool takes quadratic time under load, which would be read as the vendor's latency, so this
uses its aiohttp transport. It leaves out httpx's client, whose cookies and logged URLs we do not want.
"""

import os
import ssl
from functools import cache
from urllib.request import getproxies_environment, proxy_bypass

import httpx

from evalcore.errors import CallError, Fault, Refusal

MAX_REPLY_BYTES = 20_000_000


class Connections:
    def __init__(self) -> None:
        self._transports: dict[tuple[str, bytes], httpx.AsyncBaseTransport] = {}

    async def exchange(self, request: httpx.Request) -> tuple[httpx.Response, bytearray]:
        """A reply and its body. Redirects are not followed, since they would carry the key elsewhere."""
        import aiohttp

        data = bytearray()
        try:
            reply = await self._transport(request.url).handle_async_request(request)
            try:
                async for chunk in reply.aiter_bytes():
                    data += chunk
                    if len(data) > MAX_REPLY_BYTES:
                        raise CallError(Fault.VENDOR, f"the reply is over {MAX_REPLY_BYTES:,} bytes")
            finally:
                await reply.aclose()
        except (httpx.HTTPError, aiohttp.ClientError) as error:
            raise _failure(error, request.url) from error
        return reply, data

    async def close(self) -> None:
        for transport in self._transports.values():
            await transport.aclose()

    def _transport(self, url: httpx.URL) -> httpx.AsyncBaseTransport:
        from httpx_aiohttp import AiohttpTransport

        if (origin := (url.scheme, url.netloc)) not in self._transports:
            limits = httpx.Limits(max_connections=None, keepalive_expiry=30)
            self._transports[origin] = AiohttpTransport(verify=tls(), limits=limits, proxy=_proxy(url))
        return self._transports[origin]


def tls() -> ssl.SSLContext:
    try:
        return _tls(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))
    except OSError as error:
        raise Refusal(
            f"Cannot read the certificates: {error}. Check SSL_CERT_FILE and SSL_CERT_DIR."
        ) from error


@cache
def _tls(*variables: str | None) -> ssl.SSLContext:
    return httpx.create_ssl_context()  # slow enough to stall the loop, so made once for each setting


def _proxy(url: httpx.URL) -> httpx.Proxy | None:
    proxies = getproxies_environment()
    address = proxies.get(url.scheme) or proxies.get("all")
    if not address or proxy_bypass(url.netloc.decode()):
        return None
    address = address if "://" in address else f"http://{address}"
    if not address.startswith(("http://", "https://")):
        raise CallError(Fault.NETWORK, "only http and https proxies can be used")
    return httpx.Proxy(address)


def _failure(error: Exception, url: httpx.URL) -> CallError:
    import aiohttp

    # The transport reports a dropped connection as a ConnectError too; only its cause tells them apart.
    unreached = isinstance(error.__cause__, aiohttp.ClientConnectorError)
    if unreached or isinstance(error, httpx.ProxyError | httpx.UnsupportedProtocol):
        why = getattr(error.__cause__, "os_error", type(error).__name__)
        return CallError(Fault.NETWORK, f"cannot connect to {url.scheme}://{url.netloc.decode()}: {why}")
    return CallError(Fault.VENDOR, f"the connection broke: {str(error) or type(error).__name__}")
