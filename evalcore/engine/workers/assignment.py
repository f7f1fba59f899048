"""Dividing a run among workers: its tasks, its concurrency, its rate limits and its ceiling."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from evalcore.calls.spending import margin_usd
from evalcore.engine.scheduler import WorkerLimits
from evalcore.resume.remaining import RemainingWork
from evalcore.store.paths import inside

_LEAST_ROUNDS_IN_A_SHARE = 20


@dataclass(frozen=True)
class Assignment:
    """One worker's part. It is written to the folder, so it must never hold an API key."""

    folder: Path
    working_directory: Path  # where the user's plugins are
    run: int
    worker: int
    commands: int  # how many the folder had seen; more means that a later run has taken over
    vendor_keys: dict[str, str]  # of the cells to run, by id
    task_ids: frozenset[str]
    solve: bool
    redo: str | None
    limits: WorkerLimits
    parent_pid: int | None  # of the process that started it, if that is on the same machine

    def signal_file(self, name: Literal["interrupt", "abandon", "gave-up"]) -> Path:
        """Workers may be on other machines, so they are told to stop by a file in the folder."""
        return inside(self.folder, "workers", f"{self.run}.{name}")


def assign(work: RemainingWork, limits: WorkerLimits, run: int) -> list[Assignment]:
    """Whole tasks go to each worker, so that every pair of vendors is measured on one machine at one time."""
    plan = work.plan
    task_ids = list(dict.fromkeys(jobs[0].task.id for jobs in work.rounds))
    workers = min(plan.settings.workers, len(task_ids), limits.concurrency)
    if limits.allowance_usd is not None:
        workers = _affordable_workers(workers, work, limits.allowance_usd)
    return [
        Assignment(
            folder=work.records.folder.absolute(),
            working_directory=Path.cwd(),
            run=run,
            worker=index + 1,
            commands=len(work.manifest.commands),
            vendor_keys={cell.entry.id: cell.vendor_key for cell in plan.cells},
            task_ids=frozenset(task_ids[index::workers]),
            solve=plan.solve,
            redo=plan.redo,
            limits=_share_of(limits, index, workers),
            parent_pid=os.getpid() if plan.settings.cluster == "local" else None,
        )
        for index in range(workers)
    ]


def _affordable_workers(workers: int, work: RemainingWork, allowance_usd: float) -> int:
    """Each worker may end a round short of its share, or one unforeseen call over it.

    That must stay a small part of the ceiling, so a tight ceiling is divided among fewer workers.
    """
    if work.cost.is_partial:
        workers = min(workers, int(allowance_usd / margin_usd(0, samples=0)))
    if work.cost.expected > max(allowance_usd, 0):
        affordable_rounds = allowance_usd / work.cost.expected * len(work.rounds)
        workers = min(workers, int(affordable_rounds / _LEAST_ROUNDS_IN_A_SHARE))
    return max(workers, 1)


def _share_of(limits: WorkerLimits, index: int, workers: int) -> WorkerLimits:
    concurrency, left_over = divmod(limits.concurrency, workers)
    if index < left_over:
        concurrency += 1
    allowance_usd = None if limits.allowance_usd is None else limits.allowance_usd / workers
    return WorkerLimits(concurrency, allowance_usd, rate_share=1 / workers)
