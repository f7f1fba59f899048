"""One agent's calls, whichever format they came in, and whether its answer can be scored."""

import asyncio
import re
import secrets
from collections.abc import Callable, Coroutine, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from time import monotonic
from typing import Any, Protocol

from evalcore.calls.model import ModelRequest
from evalcore.calls.request import Stopped
from evalcore.calls.shown import show_hits
from evalcore.contracts.backend import Backend
from evalcore.contracts.filters import Filters, host_of, read_domain
from evalcore.contracts.solver import Episode
from evalcore.errors import BudgetSpent, CallError
from evalcore.gateway.vendor_presets import VendorPresets
from evalcore.records import Call, Hit

HOST = "127.0.0.1"

_NOTICEABLE_WAIT_S = 0.1
_MOST_WARNINGS = 20
_FIELD_NAME = re.compile(r"[A-Za-z_]{1,30}")


class ServedEpisode(Episode, Protocol):
    """What the gateway needs of a trial, beyond what any solver is given."""

    unscored_reason: str | None
    cell_id: str
    backend: Backend

    @property
    def api_key_variables(self) -> Iterable[str]:
        """Those of the sweep's vendors and models."""

    async def forward(self, request: ModelRequest) -> Call:
        """Pass a model call on. One that the provider rejects is returned, with `fault` set."""

    def report_model_cost(self, usd: float) -> None:
        """Record what the agent spent on a model that it called by itself."""

    def record_warning(self, clause: str) -> None:
        """For the transcript and the report, which puts "In 3 trials, " before it."""

    def record_standard_error(self, text: str) -> None: ...

    def record_log(self, text: str) -> None:
        """What the agent wrote beside its answer."""

    def note_start(self) -> None:
        """A copy of the agent is free and ready. The wait for that is no part of the task's time."""

    def note_search(self) -> None:
        """The agent has asked for a search or a page, whether or not the budget allows it."""

    def stop_agent(self, reason: str) -> None:
        """It did something that no trial may. This one is unscored, and no other starts."""

    def stop_vendor(self, reason: str) -> None: ...

    def leave_unscored(self, reason: str) -> None: ...

    def check_running(self) -> None:
        """Raise if the trial can no longer be scored, or the run was interrupted."""


class TrialOver(Exception):
    """The trial has ended, or has met a failure of ours, so the agent gets no more replies."""


@dataclass(frozen=True)
class ToolResult:
    text: str  # for a model to read
    hits: list[Hit] = field(default_factory=list)  # as the budget cut them
    is_failure: bool = False
    is_over_budget: bool = False


@dataclass
class Requester:
    """Whoever is waiting for a reply."""

    is_connected: Callable[[], bool] = lambda: True
    has_given_up: bool = False


@dataclass
class _ModelCall:
    problem: str = ""
    is_empty: bool = False


def field_name(name: str) -> str:
    """As a warning may quote it. Warnings are in the reports, and other text could be a private question."""
    return name if _FIELD_NAME.fullmatch(name) else "..."


