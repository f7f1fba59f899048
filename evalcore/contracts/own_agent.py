"""What the layers share about a user's own agent, which brings its own prompt and model."""

from pydantic import PositiveFloat

from evalcore.contracts.model import TokenPrice
from evalcore.contracts.options import Options

AGENT_FAILED = "the agent gave no answer"
"""In the error of a trial whose agent crashed or hung, so that a report can count those."""


class OwnModel(Options):
    """How the agent's model calls are passed on. Each request names its model."""

    rps: PositiveFloat | None = None
    timeout_s: PositiveFloat = 600
    price: TokenPrice | None = None  # for a model that has no list price
