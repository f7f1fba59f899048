"""Under a ceiling, nothing is called whose cost cannot be counted.

A plan asks this of all that its jobs would call, and is refused. A service asks it again of each request
and each reply, and is stopped, since only a run shows what an agent or a plugin really calls.
"""

from collections.abc import Iterable
from typing import NamedTuple

from evalcore.calls.models.clients import client_for
from evalcore.contracts.backend import Backend
from evalcore.contracts.model import Model, models_in

_PROVIDERS_THAT_REPORT_COSTS = ("openrouter", "perplexity", "xai")


class Unpriced(NamedTuple):
    """Something whose cost is not known before it is called."""

    name: str
    group: str = ""  # of its options, such as "vendor"
    fix: str = ""  # how to give it a price, if one would help
    reports_cost: bool = False  # then each reply can be counted all the same

    @property
    def explanation(self) -> str:
        ways = f"{self.fix}. Or add" if self.fix else "Add"
        return (
            f"The cost of {self.name} cannot be counted against the ceiling. "
            f"{ways} max_cost_usd=null to run with no ceiling."
        )


def uncountable(unpriced: Iterable[Unpriced]) -> list[Unpriced]:
    """Those that may not be called under a ceiling."""
    return [each for each in unpriced if not each.reports_cost]


def unpriced_vendor(backend: Backend, kind: str) -> Unpriced:
    has_unpriced_model = any(client_for(model).price() is None for model in models_in(backend))
    fix = f"Set vendor.{backend.name}.price.{kind}=USD (for one call; 0 is allowed)"
    return Unpriced(
        backend.name, "vendor", fix, reports_cost=backend.price.reported and not has_unpriced_model
    )


def unpriced_model(model: Model, group: str = "model") -> Unpriced:
    if client_for(model).price():  # so what is unknown is the fee for a built-in tool or a service tier
        return Unpriced(f"{model.name}'s built-in tools or service tier")
    fix = f"Set {group}.price.input=USD {group}.price.output=USD (for a million tokens; 0 is allowed)"
    return Unpriced(model.name, group, fix, reports_cost=model.provider in _PROVIDERS_THAT_REPORT_COSTS)


UNSEEN_MODEL = Unpriced(
    "the agent's own model",
    fix=(
        "Name its host in solver.hosts.openai or solver.hosts.anthropic, or have the agent call it at "
        "OPENAI_BASE_URL or ANTHROPIC_BASE_URL, or report what it spent with tools.report_cost. "
        "If it has no model, add solver.has_model=false"
    ),
)
