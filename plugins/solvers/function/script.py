"""Imports the user's function, and calls it for each trial. It runs under any Python, with no package."""

from __future__ import annotations

import asyncio
import gc
import importlib
import importlib.util
import inspect
import json
import os
import pickle
import signal
import socket
import sys
import sysconfig
import tempfile
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import IO, Any, NoReturn
from urllib.parse import urlsplit

_SERVICES = ("EXA", "TAVILY", "OPENAI", "ANTHROPIC")
_LIBRARIES = tuple(sysconfig.get_path(name) + os.sep for name in ("stdlib", "purelib", "platlib"))
_OPEN_FILES = Path("/proc/self/fd")
# Its input ends when this process does, even by kill -9. It then ends the trial's process group.
_GUARD = ["/bin/sh", "-c", "trap '' HUP INT TERM; read -r line; kill -s KILL 0"]


class Result(str):
    """The text to show a model. `hits` has each one's `url`, `title`, `text` and `published`."""

    hits: list[SimpleNamespace]


class Tools:
    """What the function is handed beside the question."""

    def __init__(self, inputs: dict[str, Any]) -> None:
        self.inputs = inputs
        self.mcp_url = os.environ["EVALCORE_MCP_URL"]
        names = [f"{service}_{part}" for service in _SERVICES for part in ("BASE_URL", "API_KEY")]
        self.env = {name: os.environ[name] for name in ["EVALCORE_MCP_URL", *names]}
        url = urlsplit(self.mcp_url)
        self._address = (url.hostname, url.port or 0)

    def search(self, query: str, count: int | None = None, **filters: Any) -> Any:
        return self._tool("search", {"query": query, "count": count, "filters": filters})

    def fetch(self, url: str, objective: str = "") -> Any:
        return self._tool("fetch", {"url": url, "objective": objective})

    def report_cost(self, usd: float) -> None:
        """Add what a model cost that was not called through evalcore. An agent with no model reports 0."""
        self._post("cost", {"usd": float(usd)})

    def _tool(self, route: str, body: dict[str, Any]) -> Any:
        return _result(self._post(route, body))

    def _post(self, route: str, body: dict[str, Any]) -> Any:
        with socket.create_connection(self._address) as connection, connection.makefile("rb") as reply:
            connection.sendall(self._request(route, body))
            return _read(reply.read())

    def _request(self, route: str, body: dict[str, Any]) -> bytes:
        """In HTTP/1.0, a reply is all that comes before the connection closes."""
        path = urlsplit(self.mcp_url).path.removesuffix("mcp") + route
        data = json.dumps(body, default=str)
        return f"POST {path} HTTP/1.0\r\nContent-Length: {len(data)}\r\n\r\n{data}".encode()


class AsyncTools(Tools):
    """For an async function, which awaits `search` and `fetch`."""

    async def _tool(self, route: str, body: dict[str, Any]) -> Any:
        """If it is cancelled it hangs up, which is how evalcore learns that the agent gave up."""
        reader, writer = await asyncio.open_connection(*self._address)
        try:
            writer.write(self._request(route, body))
            return _result(_read(await reader.read()))
        finally:
            writer.close()


def _read(reply: bytes) -> Any:
    body = json.loads(reply.partition(b"\r\n\r\n")[2])
    if "error" in body:
        raise ValueError(body["error"]["message"])
    return body


def _result(body: dict[str, Any]) -> Result:
    result = Result(body["text"])
    result.hits = [SimpleNamespace(**hit) for hit in body["hits"]]
    return result


def load(source: str, name: str) -> Callable[..., Any]:
    function: Callable[..., Any] = _named(source, name)
    try:
        inspect.signature(function).bind("question", "tools")
    except TypeError:
        raise TypeError(f"{name} must be a function that takes (question, tools)") from None
    return function


def _named(source: str, name: str) -> Any:
    if source.endswith(".pickle"):
        return pickle.loads(Path(source).read_bytes())
    module = _import_file(Path(source)) if source.endswith(".py") else importlib.import_module(source)
    return getattr(module, name)


