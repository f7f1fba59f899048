"""A run's pooled connections, with the proxy and CA variables honoured.

httpx's own pool takes quadratic time under load, which would be read as the vendor's latency, so this
uses its aiohttp transport. It leaves out httpx's client, whose cookies and logged URLs we do not want.
aiohttp is imported on first use, so that a refusal comes quickly.
"""

import os
import ssl
from functools import cache
from urllib.request import getproxies_environment, proxy_bypass

import httpx

from evalcore.calls.http.body import check_size
from evalcore.errors import CallError, Fault, Refusal


class Connections:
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
