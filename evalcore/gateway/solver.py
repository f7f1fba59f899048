"""A solver that runs the user's own agent as a program, with its trial served to it on loopback."""

import re
import warnings
from collections.abc import Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Annotated, cast

from pydantic import BeforeValidator, PositiveFloat, PrivateAttr, field_validator

from evalcore.calls.http import prepare_connections
from evalcore.contracts.budget import Budget, Effort
from evalcore.contracts.solver import AGENT_FAILED, Episode, OwnModel, Solver
from evalcore.errors import CallError, Fault, Refusal
from evalcore.gateway.environment import (
    Address,
    agent_environment,
    dotenv_variables,
    provider_key_variables,
    vendors_api_key_variables,
)
from evalcore.gateway.process import MAX_OUTPUT_BYTES, AgentProcess, running
from evalcore.gateway.trial import ServedEpisode, ServedTrial
from evalcore.identity import file_digest
from evalcore.secrets import redact, redact_message
from evalcore.text import excerpt, printable

if TYPE_CHECKING:
    from evalcore.gateway.server import Gateway

_STORED_ERROR_CHARS = 4000
_QUOTED_ERROR_CHARS = 200
_ERROR_LINE = re.compile(r"[\w.]*(Error|Exception)\b")


def _as_typed(value: object) -> object:
    return str(value).lower() if isinstance(value, bool) else value


with warnings.catch_warnings():
    warnings.filterwarnings("ignore", 'Field name "version"')

    class _Versioned(Solver):
        """The agent's code is the user's, so its version is an option."""

        version: str = ""  # type: ignore[assignment, misc]


class ProgramSolver(_Versioned):
    """Runs `command()` once for each trial. What it writes to standard output is the answer."""

    env: dict[str, Annotated[str, BeforeValidator(_as_typed)]] = {}
    folder: Path = Path()  # in which it runs
    timeout_s: PositiveFloat = 300  # without the time that it waits for its calls
    must_search: bool = True
    has_model: bool = True  # false if it pays for no model, so that none goes uncounted
    model: OwnModel = OwnModel()

    incidental = frozenset({"folder", "timeout_s", "must_search", "has_model", "model"})
    uses_model = False
    uses_tools = True
    has_own_model = True

    _gateway: "Gateway" = PrivateAttr()
    _closing: AsyncExitStack = PrivateAttr()
    _api_key_variables: set[str] = PrivateAttr()
    _in_dotenv: set[str] = PrivateAttr()
    _first_edits: dict[Path, int] = PrivateAttr()

    def command(self) -> list[str]:
        raise NotImplementedError

    def files(self) -> list[Path]:
        """The agent's files, whose content is part of each trial's key."""
        return []

    def stdin(self, episode: Episode) -> str:
        return episode.question

    @field_validator("env")
    @classmethod
    def _usable_variables(cls, env: dict[str, str]) -> dict[str, str]:
        for name, value in env.items():
            if name in Address("", "").variables():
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
        provider_key_variables()
        prepare_connections()
        self._api_key_variables = vendors_api_key_variables()
        self._first_edits = self._last_edits()
        self._in_dotenv = dotenv_variables([self.folder, *(file.parent for file in self.files())])
        self._gateway = Gateway()
        self._closing = AsyncExitStack()
        await self._closing.enter_async_context(self._gateway.listening())

    async def aclose(self) -> None:
        await self._closing.aclose()

    async def failure_of(self, command: Sequence[str], stdin: str) -> str | None:
        """Run a check as the agent would be run, but with no trial. Gives its last words if it fails."""
        address = self._gateway.new_address()
        environment = agent_environment(address, self.env, self._api_key_variables, self._in_dotenv)
        async with running(command, self.folder, environment, stdin) as process:
            await self._wait_for(process)
        problem = self._problem(process)
        if problem is None:
            return None
        return _last_words(_error_text(process, address)) or problem

    async def solve(self, episode: Episode) -> str:
        trial = ServedTrial(cast(ServedEpisode, episode))
        self._warn_of_edits(trial.episode)
        address = self._gateway.new_address()
        withheld = [*self._api_key_variables, *trial.episode.api_key_variables]
        environment = agent_environment(address, self.env, withheld, self._in_dotenv)
        with self._gateway.serving(trial, address):
            async with running(self.command(), self.folder, environment, self.stdin(episode)) as process:
                await self._wait_for(process, trial)
        await trial.finish()

        problem = self._problem(process)
        if not problem and not trial.model_problem:
            return redact(process.output.decode(errors="replace")).strip()
        error_text = _error_text(process, address)
        failure = f"{AGENT_FAILED}, as {problem}"
        if error_text:
            trial.episode.record_standard_error(error_text)
            failure += f": {_last_words(error_text)}"
        raise CallError(Fault.PLUGIN, trial.model_problem or failure)

    def _last_edits(self) -> dict[Path, int]:
        return {path: path.stat().st_mtime_ns for path in self.files()}

    def _warn_of_edits(self, episode: ServedEpisode) -> None:
        """Each trial reads the files afresh, but its key was made when the run began."""
        for path, edited_at in self._last_edits().items():
            if self._first_edits.get(path) != edited_at:
                episode.record_warning(
                    f"the agent's file {path.name} had changed since the run began. "
                    "So the results may mix two agents, and a resume would start afresh"
                )

    async def _wait_for(self, process: AgentProcess, trial: ServedTrial | None = None) -> None:
        began_at = monotonic()
        while not await process.has_ended():
            own_s = monotonic() - began_at
            if trial:
                trial.check_running()
                own_s -= trial.waited_s
            if own_s > self.timeout_s:
                return

    def _problem(self, process: AgentProcess) -> str | None:
        if process.wrote_too_much:
            return f"it wrote over {MAX_OUTPUT_BYTES:,} bytes"
        if process.status is None:
            return f"it ran past solver.timeout_s ({self.timeout_s:g} s)"
        if process.status < 0:
            return f"it was ended by signal {-process.status}"
        if process.status > 0:
            return f"it exited with status {process.status}"
        return None


def _last_words(error_text: str) -> str:
    """Python ends with its error, and Node follows it with a stack."""
    lines = [line.strip() for line in error_text.split("\n")]
    errors = [line for line in lines if _ERROR_LINE.match(line)]
    return excerpt((errors or lines)[-1], _QUOTED_ERROR_CHARS)


def _error_text(process: AgentProcess, address: Address) -> str:
    text = process.error_end.decode(errors="replace").replace(address.token, "[token]")
    return printable(redact_message(text).strip()[-_STORED_ERROR_CHARS:])