class ServedTrial:
    def __init__(self, episode: ServedEpisode, presets: VendorPresets) -> None:
        self.episode = episode
        self._presets = presets
        self._options_seen: list[dict[str, Any]] = []
        self.mcp_callers: dict[str, Requester] = {}  # by request id, which is how a client cancels
        self._pending: dict[asyncio.Task[Call], Requester] = {}
        self._waiting_since = 0.0
        self._waited_s = 0.0
        self._warned: set[str] = set()
        self._last_model_call = _ModelCall()
        self._crash: Exception | None = None
        self._is_over = False

    async def search(
        self, caller: Requester, query: str, count: int | None = None, filters: dict[str, Any] | None = None
    ) -> ToolResult:
        episode = self.episode
        if "search" not in episode.abilities:  # the closed-book baseline
            return ToolResult(show_hits([], None))
        episode.note_search()
        if count and count > episode.budget.hits:
            self.warn(f"more than the {episode.budget.hits} hits that budget.hits allows")
        searching = episode.search(query, filters=self._common_filters(filters or {}), count=count)
        return await self._tool("search", caller, searching)

    async def fetch(self, caller: Requester, url: str, objective: str = "") -> ToolResult:
        episode = self.episode
        if not url.strip().lower().startswith(("http://", "https://")):
            return ToolResult("Error: the URL must start with http:// or https://.", is_failure=True)
        if episode.abilities:
            episode.note_search()
        if not episode.budget.fetches:
            self.warn("a page, but budget.fetches is 0. Use budget=search_fetch")
        elif not episode.abilities:  # the closed-book baseline
            return ToolResult("Error: that page could not be read.", is_failure=True)
        elif "fetch" not in episode.abilities:
            episode.stop_vendor(
                "the agent asked for a page, which this vendor cannot fetch. Name another to fetch them in "
                "vendor.fetch_with, or refuse pages under every vendor with budget.fetches=0"
            )
            raise TrialOver
        return await self._tool("fetch", caller, episode.fetch(url.strip(), objective))

    async def forward(self, caller: Requester, request: ModelRequest) -> Call:
        model_call = _ModelCall()
        self._last_model_call = model_call
        call = await self._call(caller, self.episode.forward(request))
        if call.fault:
            model_call.problem = f"the agent's last model call was rejected: {call.error}"
        elif caller.has_given_up:
            model_call.problem = "the agent gave up waiting for its last model call"
        said = call.message or {}
        model_call.is_empty = call.finish_reason != "length" and not (
            said.get("content") or said.get("tool_calls")
        )
        return call

    def warn(self, request: str) -> None:
        """Record, once, something that the agent asked for and did not get."""
        self._record_once(f"the agent asked for {request}")

    def note_options(self, search_format: str, options: dict[str, Any]) -> None:
        """Of a search, and beyond the common filters. The cell's vendor is sent its own instead."""
        if options in self._options_seen:
            return
        self._options_seen.append(options)
        if self.episode.backend.backend != search_format:
            self.warn_of_unsent(search_format, options)
        elif mismatch := self._presets.mismatch(self.episode.backend, options):
            self._record_once(mismatch)

    def warn_of_unsent(self, search_format: str, names: Iterable[str]) -> None:
        for name in names:
            self.warn(f"`{field_name(name)}` in {search_format.title()}'s format, which was not passed on")

    @property
    def waited_s(self) -> float:
        """How long the agent has waited for us. Each call has its own deadline, and may meet an outage."""
        if self._pending:
            return self._waited_s + monotonic() - self._waiting_since
        return self._waited_s

    def model_problem(self, answer: str) -> str:
        """An agent may recover from a failed model call. If it made no other, its answer says nothing."""
        if self._last_model_call.is_empty and not (answer or self._last_model_call.problem):
            return "the agent's last model call had an empty reply"
        return self._last_model_call.problem

    def check_running(self) -> None:
        if self._crash:
            raise self._crash
        self.episode.check_running()

    async def finish(self) -> None:
        """The agent has ended. Wait for the calls that it left behind, since they are paid for."""
        self._is_over = True
        for caller in self._pending.values():
            caller.has_given_up = True
        while self._pending:
            await asyncio.wait(self._pending)
            await asyncio.sleep(0)  # for those who awaited them
        if self._crash:
            raise self._crash

    def _record_once(self, warning: str) -> None:
        if warning not in self._warned and len(self._warned) < _MOST_WARNINGS and not self._is_over:
            self._warned.add(warning)
            self.episode.record_warning(warning)

    def _domains(self, name: str, entries: list[Any]) -> list[str]:
        """An entry with a path admits its whole site, and excludes nothing, so that no wanted hit is lost."""
        domains = []
        for entry in map(str, entries):
            try:
                domains.append(read_domain(entry.strip()))
            except ValueError:
                outcome = "left out"
                if name == "include_domains":
                    with suppress(ValueError):
                        domains.append(read_domain(host_of(entry)))
                        outcome = "widened to its site"
                self.warn(f"an entry of `{name}` that is not a plain domain, which was {outcome}")
        return domains

    def _common_filters(self, asked: dict[str, Any]) -> Filters:
        usable = {}
        for name, value in asked.items():
            if name in ("include_domains", "exclude_domains") and isinstance(value, list):
                value = self._domains(name, value)
            if not value:
                continue
            try:
                Filters.model_validate({name: value})
            except ValueError:
                shown = field_name(name)
                self.warn(f"a filter `{shown}` that the common filters cannot express, which was left out")
            else:
                usable[name] = value
        return Filters.model_validate(usable)

    async def _tool(self, kind: str, caller: Requester, making: Coroutine[Any, Any, Call]) -> ToolResult:
        try:
            call = await self._call(caller, making)
        except BudgetSpent:
            text = f"Error: the budget for web_{kind} is spent. Go on with what you have."
            return ToolResult(text, is_over_budget=True)
        hits = call.seen
        if not self.episode.budget.show_dates:
            hits = [hit.model_copy(update={"published": None}) for hit in hits]
        return ToolResult(call.shown, hits, is_failure=call.fault is not None)

    async def _call(self, caller: Requester, making: Coroutine[Any, Any, Call]) -> Call:
        if self._is_over or self.episode.unscored_reason:
            making.close()
            raise TrialOver
        if not self._pending:
            self._waiting_since = monotonic()
        task = asyncio.create_task(self._watch(caller, making))
        self._pending[task] = caller
        task.add_done_callback(self._forget)
        try:
            return await asyncio.shield(task)
        except asyncio.CancelledError:
            caller.has_given_up = True
            raise
        except BudgetSpent:
            raise
        except (Stopped, CallError) as error:
            raise TrialOver from error
        except Exception as error:  # such as a full disk, which the run has to hear of
            self._crash = error
            raise TrialOver from error

    async def _watch(self, caller: Requester, making: Coroutine[Any, Any, Call]) -> Call:
        began_at = monotonic()
        call = await making
        if not caller.is_connected():
            caller.has_given_up = True
        held_back_s = monotonic() - began_at - call.latency_ms / 1000
        if caller.has_given_up and held_back_s > _NOTICEABLE_WAIT_S:
            self.episode.leave_unscored(
                "the agent gave up on a call that was held back by an outage, a retry or a rate limit"
            )
        return call

    def _forget(self, task: asyncio.Task[Call]) -> None:
        del self._pending[task]
        if not self._pending:
            self._waited_s += monotonic() - self._waiting_since


class Address:
    """Where one copy of an agent reaches the gateway. It leads to a trial only while the copy has one."""

    def __init__(self, origin: str, in_use: dict[str, "Address"]) -> None:
        self.token = f"trial-{secrets.token_hex(16)}"
        self.url = f"{origin}/{self.token}"
        self.trial: ServedTrial | None = None
        self._connections: list[asyncio.Transport] = []
        self._in_use = in_use
        in_use[self.token] = self

    @contextmanager
    def leading_to(self, trial: ServedTrial) -> Iterator[None]:
        self.trial = trial
        try:
            yield
        finally:
            self.trial = None

    def keep(self, connection: asyncio.Transport) -> None:
        """One that showed its token only when it was opened, and so must end with the address."""
        self._connections = [each for each in self._connections if not each.is_closing()]
        self._connections.append(connection)
        if self.token not in self._in_use:
            self.close()

    def close(self) -> None:
        self._in_use.pop(self.token, None)
        while self._connections:
            self._connections.pop().abort()
