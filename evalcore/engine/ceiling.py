"""The cost ceiling. A round is admitted only if its expected cost still fits, and is then finished."""

import math
from collections import defaultdict
from dataclasses import dataclass

from evalcore.resume.cost import Cost, Estimator
from evalcore.resume.jobs import Job

_CAUTION = 20  # an estimate from list prices can be far out, until real costs replace it


@dataclass
class _Claim:
    expected_usd: float
    spent_usd: float = 0


class CostCeiling:
    def __init__(self, allowance_usd: float | None, estimator: Estimator) -> None:
        self._left_usd = allowance_usd
        self._estimator = estimator
        self._claims: dict[str, _Claim] = {}
        self._seen: defaultdict[object, list[float]] = defaultdict(lambda: [0, 0])  # dollars, jobs

    @property
    def busy(self) -> bool:
        return bool(self._claims)

    def admit(self, jobs: list[Job]) -> bool:
        """Reserve a round's cost, if it fits beside what the rounds in flight may still spend."""
        if self._left_usd is None:
            return True
        costs = [self._cost(job) for job in jobs]
        reserved = sum(max(0, claim.expected_usd - claim.spent_usd) for claim in self._claims.values())
        needed = sum(cost.high if self.busy else cost.low for cost in costs)
        if needed and needed + reserved > self._left_usd + 1e-9:
            return False
        self._claims |= {job.key: _Claim(cost.high) for job, cost in zip(jobs, costs, strict=True)}
        return True

    def pay(self, trial: str, usd: float) -> None:
        if self._left_usd is not None:
            self._left_usd -= usd
            if claim := self._claims.get(trial):
                claim.spent_usd += usd

    def release(self, job: Job, *, typical: bool) -> None:
        """End a job's reservation. A `typical` one, paid for in full, teaches us what its cell costs."""
        if (claim := self._claims.pop(job.key, None)) and typical:
            seen = self._seen[_kind(job)]
            seen[0] += claim.spent_usd
            seen[1] += 1

    def _cost(self, job: Job) -> Cost:
        dollars, jobs = self._seen[_kind(job)]
        if jobs:
            return Cost(1, 1, 1) * (dollars / jobs)
        guess = self._estimator.total([job])
        if job.cell.entry.id in self._estimator.measured:
            return guess
        # A vendor with no list price may still report what it charges.
        return Cost(guess.low, guess.expected, math.inf if guess.unpriced else _CAUTION * guess.high)


def _kind(job: Job) -> object:
    return job.cell.entry.id, bool(job.stored)
