"""What `--fail-on` can name, and how far each may get worse."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from evalcore.errors import Refusal, suggest

DEFAULT_LIMITS = {"score": 0.0, "latency": 0.5, "errors": 0.02, "cost": 0.1}
IN_POINTS = ("score", "errors")  # the others' limits are shares of the earlier figure

_EXAMPLE = "--fail-on score,latency=100%,errors,cost=5%"
_PERCENTAGE = re.compile(r"([0-9]{1,6}(\.[0-9]+)?)%")


@dataclass(frozen=True)
class Gates:
    """The limits of those that were named."""

    named: Mapping[str, float] = field(default_factory=dict)

    def limit(self, gate: str) -> float:
        return self.named.get(gate, DEFAULT_LIMITS[gate])


NO_GATES = Gates()


def parse_gates(options: Sequence[str]) -> Gates:
    named: dict[str, float] = {}
    for option in options:
        for item in option.split(","):
            gate, limit = _parse_gate(item)
            if named.setdefault(gate, limit) != limit:
                raise Refusal(f"--fail-on gives {gate} two limits. Name it once.")
    return Gates(named)


def _parse_gate(item: str) -> tuple[str, float]:
    gate, has_limit, limit_text = (part.strip() for part in item.partition("="))
    if gate not in DEFAULT_LIMITS:
        raise Refusal(f"--fail-on does not know '{gate}'. {suggest(gate, DEFAULT_LIMITS)}")
    if not has_limit:
        return gate, DEFAULT_LIMITS[gate]
    percentage = _PERCENTAGE.fullmatch(limit_text)
    if not percentage:
        raise Refusal(f"The limit of {gate} must be a percentage, with its % sign, as in: {_EXAMPLE}")
    limit = float(percentage[1]) / 100
    if gate in IN_POINTS and limit >= 1:
        raise Refusal(f"The limit of {gate} is in percentage points, so it must be under 100%.")
    return gate, limit
