"""The agent's HTTPS proxy, by which a call to a vendor's or a provider's usual address reaches its trial.

It speaks TLS for the hosts that are served, under an authority that is made for the run. The authority's key
stays in memory, and only the agent's environment names its certificate.
"""

import asyncio
import re
import ssl
from asyncio import StreamReader, StreamWriter
from base64 import b64decode, b64encode
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote, urlsplit
from urllib.request import proxy_bypass

import certifi
import trustme

from evalcore.calls.http import tls
from evalcore.gateway.hosts import Hosts
from evalcore.gateway.trial import HOST, Address

_CONNECT = re.compile(rb"CONNECT \[?(?P<host>[\w.:-]+?)\.?\]?:(?P<port>\d{1,5}) HTTP/1\.[01]\r\n")
_CREDENTIALS = re.compile(rb"\r\nproxy-authorization: *basic +(\S+)", re.IGNORECASE)
_END_OF_HEAD = b"\r\n\r\n"
_ESTABLISHED = b"HTTP/1.1 200 Connection established" + _END_OF_HEAD
_CHUNK_BYTES = 64_000

_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----.+?-----END CERTIFICATE-----", re.DOTALL)
_BUNDLE_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS")


class Proxy:
    """`environment` is the user's, with their own proxy and authorities.

    `protocol_for` gives what speaks HTTP on a connection from an address to a host and port that are served.
    """

    def __init__(
        self,
        hosts: Hosts,
        environment: Mapping[str, str],
        addresses: Mapping[str, Address],
        protocol_for: Callable[[Address, str, int], asyncio.Protocol],
    ) -> None:
        self._hosts = hosts
        self._environment = environment
        self._addresses = addresses
        self._protocol_for = protocol_for
        self._authority = trustme.CA(organization_name="evalcore")
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._authority.issue_cert(*hosts.served).configure_cert(self._tls)
        self._bundles: dict[str, str] = {}
        self._port = 0
        self._connections: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def listening(self) -> AsyncIterator[None]:
        with TemporaryDirectory(prefix="evalcore-") as folder:
            self._bundles = {name: self._write_bundle(name, Path(folder)) for name in _BUNDLE_VARIABLES}
            server = await asyncio.start_server(self._accept, HOST, 0, backlog=1024)
            self._port = server.sockets[0].getsockname()[1]
            try:
                yield
            finally:
                server.close()
                for connection in self._connections:
                    connection.cancel()
                await asyncio.gather(*self._connections, return_exceptions=True)

    def variables(self, address: Address) -> dict[str, str]:
        url = f"http://{address.token}:x@{HOST}:{self._port}"  # some clients send no user without a password
        return {"HTTPS_PROXY": url, "https_proxy": url, "NODE_USE_ENV_PROXY": "1", **self._bundles}

    def _write_bundle(self, variable: str, folder: Path) -> str:
        """The file replaces the authorities that the agent would trust, so it holds those too."""
        usual = [certifi.where(), ssl.get_default_verify_paths().cafile]
        own = self._environment.get(variable)
        text = self._authority.cert_pem.bytes()
        for path in filter(None, [own] if own else usual):
            with suppress(OSError):
                text += Path(path).read_bytes()
        bundle = folder / f"{variable.lower()}.pem"
        bundle.write_bytes(b"\n".join(dict.fromkeys(_CERTIFICATE.findall(text))) + b"\n")
        return str(bundle)

    def _accept(self, reader: StreamReader, writer: StreamWriter) -> None:
        connection = asyncio.create_task(self._serve(reader, writer))
        self._connections.add(connection)
        connection.add_done_callback(self._connections.discard)

    async def _serve(self, reader: StreamReader, writer: StreamWriter) -> None:
        with closing(writer), suppress(OSError, EOFError, asyncio.LimitOverrunError):
            head = await reader.readuntil(_END_OF_HEAD)
            address = self._addresses.get(_token_in(head))
            target = _CONNECT.match(head)
            if address is None:
                _refuse(writer, "407 Proxy Authentication Required\r\nProxy-Authenticate: Basic")
            elif target is None:
                _refuse(writer, "405 Only CONNECT is served")
            else:
                await self._connect(
                    address, target["host"].decode().lower(), int(target["port"]), reader, writer
                )

    async def _connect(
        self, address: Address, host: str, port: int, reader: StreamReader, writer: StreamWriter
    ) -> None:
        if host in self._hosts.served:
            await self._answer_for(address, host, port, writer)
        elif refusal := self._hosts.refusal(host):
            if address.trial:
                address.trial.episode.stop_agent(refusal)
            _refuse(writer, f"403 evalcore does not serve {host}")
        else:
            await self._tunnel(host, port, reader, writer)

    async def _answer_for(self, address: Address, host: str, port: int, writer: StreamWriter) -> None:
        """The socket leaves its stream before the client is told to go on, so that no byte of TLS is lost."""
        connection = writer.get_extra_info("socket").dup()
        writer.transport.abort()
        loop = asyncio.get_running_loop()
        await loop.sock_sendall(connection, _ESTABLISHED)
        transport, _ = await loop.connect_accepted_socket(
            lambda: self._protocol_for(address, host, port), connection, ssl=self._tls
        )
        address.keep(transport)

    async def _tunnel(self, host: str, port: int, reader: StreamReader, writer: StreamWriter) -> None:
        try:
            far_reader, far_writer = await self._open(host, port)
        except (OSError, EOFError, ValueError, OverflowError):
            _refuse(writer, f"502 Cannot reach {host}")
            return
        with closing(far_writer):
            writer.write(_ESTABLISHED)
            await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))

    async def _open(self, host: str, port: int) -> tuple[StreamReader, StreamWriter]:
        """Through the user's own proxy, if there is one."""
        names = ("https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY")
        own = next(filter(None, map(self._environment.get, names)), None)
        if not own or proxy_bypass(host):
            return await asyncio.open_connection(host, port)

        url = urlsplit(own if "://" in own else f"http://{own}")
        if url.scheme not in ("http", "https"):
            raise ValueError("only http and https proxies can be used")
        secure = tls() if url.scheme == "https" else None
        reader, writer = await asyncio.open_connection(
            url.hostname, url.port or (443 if secure else 80), ssl=secure
        )
        target = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        head = f"CONNECT {target} HTTP/1.1\r\nHost: {target}".encode()
        if url.username:
            credentials = unquote(f"{url.username}:{url.password or ''}")
            head += b"\r\nProxy-Authorization: Basic " + b64encode(credentials.encode())
        writer.write(head + _END_OF_HEAD)
        if not re.match(rb"HTTP/\S+ 2", await reader.readuntil(_END_OF_HEAD)):
            writer.close()
            raise ConnectionRefusedError
        return reader, writer


def _token_in(head: bytes) -> str:
    with suppress(ValueError):
        if credentials := _CREDENTIALS.search(head):
            return b64decode(credentials[1]).decode().partition(":")[0]
    return ""


def _refuse(writer: StreamWriter, status: str) -> None:
    writer.write(f"HTTP/1.1 {status}\r\nContent-Length: 0\r\nConnection: close".encode() + _END_OF_HEAD)


async def _copy(reader: StreamReader, writer: StreamWriter) -> None:
    with closing(writer), suppress(OSError):
        while data := await reader.read(_CHUNK_BYTES):
            writer.write(data)
            await writer.drain()
