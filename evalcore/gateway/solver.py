"""A solver that runs the user's own agent as a program, with its trial served to it on loopback."""

import asyncio
import json
import os
import re
import sys
import warnings
from collections.abc import Coroutine, Iterable
from contextlib import AsyncExitStack
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, TypeVar, cast

from pydantic import BeforeValidator, PositiveFloat, PrivateAttr, field_validator

from evalcore.calls.http import prepare_connections
from evalcore.contracts.budget import Budget, Effort
from evalcore.contracts.filters import read_domain
from evalcore.contracts.solver import AGENT_FAILED, Episode, OwnModel, Solver
from evalcore.errors import CallError, Fault, Refusal, suggest
from evalcore.gateway.copies import Copies, Copy, LoadedCopy, ServiceCopy
from evalcore.gateway.environment import (
    agent_environment,
    dead_ends,
    dotenv_variables,
    leading_variables,
    passed_provider_keys,
    provider_key_variables,
    through_the_proxy,
)
from evalcore.gateway.hosts import UNREAD, Hosts, provider_named, served_names
from evalcore.gateway.output import picked_answer, without_escape_codes
from evalcore.gateway.process import AgentFailed
from evalcore.gateway.trial import ServedEpisode, ServedTrial
from evalcore.gateway.vendor_presets import VendorPresets
from evalcore.identity import file_digest
from evalcore.secrets import redact, redact_message
from evalcore.text import encodable, excerpt, printable

if TYPE_CHECKING:
    from evalcore.gateway.server import Gateway

_POLL_S = 0.1
_LONGEST_VARIABLE_BYTES = 100_000  # Linux starts no program with one much longer
_STORED_LOG_CHARS = 4000
_QUOTED_ERROR_CHARS = 200
_ERROR_LINE = re.compile(r"[\w.]*(Error|Exception)\b")

T = TypeVar("T")


def _as_typed(value: object) -> object:
    return str(value).lower() if isinstance(value, bool) else value


def _as_list(value: object) -> list[str]:
    return [str(each) for each in (value if isinstance(value, list | tuple) else [value]) if each is not None]


def _as_hosts(value: object) -> list[str]:
    hosts = [read_domain(host) for host in _as_list(value)]
    if any("_" in host for host in hosts):
        raise ValueError("no certificate can be made for a host with an underscore")
    return hosts


with warnings.catch_warnings():
    warnings.filterwarnings("ignore", 'Field name "version"')

    class _Versioned(Solver):
        """The agent's code is the user's, so its version is an option."""

        version: str = ""  # type: ignore[assignment, misc]