def _import_file(path: Path) -> ModuleType:
    sys.path.insert(0, str(path.parent))
    spec = importlib.util.spec_from_file_location(path.stem, path)
    assert spec
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(path.stem, module)
    # Not through the bytecode cache, which misses an edit of the same length within a second.
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return module


def answer(function: Callable[..., Any], question: str, inputs: dict[str, Any]) -> str:
    forms = [function, inspect.unwrap(function), type(function).__call__]
    if any(inspect.iscoroutinefunction(form) for form in forms):
        result = function(question, AsyncTools(inputs))
    else:
        result = function(question, Tools(inputs))
    if inspect.iscoroutine(result):
        result = asyncio.run(result)
    if not isinstance(result, str):
        raise TypeError(f"the function must return text, and returned {type(result).__name__}")
    return result


def open_files() -> set[str] | None:
    """None off Linux, where a fork is not safe in any case."""
    return {file.name for file in _OPEN_FILES.iterdir()} if _OPEN_FILES.is_dir() else None


def can_fork(files_at_first: set[str] | None) -> bool:
    """A fork would lack the import's threads, and would share its files and connections with the next."""
    return files_at_first is not None and open_files() == files_at_first and threading.active_count() == 1


def late_imports(before: set[str]) -> list[str]:
    """The parts of libraries that they load on first use, as OpenAI's SDK does."""
    return [
        name
        for name, module in list(sys.modules.items())
        if name not in before
        and name.partition(".")[0] in before
        and str(getattr(module, "__file__", "")).startswith(_LIBRARIES)
    ]


def answer_in_a_fork(function: Callable[..., Any], task: dict[str, Any]) -> dict[str, Any]:
    """The trial has a process group of its own, so that nothing that it started lives into the next."""
    guards_input, lifeline = os.pipe()
    guard = os.posix_spawn(
        _GUARD[0], _GUARD, {}, file_actions=[(os.POSIX_SPAWN_DUP2, guards_input, 0)], setpgroup=0
    )
    os.close(guards_input)
    with tempfile.TemporaryFile() as output:
        child = os.fork()
        if not child:
            os.setpgid(0, guard)
            os.close(lifeline)
            answer_and_exit(function, task, output)
        _, status = os.waitpid(child, 0)
        with suppress(ProcessLookupError):
            os.killpg(guard, signal.SIGKILL)
        os.waitpid(guard, 0)
        os.close(lifeline)
        output.seek(0)
        result = {} if status else json.loads(output.read() or "{}")
    for name in result.get("imports", ()):  # so that the next trial need not
        with suppress(Exception):
            importlib.import_module(name)
    return {"status": os.waitstatus_to_exitcode(status), "output": result.get("output", "")}


def answer_and_exit(function: Callable[..., Any], task: dict[str, Any], output: IO[bytes]) -> NoReturn:
    """Without Python's own exit, which would clean up what the import made for all trials."""
    status = 1
    imported = set(sys.modules)
    try:
        text = answer(function, **task)
        output.write(json.dumps({"output": text, "imports": late_imports(imported)}).encode())
        output.flush()
        status = 0
    except BaseException:
        traceback.print_exc()
    finally:
        flush_logs()
        os._exit(status)


def flush_logs() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()


def main() -> None:
    source, name, *path = sys.argv[1:]
    del sys.argv[1:]
    sys.path[:1] = path  # in place of this script's folder
    with os.fdopen(os.dup(0), "rb") as tasks, os.fdopen(os.dup(1), "wb") as replies:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)  # what the function prints is not its answer

        def reply(data: dict[str, Any]) -> None:
            flush_logs()
            replies.write(json.dumps(data, ensure_ascii=False).encode(errors="replace") + b"\n")
            replies.flush()

        before = open_files()
        function = load(source, name)
        repeats = can_fork(before)
        reply({"repeats": repeats})
        if not repeats:
            replies.write(answer(function, **json.load(tasks)).encode(errors="replace"))
            return
        for line in tasks:
            gc.freeze()  # or the fork's collector would copy all the imported pages
            result = answer_in_a_fork(function, json.loads(line))
            reply(result | {"repeats": can_fork(before)})


if __name__ == "__main__":
    main()
