"""The `check_subdomain` tool. A model that reads the web picks the host, so the host is not trusted.

It takes only hosts under the company's domain, and connects only to a public address that it has just
resolved. It uses no proxy, and reports a redirect without following it.
"""

import asyncio
import re
import socket
from functools import cache
from ipaddress import IPv6Network, ip_address
from ssl import SSLContext

TIMEOUT_S = 5
_HOST = re.compile(r"(?:[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?\.)+[a-z][a-z0-9-]{0,61}[a-z0-9]")
_GLOBAL_UNICAST = IPv6Network("2000::/3")


def host_of(text: str) -> str | None:
    """The host name in a name or a URL, in ASCII. None for an address, a port, a login or anything else."""
    without_scheme = re.sub(r"(?i)^https?://", "", text.strip())
    name = re.split(r"[/?#]", without_scheme)[0].removesuffix(".")
    try:
        host = name.encode("idna").decode().lower()
    except UnicodeError:
        return None
    return host if len(host) <= 253 and _HOST.fullmatch(host) else None


async def check_subdomain(subdomain: str, domain: str) -> str:
    """What one HEAD request says about a host under the domain. A redirect is reported, never followed."""
    if "." not in subdomain:
        subdomain = f"{subdomain.strip()}.{domain}"
    host = host_of(subdomain)
    if not host or not f".{host}".endswith(f".{domain}"):
        return f"Error: only hosts under {domain} can be checked."
    try:
        async with asyncio.timeout(TIMEOUT_S):
            addresses = await _resolve(host)
            public = [address for address in addresses if _is_public(address)]
            if not public:
                return f"{host} has no public address."
            return await _head(host, public[0])
    except TimeoutError:
        return f"{host} did not answer within {TIMEOUT_S} seconds."


async def _resolve(host: str) -> list[str]:
    """The host's addresses, with IPv4 first because more networks can reach it."""
    try:
        # The final dot keeps the resolver from trying the name under this machine's own domains.
        found = await asyncio.get_running_loop().getaddrinfo(f"{host}.", 443, type=socket.SOCK_STREAM)
    except OSError:
        return []
    addresses = [str(socket_address[0]) for *_, socket_address in found]
    ipv4 = [address for address in addresses if ":" not in address]
    ipv6 = [address for address in addresses if ":" in address]
    return ipv4 + ipv6


def _is_public(text: str) -> bool:
    address = ip_address(text)
    # Several kinds of IPv6 address count as global while they carry a private IPv4 one.
    if address.version == 6 and (address not in _GLOBAL_UNICAST or address.sixtofour or address.teredo):
        return False
    return address.is_global and not address.is_multicast


async def _head(host: str, address: str) -> str:
    """Connects to the very address that was checked, with no second look-up and through no proxy."""
    import httpx

    url = httpx.URL(scheme="https", host=address, path="/")
    request = httpx.Request("HEAD", url, headers={"Host": host}, extensions={"sni_hostname": host})
    try:
        async with httpx.AsyncHTTPTransport(verify=await asyncio.to_thread(_tls)) as transport:
            response = await transport.handle_async_request(request)
            await response.aclose()
    except (httpx.HTTPError, OSError):
        return f"{host} has an address, but no HTTPS connection could be made."
    location = response.headers.get("location", "")[:200]
    if location:
        return f"{host} is live: HTTP {response.status_code}, redirecting to {location}"
    return f"{host} is live: HTTP {response.status_code}."


@cache
def _tls() -> SSLContext:
    # Loading the certificates is slow enough to show in the latency of other trials' searches.
    import httpx

    return httpx.create_ssl_context()
