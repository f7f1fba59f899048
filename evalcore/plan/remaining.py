"""A plan set against its folder: what is left to do, what that will cost, and whether it may start."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from evalcore.calls.unpriced import uncountable
from evalcore.contracts.backend import Backend
from evalcore.contracts.model import Model
from evalcore.contracts.nested import flatten
from evalcore.contracts.options import Options, lookup
from evalcore.identity import seeded_order
from evalcore.plan import checks
from evalcore.plan.conditions import Surveyor
from evalcore.plan.estimate import CostRange, Estimator
from evalcore.plan.jobs import Job, in_rounds, pending, services_needed
from evalcore.plan.joining import join, open_store, with_manifest
from evalcore.plan.planning import Plan
from evalcore.plan.reuse import StoredSearches, mark_reused_searches
from evalcore.plan.rivals import jobs_needed, with_pairings, with_race_attempt, with_rivals
from evalcore.plan.selection import names_tasks
from evalcore.plan.stale import find_stale, with_conditions, with_stale_redone
from evalcore.secrets import is_hidden
from evalcore.store.manifest import Manifest
from evalcore.store.reader import Store
from evalcore.text import dollars, plural


@dataclass(frozen=True)
class RemainingWork:
    plan: Plan
    manifest: Manifest
    store: Store
    jobs: list[Job]
    pilots: Sequence[Store]
    stale_cause: str | None = None  # if the stale trials are among its jobs though the command did not ask

    @cached_property
    def rounds(self) -> list[list[Job]]:
        return in_rounds(self.jobs, self.plan, self.store)

    def jobs_in_order(self) -> Iterator[Job]:
        for jobs in self.rounds:
            yield from jobs

    @cached_property
    def services(self) -> list[Backend | Model]:
        return services_needed(self.jobs)

    @cached_property
    def estimator(self) -> Estimator:
        return Estimator(self.plan.cells, [*self.pilots, self.store] if self.services else [])

    @property
    def unfairness(self) -> str | None:
        if not self.stale_cause:
            return None
        price = _estimate_text(self.cost) if self.cost.high or self.cost.is_partial else "nothing"
        trials = plural(len(self.plan.stale), "stored trial")
        return (
            f"{self.stale_cause} Use redo=stale to run {trials} again too. "
            f"The estimate is then {price}, less any unchanged request, which gets its stored reply."
        )

    @cached_property
    def cost(self) -> CostRange:
        return self.estimator.total(self.jobs)

    @cached_property
    def spent_usd(self) -> float:
        """What counts against the ceiling, which includes the failed tries that may have been billed."""
        return self.store.spent_usd() + self.store.possibly_billed_usd()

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
        if not self.jobs or self.plan.is_race:  # a race ranks what is done as it is
            return []
        seed = self.plan.settings.seed
        first = min(self.jobs, key=lambda job: (job.repeat, seeded_order(seed, job.task.id)))
        if first.repeat > 0:
            return [f"repeats={first.repeat}"]
        first_place = seeded_order(seed, first.task.id)
        done = sum(seeded_order(seed, task.id) < first_place for task in first.cell.tasks)
        if done == 0 or names_tasks(first.cell.entry.selection):
            return []
        overrides = [f"limit={done}"]
        if first.cell.entry.repeats > 1:
            overrides.append("repeats=1")
        return overrides

    def money(self) -> list[str]:
        """The estimate and the ceiling, or nothing for a run that is free."""
        cost = self.cost
        if not cost.high and not cost.is_partial:
            return ["A run would be refused.", self.unfairness] if self.unfairness else []
        heading = "Estimated cost if no vendor is dropped" if self.plan.is_race else "Estimated cost"
        lines = [f"{heading}: {_estimate_text(cost)}. {self._ceiling_text()}."]
        if reused := sum(1 for job in self.jobs if job.reuses_search):
            lines.append(f"{reused:,} of the searches are reused, and cost nothing.")
        if cost.unpriced:
            names = dict.fromkeys(each.name for each in cost.unpriced)
            lines.append(f"The estimate leaves out {', '.join(names)}, for which no price is known.")
        if cost.needs_pilot:
            lines.append(
                "The estimate leaves out the agent's own model, whose cost cannot be known without a pilot: "
                "run limit=5, and give its folder to `plan --pilot`."
            )
        if problems := self.refusals():
            lines += ["A run would be refused.", *problems]
        return lines

    def refusals(self) -> list[str]:
        return [self.unfairness] if self.unfairness else self._uncountable()

    def _uncountable(self) -> list[str]:
        """Why the jobs may not start under the ceiling, if they would call something that it cannot count."""
        if self.allowance_usd is None:
            return []
        found = uncountable(self.cost.unpriced)
        problems = [each.explanation for each in found]
        if any(self._is_swept(each.group) for each in found if each.group != "vendor"):
            problems.append(
                "A price in a command is that of all its models. So run one that needs a price "
                "in a command of its own, with the same out=, or put the price in a preset in ./conf."
            )
        return problems

    def _is_swept(self, group: str) -> bool:
        return len({lookup(cell.entry.variants, group) for cell in self.plan.cells}) > 1

    def over_ceiling(self) -> str | None:
        """Why the estimate does not fit the ceiling, and what would."""
        if self.allowance_usd is None:
            return None
        allowance = max(self.allowance_usd, 0)
        expected = self.cost.expected
        if expected <= allowance:
            return None
        if self.plan.is_race:
            return "If the race reaches the ceiling before it is settled, it stops there and can be resumed."
        tasks_left = len({job.task.id for job in self.jobs})
        tasks_done = max(0, max(len(cell.tasks) for cell in self.plan.cells) - tasks_left)
        fitting = tasks_done + math.floor(tasks_left * allowance / expected)
        fewer = f", or limit={fitting} to run {plural(fitting, 'task')} within it" if fitting else ""
        return (
            f"The estimate, {dollars(expected)}, is over the {dollars(allowance)} that the "
            f"ceiling allows. Add max_cost_usd={self.enough_usd} to run it all{fewer}."
        )

    def _ceiling_text(self) -> str:
        ceiling = self.plan.settings.max_cost_usd
        if ceiling is None:
            return "There is no ceiling"
        text = f"The ceiling is {dollars(ceiling)}"
        if ceiling and self.spent_usd:
            spent = "spent or possibly billed" if self.store.possibly_billed_usd() else "spent"
            text += f", of which {dollars(self.spent_usd)} is {spent}"
        return text


def remaining_work(
    plan: Plan, folder: Path, pilots: Sequence[Store] = (), *, to_run: bool = True
) -> RemainingWork:
    """Reads the folder, if there is one, and writes nothing. Without `to_run`, it needs no secret."""
    store = open_store(plan, folder)
    plan = join(plan, store)
    if plan.is_race:
        plan = with_rivals(plan, store)
    surveyor = Surveyor(store)
    plan = with_conditions(plan, store, surveyor)
    work = _left_of(plan, store, pilots)

    stale = find_stale(work.plan, store, work.jobs)
    cause = stale.cause(plan.settings.max_age_days)
    makes_trials = any(not job.stored for job in work.jobs)
    if cause and not makes_trials and plan.redo != "stale" and plan.command[:1] == ("resume",):
        plan.warn(f"{cause} The results are those from before. Add redo=stale to renew them.")
    elif cause or (stale.keys and plan.redo == "stale"):
        work = _left_of(with_stale_redone(plan, store, stale, surveyor), store, pilots)
        work = replace(work, stale_cause=None if plan.redo == "stale" else cause)
    if to_run and store.cells and not work.stale_cause:
        checks.refuse(_missing_secrets(work.jobs))
    for warning in checks.model_warnings(work.plan.cells):
        plan.warn(warning)
    return work


def _left_of(plan: Plan, store: Store, pilots: Sequence[Store]) -> RemainingWork:
    plan, manifest = with_manifest(with_pairings(plan, store), store)
    jobs = pending(plan, store)
    if plan.is_race:
        jobs = jobs_needed(plan, store, jobs)
    work = RemainingWork(plan, with_race_attempt(manifest, plan, store), store, jobs, pilots)
    if jobs:
        mark_reused_searches(work.jobs_in_order(), plan, StoredSearches(plan, store))
    return work


def _missing_secrets(jobs: list[Job]) -> Iterator[str]:
    """The options that the jobs need, and that still hold a mark in place of a secret."""
    to_solve = {job.cell.entry.id: job.cell for job in jobs if not job.stored}
    to_judge = {job.cell.entry.id: job.cell for job in jobs}
    for cell in to_solve.values():
        vendors = [
            ("vendor" if each is cell.backend else f"vendor.{each.name}", each) for each in cell.vendors
        ]
        for group, options in (*vendors, ("model", cell.model), ("solver", cell.solver)):
            yield from _marked_options(group, options, cell.entry.secret_variables)
    for cell in to_judge.values():
        for entry, judge in cell.judging():
            yield from _marked_options("judge", judge, entry.secret_variables)


def _marked_options(
    group: str, options: Options | None, variables: dict[str, tuple[str, ...]]
) -> Iterator[str]:
    if options is None:
        return
    for option, value in flatten({group: options.model_dump(warnings=False)}).items():
        if not is_hidden(value):
            continue
        fix = f"Give it again, as {option}=..."
        if option in variables:
            fix = f"Set {' and '.join(variables[option])}, or give it again, as {option}=..."
        yield f"{option} held a password or another secret, which was not stored. {fix}"


def _estimate_text(cost: CostRange) -> str:
    if not cost.high:
        return "unknown"
    if dollars(cost.low) == dollars(cost.high):
        return dollars(cost.expected)
    return f"{dollars(cost.expected)} ({dollars(cost.low)} to {dollars(cost.high)})"
