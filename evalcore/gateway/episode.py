"""What the gateway needs of a trial, beyond what any solver is given."""

from collections.abc import Iterable
from typing import Protocol

from evalcore.calls.forwarding import ModelRequest
from evalcore.contracts.solver import Episode
from evalcore.records import Call


class ServedEpisode(Episode, Protocol):
    unscored_reason: str | None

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

    def note_search(self) -> None:
        """The agent has asked for a search, whether or not the budget allows it."""

    def leave_unscored(self, reason: str) -> None: ...

    def check_running(self) -> None:
        """Raise if the trial can no longer be scored, or the run was interrupted."""
