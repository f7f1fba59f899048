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
        """Those of the trial's vendor."""

    async def forward(self, request: ModelRequest) -> Call:
        """Pass a model call on. One that the provider rejects is returned, with `fault` set."""

    def report_model_cost(self, usd: float) -> None:
        """Record what the agent spent on a model that it called by itself."""

    def note(self, name: str, text: str, *, is_warning: bool = False) -> None:
        """Put a step in the transcript. A warning is also told in the report."""

    def note_search(self) -> None:
        """The agent has asked for a search, whether or not the budget allows it."""

    def leave_unscored(self, reason: str) -> None: ...

    def check_running(self) -> None:
        """Raise if the trial can no longer be scored, or the run was interrupted."""
