"""Settings of a whole run. `conf/evalcore.yaml` describes them."""

from typing import Any, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, field_validator

from evalcore.contracts.options import Options, expanded
from evalcore.errors import Refusal

DEFAULT_CEILING_USD = 25
MOST_CELLS = 10_000
MOST_TRIALS = 1_000_000


class BraintrustSettings(Options):
    enabled: bool = True
    project: str = "evalcore"
    tags: tuple[str, ...] = ()
    prefix: str = ""
    baseline: str | None = None


class Selection(Options):
    """Which of a dataset's tasks to take."""

    limit: PositiveInt | Literal["auto"] | None = "auto"
    seed: int = 0
    start: NonNegativeInt | None = None
    end: NonNegativeInt | None = None
    ids: tuple[str, ...] | None = None
    distinct: bool = False


class Settings(Selection):
    repeats: PositiveInt = 1
    race: Literal["best", "cheapest"] | None = None
    withdraw: tuple[str, ...] | None = None

    max_cost_usd: NonNegativeFloat | None = DEFAULT_CEILING_USD
    concurrency: PositiveInt = 16
    max_lag_ms: PositiveFloat | None = 10
    retries: NonNegativeInt = 4
    backoff_s: NonNegativeFloat = 0.5
    max_outage_s: NonNegativeFloat = 600
    workers: PositiveInt = 1
    cluster: Literal["local", "slurm"] = "local"
    slurm: dict[str, Any] = {}

    reuse: bool | str = True  # a folder's path, to borrow its searches too

    name: str | None = None
    out: str | None = None
    margin: float = Field(0.05, gt=0, lt=1)
    max_age_days: PositiveFloat = 14
    max_latency_ms: PositiveFloat | None = None
    max_task_seconds: PositiveFloat | None = None
    max_cost_per_1000_usd: NonNegativeFloat | None = None
    monthly_tasks: PositiveInt | None = None
    by: tuple[str, ...] | None = None
    share_private: bool = False
    braintrust: BraintrustSettings = BraintrustSettings()

    @property
    def max_age_s(self) -> float:
        return self.max_age_days * 24 * 60 * 60

    @field_validator("reuse", mode="after")
    @classmethod
    def _switch_or_folder(cls, reuse: bool | str) -> bool | str:
        if isinstance(reuse, bool):
            return reuse
        if reuse.lower() in ("true", "false"):
            return reuse.lower() == "true"
        return str(expanded(reuse).absolute())  # so that a resume finds it from anywhere


class CommandOptions(Options):
    """Overrides that apply to one command, and are not kept among the folder's settings."""

    redo: Literal["vendor_errors", "stale"] | None = None
    trust: bool = False


def check_size(*, cells: int = 0, trials: int = 0) -> None:
    """Refuse a sweep that is too large to hold in memory. Call it before building what it counts."""
    if cells > MOST_CELLS:
        raise Refusal(
            f"A sweep can have at most {MOST_CELLS:,} cells, and this has more. Sweep fewer values."
        )
    if trials > MOST_TRIALS:
        raise Refusal(
            f"A sweep can have at most {MOST_TRIALS:,} trials (cells x tasks x repeats), and this has more. "
            "Lower repeats or limit, or sweep fewer values."
        )