class ProgramSolver(_Versioned):
    """Runs `command()`, sends it `stdin()`, and takes the answer from its output.

    By default that is once for each trial. `gateway/copies.py` describes the other kinds of program.
    """

    env: dict[str, Annotated[str, BeforeValidator(_as_typed)]] = {}
    hosts: dict[str, Annotated[tuple[str, ...], BeforeValidator(_as_hosts)]] = {}  # beside hosts.yaml
    folder: Path = Path()  # in which it runs
    ignore: Annotated[tuple[str, ...], BeforeValidator(_as_list)] = ()  # files there that are not the agent
    timeout_s: PositiveFloat = 300  # without the time that it waits for its calls
    must_search: bool = True
    has_model: bool = True  # false if it pays for no model, so that none goes uncounted
    model: OwnModel = OwnModel()

    incidental = frozenset({"hosts", "folder", "ignore", "timeout_s", "must_search", "has_model", "model"})
    uses_model = False
    uses_tools = True
    has_own_model = True
    program: ClassVar[Literal["once", "loaded", "service"]] = "once"

    _gateway: "Gateway" = PrivateAttr()
    _copies: Copies = PrivateAttr()
    _hosts: Hosts = PrivateAttr()
    _presets: VendorPresets = PrivateAttr()
    _closing: AsyncExitStack = PrivateAttr()
    _api_key_variables: set[str] = PrivateAttr()
    _in_dotenv: set[str] = PrivateAttr()

    def command(self) -> list[str]:
        raise NotImplementedError

    def files(self) -> list[Path]:
        """The files that its command names. These and their folders are its code."""
        return []

    def stdin(self, episode: Episode) -> str:
        return episode.question

    def answer_path(self) -> str | None:
        """A JMESPath to the answer, for output that ends with a JSON object."""
        return None

    def service_path(self) -> str:
        return "/"

    def most_copies(self) -> int:
        """For each cell."""
        return sys.maxsize

    def model_addresses(self) -> dict[str, str]:
        """By provider, where its calls are passed on to, or "" for the address that it calls."""
        providers = filter(None, map(provider_named, served_names()))
        return {each.name: each.url().removeprefix(each.usual_url) for each in providers}

    @property
    def calls_a_provider_itself(self) -> bool:
        """Whether the user lets it spend on a model past the gateway."""
        return (
            bool(passed_provider_keys(self.env, self.command())) or Hosts(self.hosts).leaves_a_provider_unread
        )

    @field_validator("hosts")
    @classmethod
    def _known_formats(cls, hosts: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        names = [*served_names(), UNREAD]
        for name in hosts:
            if name not in names:
                raise ValueError(
                    f"evalcore does not serve '{name}'. {suggest(name, names)}".removesuffix(".")
                )
        return hosts

    @field_validator("env")
    @classmethod
    def _usable_variables(cls, env: dict[str, str]) -> dict[str, str]:
        for name, value in env.items():
            if name in leading_variables("", ""):
                raise ValueError(f"{name} leads the agent to its trial, so it cannot be set")
            if not name or "=" in name or "\0" in name + value:
                raise ValueError(f"{name!r} cannot be a variable")
        return env

    def fingerprint(self) -> object:
        try:
            return [file_digest(path) for path in self.files()]
        except OSError as error:
            raise Refusal(f"Cannot read {error.filename}, a file of the agent: {error.strerror}.") from error

    def needs(self, abilities: frozenset[str], budget: Budget) -> set[str]:
        allowed = {"search": budget.searches, "fetch": budget.fetches}
        return {kind for kind, count in allowed.items() if abilities and count}

    def effort(self, abilities: frozenset[str], budget: Budget) -> Effort:
        if not abilities:
            return Effort()
        return Effort(searches=budget.searches / 2, fetches=budget.fetches / 2)

    async def aopen(self) -> None:
        from evalcore.gateway.server import Gateway  # the MCP package takes a second to import

        if not self.folder.is_dir():
            raise Refusal(f"The agent's folder, {self.folder}, is not there. Set solver.folder.")
        # Each of these would stall the loop while a vendor's reply is being timed.
        prepare_connections()
        self._hosts = Hosts(self.hosts, passed_provider_keys(self.env, self.command()))
        self._presets = VendorPresets()
        self._api_key_variables = self._presets.api_key_variables()
        self._in_dotenv = dotenv_variables([self.folder, *(file.parent for file in self.files())])
        self._gateway = Gateway(self._hosts, {**os.environ, **self.env})
        self._copies = Copies(self._new_copy, self.most_copies())
        self._closing = AsyncExitStack()
        await self._closing.enter_async_context(self._gateway.listening())
        self._closing.push_async_callback(self._copies.end)
        try:
            await self._check_that_it_starts()
        except BaseException:
            await self.aclose()
            raise

    async def aclose(self) -> None:
        await self._closing.aclose()

    async def solve(self, episode: Episode) -> str:
        trial = ServedTrial(cast(ServedEpisode, episode), self._presets)
        await self._withhold(trial.episode.api_key_variables)
        output = failure = ""
        try:
            async with self._copies.one_for(trial.episode.cell_id) as copy:
                output = await self._ask(copy, trial)
        except AgentFailed as error:
            failure = f"{AGENT_FAILED}, as {error}"
        await trial.finish()

        answer = self._answer_in(output, copy, trial.episode)
        model_problem = trial.model_problem(answer)
        if not failure and not model_problem:
            return answer
        if log := _as_stored(copy.log, copy):
            trial.episode.record_standard_error(log)
            failure += f": {_last_words(log)}"
        raise CallError(Fault.PLUGIN, model_problem or failure)

    def _new_copy(self) -> Copy:
        address = self._gateway.new_address()
        environment = agent_environment(address, self.env, self._api_key_variables, self._in_dotenv)
        environment = through_the_proxy(environment, self._hosts) | self._gateway.proxy.variables(address)
        environment |= dead_ends(address, self._hosts)
        kind = {"once": Copy, "loaded": LoadedCopy, "service": ServiceCopy}[self.program]
        copy = kind(self.command(), self.folder, environment, address)
        if isinstance(copy, ServiceCopy):
            copy.path = self.service_path()
        return copy

    async def _check_that_it_starts(self) -> None:
        copy = self._new_copy()
        self._copies.add_unused(copy)
        try:
            await self._within_time(copy.start())
        except AgentFailed as error:
            await copy.end()
            log = _as_stored(copy.log, copy)
            reason = f"{error}: {_last_words(log)}" if log else error
            raise Refusal(f"The agent of solver={self.name} did not start, as {reason}") from None

    async def _withhold(self, api_key_variables: Iterable[str]) -> None:
        """Only a trial knows the sweep's own variables, which the copy that started first may hold."""
        new = set(api_key_variables) - self._api_key_variables
        self._api_key_variables |= new
        if new.difference(provider_key_variables()):
            await self._copies.end_unused()

    async def _ask(self, copy: Copy, trial: ServedTrial) -> str:
        episode = trial.episode
        episode.check_running()
        if not copy.is_running:
            await self._within_time(copy.start(), trial)
        episode.note_start()
        with copy.address.leading_to(trial):
            return await self._within_time(copy.ask(self.stdin(episode), _task_variables(episode)), trial)

    async def _within_time(self, work: Coroutine[Any, Any, T], trial: ServedTrial | None = None) -> T:
        began_at = monotonic()
        working = asyncio.create_task(work)
        try:
            while not working.done():
                own_s = monotonic() - began_at
                if trial:
                    trial.check_running()
                    own_s -= trial.waited_s
                if own_s > self.timeout_s:
                    raise AgentFailed(f"it ran past solver.timeout_s ({self.timeout_s:g} s)")
                await asyncio.wait([working], timeout=_POLL_S)
            return working.result()
        finally:
            working.cancel()
            await asyncio.gather(working, return_exceptions=True)

    def _answer_in(self, output: str, copy: Copy, episode: ServedEpisode) -> str:
        output = without_escape_codes(output).strip()
        path = self.answer_path()
        try:
            answer = picked_answer(output, path) if path else None
        except LookupError as error:
            episode.record_log(_as_stored(output, copy))
            raise CallError(Fault.PLUGIN, str(error)) from None
        if answer is None:
            return redact(output)
        episode.record_log(_as_stored(output, copy))
        return redact(without_escape_codes(encodable(answer))).strip()


def _task_variables(episode: Episode) -> dict[str, str]:
    variables = {
        "EVALCORE_QUESTION": encodable(episode.question).replace("\0", ""),
        "EVALCORE_INPUTS": json.dumps(episode.inputs, default=str),
    }
    return {name: text for name, text in variables.items() if len(text.encode()) <= _LONGEST_VARIABLE_BYTES}


def _last_words(error_text: str) -> str:
    """Python ends with its error, and Node follows it with a stack."""
    lines = [line.strip() for line in error_text.split("\n")]
    errors = [line for line in lines if _ERROR_LINE.match(line)]
    return excerpt((errors or lines)[-1], _QUOTED_ERROR_CHARS)


def _as_stored(log: str, copy: Copy) -> str:
    text = without_escape_codes(log).replace(copy.address.token, "[token]")
    return printable(redact_message(text).strip()[-_STORED_LOG_CHARS:])
