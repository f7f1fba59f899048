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
from evalcore.calls.http.session import parse_json
from evalcore.calls.retry import Outcome
from evalcore.contracts.backend import Backend
from evalcore.errors import Fault
from evalcore.records import Reply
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
    """
    samples = {"search": search, "fetch": fetch, "answer": answer}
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


class _Bench:
    """A server that gives any request the chosen reply, and a caller that is pointed at it."""

    def __init__(self, backend: Backend, caller: Caller) -> None:
        self.backend, self._caller = backend, caller
        self.received: list[str] = []  # every text in the latest call's requests
        self.leaked = False
        self.url, self._calls = "", 0
        self._reply = (200, "")

    async def handle(self, request: web.BaseRequest) -> web.Response:
        body = parse_json(await request.text())
        self.received += [request.path, *request.query.values(), *request.headers.values(), *_texts(body)]
        status, text = self._reply
        return web.Response(status=status, text=text, content_type="application/json")

    async def call(self, kind: str, text: str, body: str, status: int = 200) -> Outcome[Reply]:
        self._reply, self.received = (status, body), []
        self._calls += 1  # under a new name, because a bad key stops the vendor that it was tried on
        changes = {"name": f"check{self._calls}", "base_url": self.url, "rps": None}
        backend = self.backend.model_copy(update=changes)
        backend.open()
        outcome = await self._caller.vendor(backend, kind, text, count=backend.count(8))
        self.leaked |= _KEY in f"{outcome.value!r} {outcome.error} {outcome.raw} {backend.model_dump()}"
        return outcome


async def _check(backend: Backend, samples: dict[str, Any], no_hits: Any) -> list[str]:
    if not backend.abilities():
        return ["it has no search, fetch or answer method"]
    async with Caller(Settings(retries=0, backoff_s=0)) as caller:
        bench = _Bench(backend, caller)
        runner = web.ServerRunner(web.Server(bench.handle, access_log=None), shutdown_timeout=0.01)
        await runner.setup()
        try:
            await web.TCPSite(runner, "127.0.0.1", 0).start()
            bench.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
            problems = [
                f"{kind}: {problem}"
                for kind in sorted(backend.abilities())
                async for problem in _ability(bench, kind, samples[kind], no_hits)
            ]
        finally:
            await runner.cleanup()
    return [*problems, "it puts its key in what is recorded"] if bench.leaked else problems


async def _ability(bench: _Bench, kind: str, sample: Any, no_hits: Any) -> AsyncIterator[str]:
    if sample is None:
        yield f"pass a sample reply, as {kind}=..."
        return
    good, texts = json.dumps(sample), _URLS if kind == "fetch" else _QUERIES
    for text in texts:
        outcome = await bench.call(kind, text, good)
        if not bench.received:
            yield f"no request came. Send it through `http`. The call gave {_told(outcome)}"
            return
        if not any(text in part for part in bench.received):
            yield f"{text!r} was not sent as it is. Pass it as a field, and not inside a path or a template"
    if not outcome.value or not _has_content(kind, outcome.value):
        yield f"the sample reply gave {_told(outcome)}"
    if bench.backend.api_key_env and not any(_KEY in part for part in bench.received):
        yield "the key was not sent"
    if kind == "search" and no_hits is not None:
        outcome = await bench.call(kind, text, json.dumps(no_hits))
        if not outcome.value or outcome.value.hits:
            yield f"the no_hits reply gave {_told(outcome)}"
    async for problem in _failures(bench, kind, text, good):
        yield problem


async def _failures(bench: _Bench, kind: str, text: str, good: str) -> AsyncIterator[str]:
    for status, fault in _STATUSES.items():
        for body in (json.dumps({"error": f"Failed for {_KEY}"}), "<html>Failed</html>"):
            outcome = await bench.call(kind, text, body, status)
            if not outcome.error or outcome.error.fault != fault:
                yield f"HTTP {status} should be Fault.{fault.name}, but gave {_told(outcome)}"
                break
    broken = {
        "HTML": "<html>Sign in</html>",
        "half a reply": good[: len(good) // 2],
        "other JSON": '{"x": 1}',
    }
    for name, body in broken.items():
        outcome = await bench.call(kind, text, body)
        if not outcome.error or outcome.error.fault not in (Fault.VENDOR, Fault.PAGE):
            yield f"{name} in a 200 should fail as Fault.VENDOR, but gave {_told(outcome)}"


def _has_content(kind: str, reply: Reply) -> bool:
    return bool(reply.answer) if kind == "answer" else any(hit.text for hit in reply.hits)


def _told(outcome: Outcome[Reply]) -> str:
    if error := outcome.error:
        return f"Fault.{error.fault.name} ({error})"
    hits = outcome.value.hits if outcome.value else []
    return "no hits" if not hits else "hits" if any(hit.text for hit in hits) else "hits without text"


def _texts(data: Any) -> Iterator[str]:
    if isinstance(data, dict | list):
        for part in data.values() if isinstance(data, dict) else data:
            yield from _texts(part)
    else:
        yield str(data)
