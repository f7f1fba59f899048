"""A plan set against its folder: what is left to do, what that will cost, and whether it may start."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from evalcore.errors import Refusal
from evalcore.plan.planning import Plan
from evalcore.plan.selection import shuffled
from evalcore.resume.cost import Cost, Estimator
from evalcore.resume.jobs import Job, pending
from evalcore.resume.matching import join
from evalcore.store.manifest import MANIFEST, Manifest
from evalcore.store.reader import Records, Store
from evalcore.text import dollars, plural

_OUR_FILES = ("summary.csv", "trials.csv", "comparisons.csv", "report.md", "report.html")


@dataclass(frozen=True)
class RemainingWork:
    plan: Plan
    manifest: Manifest
    records: Records
    rounds: list[list[Job]]
    estimator: Estimator

    @cached_property
    def jobs(self) -> list[Job]:
        return [job for jobs in self.rounds for job in jobs]

    @cached_property
    def cost(self) -> Cost:
        return self.estimator.total(self.jobs)

    @cached_property
    def spent_usd(self) -> float:
        return self.records.spent_usd()

    @property
    def allowance_usd(self) -> float | None:
        ceiling = self.plan.settings.max_cost_usd
        return None if ceiling is None else ceiling - self.spent_usd

    @property
    def enough_usd(self) -> int:
        """A ceiling under which all that is left would fit."""
        return math.ceil(self.spent_usd + self.cost.high)

    def done_part(self) -> list[str]:
        """The overrides that select just what is finished in every cell, if anything is."""
        if not self.jobs:
            return []
        seed = self.plan.settings.seed
        first = min(self.jobs, key=lambda job: (job.repeat, shuffled(seed, job.task.id)))
        if first.repeat:
            return [f"repeats={first.repeat}"]
        done = sum(shuffled(seed, task.id) < shuffled(seed, first.task.id) for task in first.cell.tasks)
        selection = first.cell.entry.selection
        sampled = done and (selection.ids, selection.start, selection.end) == (None, None, None)
        return [f"limit={done}", *["repeats=1"][: first.cell.entry.repeats > 1]] if sampled else []

    def money(self) -> list[str]:
        """The estimate and the ceiling, or nothing for a run that is free."""
        cost, ceiling = self.cost, self.plan.settings.max_cost_usd
        if not cost.high and not cost.unpriced:
            return []
        low, high = dollars(cost.low), dollars(cost.high)
        estimate = dollars(cost.expected) + (f" ({low} to {high})" if low != high else "")
        limit = "There is no ceiling" if ceiling is None else f"The ceiling is {dollars(ceiling)}"
        spent = f", of which {dollars(self.spent_usd)} is spent" if self.spent_usd and ceiling else ""
        lines = [f"Estimated cost: {estimate if cost.high else 'unknown'}. {limit}{spent}."]
        if cost.unpriced:
            lines.append(f"Neither covers {', '.join(cost.unpriced)}, for which no price is known.")
        return lines

    def over_ceiling(self) -> str | None:
        """Why the estimate does not fit the ceiling, and what would."""
        allowance, cost = self.allowance_usd, self.cost
        if allowance is None or cost.expected <= max(allowance, 0):
            return None
        tasks = len({job.task.id for job in self.jobs})
        done = max(len(cell.tasks) for cell in self.plan.cells) - tasks
        fitting = max(0, done) + math.floor(tasks * max(allowance, 0) / cost.expected)
        fewer = f", or limit={fitting} to run {plural(fitting, 'task')} within it" if fitting else ""
        return (
            f"The estimate, {dollars(cost.expected)}, is over the {dollars(max(allowance, 0))} that the "
            f"ceiling allows. Add max_cost_usd={self.enough_usd} to run it all{fewer}."
        )


def remaining_work(plan: Plan, folder: Path, pilots: Sequence[Store] = ()) -> RemainingWork:
    """Reads the folder, if there is one, and writes nothing."""
    continued = (folder / MANIFEST).exists()
    if folder.is_file():
        raise Refusal(f"{folder} is a file. Choose a folder for out=.")
    if not continued and not (folder / "records").exists():
        for name in (name for name in _OUR_FILES if (folder / name).exists()):
            raise Refusal(
                f"{folder} is not a sweep's folder, and its {name} would be lost. Choose another out=."
            )
    records = Store(folder) if continued else Records(folder)
    plan, manifest = join(plan, folder)
    history = [*pilots, records] if isinstance(records, Store) else pilots
    return RemainingWork(plan, manifest, records, pending(plan, records), Estimator(plan.cells, history))
