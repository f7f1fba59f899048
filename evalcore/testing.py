"""A conformance check for a backend's author. It needs no account, and nothing leaves this machine."""

import asyncio
import io
import json
import logging
import os
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any
from unittest import mock

from aiohttp import web

from evalcore.calls.caller import Caller
from evalcore.calls.http import parse_json
from evalcore.calls.request import CallOutcome
from evalcore.calls.service import RunContext
from evalcore.calls.vendor import VendorQuery
from evalcore.contracts.backend import Backend
from evalcore.engine.plugins import opened
from evalcore.errors import Fault
from evalcore.records import CallKind, Reply
from evalcore.settings import Settings

__all__ = ["check_backend"]

_KEY = "conformance-key-0123456789"
_QUERIES = ("""say "hi" \\ it's {0} %s $query ${key}""", "a&b=c+d #e 100% /?", "naïve 日本語 🙂")
_URLS = ("https://example.com/a?b=c&d=%20#e",)
_STATUSES = {401: Fault.ACCESS, 429: Fault.RATE, 500: Fault.VENDOR}


def check_backend(
    backend: Backend, *, search: Any = None, fetch: Any = None, answer: Any = None, no_hits: Any = None
) -> None:
    """Raise `AssertionError`, naming every problem, unless an HTTP backend behaves as evalcore expects.

    Give the JSON of a good reply for each thing that it can do, and `no_hits`, the reply to a search that
    finds nothing. They are served on loopback, beside errors and broken replies, through the real call layer.

    It checks that awkward queries arrive intact, and that 401, 429 and 500 mean what they should. HTML, half
    a reply or other JSON in a 200 must never be "no hits". The key must be sent, but not printed or recorded.
    """
    samples: dict[CallKind, Any] = {"search": search, "fetch": fetch, "answer": answer}
    with _isolated(backend) as printed:
        problems = asyncio.run(_check(backend, samples, no_hits))
    if _KEY in printed.getvalue():
        problems.append("it prints or logs its key")
    if problems:
        raise AssertionError("\n- ".join([f"{type(backend).__name__} does not conform:", *problems]))


@contextmanager
def _isolated(backend: Backend) -> Iterator[io.StringIO]:
    """A made-up key in place of the real one, no proxy, and whatever is printed or logged."""
    printed = io.StringIO()
    env = dict.fromkeys(backend.api_key_env, _KEY) | {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
    with (
        mock.patch.dict(os.environ, env),
        mock.patch.object(logging.getLogger(), "handlers", [logging.StreamHandler(printed)]),
        redirect_stdout(printed),
        redirect_stderr(printed),
    ):
        yield printed


class _TestServer:
    """Gives any request the chosen reply, and calls the backend against itself."""

    def __init__(self, backend: Backend, caller: Caller) -> None:
        self.backend = backend
        self.url = ""
        self.received: list[str] = []  # every text in the latest call's requests
        self.has_leaked_key = False
        self._caller = caller
        self._status = 200
        self._body = ""

    async def handle(self, request: web.BaseRequest) -> web.Response:
        body = parse_json(await request.text())
        self.received += [request.path, *request.query.values(), *request.headers.values(), *_texts(body)]
        return web.Response(status=self._status, text=self._body, content_type="application/json")

    async def call(self, kind: CallKind, text: str, body: str, status: int = 200) -> CallOutcome[Reply]:
        self._status = status
        self._body = body
        self.received = []
        # A new copy each time, because a failure can stop the vendor that it was tried on.
        backend = self.backend.model_copy(update={"base_url": self.url, "rps": None})
        backend.open()
        async with opened([backend]):
            outcome = await self._caller.vendor(backend).ask(VendorQuery(kind, text, backend.count(8)))
        if _KEY in f"{outcome.value!r} {outcome.error} {outcome.raw} {backend.model_dump()}":
            self.has_leaked_key = True
        return outcome

    def has_received(self, text: str) -> bool:
        return any(text in part for part in self.received)


async def _check(backend: Backend, samples: dict[CallKind, Any], no_hits: Any) -> list[str]:
    if not backend.abilities():
        return ["it has no search, fetch or answer method"]
    problems = []
    async with Caller(RunContext(Settings(retries=0, backoff_s=0))) as caller:
        server = _TestServer(backend, caller)
        runner = web.ServerRunner(web.Server(server.handle, access_log=None), shutdown_timeout=0.01)
        await runner.setup()
        try:
            await web.TCPSite(runner, "127.0.0.1", 0).start()
            server.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
            for kind in sorted(samples):
                if kind in backend.abilities():
                    async for problem in _check_ability(server, kind, samples[kind], no_hits):
                        problems.append(f"{kind}: {problem}")
        finally:
            await runner.cleanup()
    if server.has_leaked_key:
        problems.append("it puts its key in what is recorded")
    return problems


async def _check_ability(
    server: _TestServer, kind: CallKind, sample: Any, no_hits: Any
) -> AsyncIterator[str]:
    if sample is None:
        yield f"pass a sample reply, as {kind}=..."
        return
    good_reply = json.dumps(sample)
    for text in _URLS if kind == "fetch" else _QUERIES:
        outcome = await server.call(kind, text, good_reply)
        if not server.received:
            yield f"no request came. Send it through `http`. The call gave {_summary(outcome)}"
            return
        if not server.has_received(text):
            yield f"{text!r} was not sent as it is. Pass it as a field, and not inside a path or a template"
    if not outcome.value or not _has_content(kind, outcome.value):
        yield f"the sample reply gave {_summary(outcome)}"
    if server.backend.api_key_env and not server.has_received(_KEY):
        yield "the key was not sent"
    if kind == "search" and no_hits is not None:
        outcome = await server.call(kind, text, json.dumps(no_hits))
        if not outcome.value or outcome.value.hits:
            yield f"the no_hits reply gave {_summary(outcome)}"
    async for problem in _check_failures(server, kind, text, good_reply):
        yield problem


async def _check_failures(
    server: _TestServer, kind: CallKind, text: str, good_reply: str
) -> AsyncIterator[str]:
    caller = _KEY if server.backend.api_key_env else "this address"  # a keyless service has no key to echo
    for status, fault in _STATUSES.items():
        for body in (json.dumps({"error": f"Failed for {caller}"}), "<html>Failed</html>"):
            outcome = await server.call(kind, text, body, status)
            if not outcome.error or outcome.error.fault != fault:
                yield f"HTTP {status} should be Fault.{fault.name}, but gave {_summary(outcome)}"
                break
    broken_replies = {
        "HTML": "<html>Sign in</html>",
        "half a reply": good_reply[: len(good_reply) // 2],
        "other JSON": '{"x": 1}',
    }
    for name, body in broken_replies.items():
        outcome = await server.call(kind, text, body)
        if not outcome.error or outcome.error.fault not in (Fault.VENDOR, Fault.PAGE):
            yield f"{name} in a 200 should fail as Fault.VENDOR, but gave {_summary(outcome)}"


def _has_content(kind: str, reply: Reply) -> bool:
    return bool(reply.answer) if kind == "answer" else any(hit.text for hit in reply.hits)


def _summary(outcome: CallOutcome[Reply]) -> str:
    if error := outcome.error:
        return f"Fault.{error.fault.name} ({error})"
    hits = outcome.value.hits if outcome.value else []
    if not hits:
        return "no hits"
    return "hits" if any(hit.text for hit in hits) else "hits without text"


def _texts(data: Any) -> Iterator[str]:
    if isinstance(data, dict):
        data = list(data.values())
    if isinstance(data, list):
        for part in data:
            yield from _texts(part)
    else:
        yield str(data)
