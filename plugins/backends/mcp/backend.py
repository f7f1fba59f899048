"""The backend: it checks a YAML file against the server that it describes, and calls the tools.

- A program gets only basic variables such as PATH, those for proxies and certificates, and `env`. It ends
  with the run, as do its children, even if the run is killed.
- The error flag is not trusted. `empty_if` is tried first, and a result with no readable hit is an error even
  without the flag. Its fault comes from `errors`, else from a status in its text (see `faults`), else from
  words such as "rate limit". Otherwise it is the vendor's.
- A lost connection is reopened outside the call's timing and deadline. A program is restarted if it dies, or
  if it answers nothing at all between 70% and 90% of a call's deadline.
- A reply's size is checked only once it has been read. A tool's reply is stored with status 200.
"""

import re
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import quote, urlsplit

from pydantic import (
    PositiveFloat,
    PositiveInt,
    PrivateAttr,
    field_validator,
    model_validator,
)

from evalcore import Backend, CallError, Fault, Hit, Http, Refusal, Reply, Response

from ..shared.fields import first_set
from ..shared.templates import filled
from .errors import ErrorRule, error_from, is_about_the_account, is_notice, matching_fault, shortened
from .tool import Tool, readable
from .toolset import Tools, check_offered

if TYPE_CHECKING:
    from .connection import Connection

_KEY_IN_A_PATH = re.compile(r"/(?=[^/]*\d)[\w=-]{24,}(/|$)")  # with no name to tell that it is a secret


class McpServer(Backend):
    """`base_url` is a hosted server's address. Without one, `command` is run."""

    command: tuple[str, ...] = ()
    env: dict[str, str] = {}
    # Servers read ./.env and npx runs ./node_modules, and the working folder may be someone else's sweep.
    cwd: str = "~"
    request_headers: dict[str, str] | None = None  # null for `Authorization: Bearer $key`
    tools: Tools = Tools()
    errors: tuple[ErrorRule, ...] = ()
    faults: dict[int, Fault] = {}  # statuses that mean something unusual here
    fewest_hits: PositiveInt = 1  # that the search tool can be asked for
    most_hits: PositiveInt | None = None
    upstream: str = ""  # the API behind the server, whose presets then share its rate limit
    start_timeout_s: PositiveFloat = 120  # npx may have to download the server

    incidental = frozenset({"upstream", "start_timeout_s"})
    starts_a_program = True

    _connection: "Connection" = PrivateAttr()

    @field_validator("command", mode="before")
    @classmethod
    def _split_into_words(cls, command: object) -> object:
        return shlex.split(command) if isinstance(command, str) else command or ()

    @model_validator(mode="after")
    def _check_description(self) -> Self:
        if not self.abilities() or not (self.command or self.base_url):
            raise ValueError(
                "no server is described. Write conf/vendor/NAME.yaml with `backend: mcp`, `command` or "
                "`base_url`, and `tools.search`, as docs/reference/mcp.md shows, and use vendor=NAME."
            )
        url = self.base_url or ""
        if "$key" not in url and _KEY_IN_A_PATH.search(urlsplit(url).path):
            raise ValueError(
                "what looks like a key in the path of `base_url` would be saved with the results. "
                "Write $key in place of the key, and name its variable in `api_key_env`."
            )
        if self.base_url:
            uses_key = "$key" in f"{self.base_url} {self.request_headers}"
            sends_key = uses_key or self.request_headers is None
        else:
            uses_key = "$key" in f"{self.command} {self.env}"
            sends_key = uses_key
        if uses_key and not self.api_key_env:
            raise ValueError("$key is used. Name its environment variable in `api_key_env`.")
        if self.api_key_env and not sends_key:
            raise ValueError(
                "the server would get no key, and might use a keyless tier. Put $key in `env` for a "
                "program, or in `request_headers` or `base_url` for a hosted server."
            )
        return self

    def chosen_url(self) -> str | None:
        return self.base_url  # one MCP_BASE_URL would send the API keys of many services to one host

    def account(self) -> tuple[str, ...]:
        return (self.upstream or self.base_url or shlex.join(self.command), *self.api_key_env[:1])

    def abilities(self) -> frozenset[str]:
        return frozenset(self.tools.by_kind())

    def count(self, budgeted: int) -> int:
        arguments = self.tools.search.arguments if self.tools.search else {}
        for name, template in arguments.items():
            if template == "$count" and isinstance(self.params.get(name), int):
                return int(self.params[name])
        count = max(budgeted, self.fewest_hits)
        return min(count, self.most_hits or count)

    def fault(self, response: Response) -> Fault | None:
        return self.faults.get(response.status) or super().fault(response)

    async def aopen(self) -> None:
        self._connection = self._new_connection()
        try:
            await self._connection.ensure_open()
            self._check_tools()
        except BaseException:
            await self._connection.close()
            raise

    async def before_try(self) -> None:
        await self._connection.ensure_open()

    async def aclose(self) -> None:
        await self._connection.close()

    async def search(self, query: str, count: int, http: Http) -> Reply:
        tool = self.tools.search
        assert tool
        arguments = self.request(**filled(tool.arguments, {"query": query, "count": count}))
        result = await self._call(tool, arguments, http, self.timeout_s)
        if tool.found_nothing(result):
            return tool.reply(result, [])
        return self._read(tool, result, lambda: tool.reply(result, tool.read_hits(result)))

    async def fetch(self, url: str, objective: str, http: Http) -> Reply:
        tool = self.tools.fetch
        assert tool
        arguments = filled(tool.arguments, {"url": url, "objective": objective})
        result = await self._call(tool, arguments, http, self.fetch_timeout_s)
        if tool.found_nothing(result):
            return tool.reply(result, [Hit(url=url)])
        return self._read(tool, result, lambda: tool.reply(result, [tool.read_page(result, url)]))

    async def answer(self, question: str, http: Http) -> Reply:
        tool = self.tools.answer
        assert tool
        arguments = filled(tool.arguments, {"query": question}) | self.filter_fields.request(
            self.call_filters
        )
        result = await self._call(tool, arguments, http, self.timeout_s)
        return self._read(tool, result, lambda: tool.read_answer(result))

    async def _call(self, tool: Tool, arguments: dict[str, Any], http: Http, deadline_s: float) -> Any:
        body = await self._connection.call(tool.name, arguments, http, deadline_s)
        return readable(body)

    def _read(self, tool: Tool, result: dict[str, Any], read: Callable[[], Reply]) -> Reply:
        """Some errors are not flagged, so a result that cannot be read is taken for one too."""
        text = result["text"]
        rules = [*tool.errors, *self.errors]

        def failure() -> CallError:
            return error_from(text, rules, lambda status: self.fault(Response(status, {}, text)))

        if result["is_error"] or is_about_the_account(text):
            raise failure()
        try:
            return read()
        except CallError as error:
            if matching_fault(text, rules) or (is_notice(text) and failure().fault != Fault.VENDOR):
                raise failure() from error
            raise CallError(error.fault, f"{error} in: {shortened(text, 150)}") from error

    def _new_connection(self) -> "Connection":
        # Importing the MCP client is slow, and only a run needs it.
        from .connection import Connection
        from .transports import Hosted, Program

        api_key = first_set(*self.api_key_env) or ""
        values = {"key": api_key}
        if self.base_url:
            headers = self.headers(api_key)
            if self.request_headers is not None:
                headers = filled(self.request_headers, values)
            url = filled(self.base_url, {"key": quote(api_key, safe="")})
            return Connection(Hosted(url, headers), self.start_timeout_s)
        folder = Path(self.cwd).expanduser()
        if not folder.is_dir():
            raise Refusal(f"The vendor '{self.name}' runs in {folder}, which is not a folder. Set its `cwd`.")
        program = Program(filled(list(self.command), values), filled(self.env, values), folder)
        return Connection(program, self.start_timeout_s)

    def _check_tools(self) -> None:
        for kind, tool in self.tools.by_kind().items():
            check_offered(self.name, kind, tool, self._argument_names(tool), self._connection.input_schemas)

    def _argument_names(self, tool: Tool) -> list[str]:
        if tool is not self.tools.search:
            return list(tool.arguments)
        names = list(self.request(**tool.arguments))
        for name in self.filter_fields.names():
            field = getattr(self.filter_fields, name).field
            if field:
                names.append(field.partition(".")[0])
        return names
