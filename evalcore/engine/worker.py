"""A worker's part of a run: its tasks, concurrency, rate limits and ceiling, and what it does with them.

Workers share nothing but the folder and the environment.
"""

import logging
import os
import signal
from dataclasses import dataclass, replace
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Literal

from evalcore.calls.spending import margin_usd
from evalcore.engine.local_run import LocalRun
from evalcore.engine.progress import RunResult
from evalcore.engine.rounds import Share, rounds_to_start
from evalcore.engine.scheduler import WorkerLimits, Workload
from evalcore.errors import Refusal
from evalcore.plan.estimate import Estimator
from evalcore.plan.jobs import in_rounds, pending
from evalcore.plan.joining import restore
from evalcore.plan.remaining import RemainingWork
from evalcore.store.folder import inside, locked
from evalcore.store.reader import Store
from evalcore.store.writer import Writer

_LEAST_ROUNDS_IN_A_SHARE = 20


@dataclass(frozen=True)
class Assignment:
    """One worker's part. It is written to the folder, so it must never hold an API key."""

    folder: Path
    working_directory: Path  # where the user's plugins are
    run: int
    worker: int
    commands: int  # how many the folder had seen; more means that a later run has taken over
    vendor_keys: dict[str, dict[str, str]]  # of the cells to run, by id
    task_ids: frozenset[str]
    solve: bool
    redo: str | None
    stale: frozenset[str]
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
            folder=work.store.folder.absolute(),
            working_directory=Path.cwd(),
            run=run,
            worker=index + 1,
            commands=len(work.manifest.commands),
            vendor_keys={cell.entry.id: cell.vendor_keys for cell in plan.cells},
            task_ids=frozenset(task_ids[index::workers]),
            solve=plan.solve,
            redo=plan.redo,
            stale=plan.stale,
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


def run_worker(assignment: Assignment) -> RunResult:
    """Its warnings go back with its result, since nobody is watching its log."""
    os.chdir(assignment.working_directory)
    warnings = BufferingHandler(capacity=10_000)
    logging.getLogger("evalcore").addHandler(warnings)
    try:
        with locked(assignment.folder, f"worker-{assignment.worker}"):
            result = _run(assignment)
    except Refusal as refusal:
        result = RunResult(problems=[str(refusal)])
    result.problems = [record.getMessage() for record in warnings.buffer] + result.problems
    return result


def _run(assignment: Assignment) -> RunResult:
    store = Store(assignment.folder)
    if len(store.manifest.commands) != assignment.commands:
        return RunResult()
    plan = restore(store, assignment.vendor_keys, solve=assignment.solve)
    plan = replace(plan, redo=assignment.redo, stale=assignment.stale)
    all_rounds = in_rounds(pending(plan, store), plan, store)
    share = Share(assignment.task_ids, assignment.signal_file("gave-up").exists)
    rounds = rounds_to_start(plan, all_rounds, assignment.folder, assignment.run, share)
    with LocalRun(rounds.all_wanted()) as running:
        if _is_unwanted(assignment):
            return RunResult()
        writer = Writer(assignment.folder, assignment.run, assignment.worker)
        estimator = Estimator(plan.cells, [store])
        running.start(Workload(plan, rounds, estimator, assignment.limits, store, writer))
        return _wait(running, assignment)


def _wait(running: LocalRun, assignment: Assignment) -> RunResult:
    for number in (signal.SIGTERM, signal.SIGUSR2):  # submitit sends the second before Slurm's time limit
        signal.signal(number, lambda *_: running.interrupt())
    while (result := running.wait(0.25)) is None:
        if _is_unwanted(assignment):
            running.interrupt()
        if assignment.signal_file("abandon").exists():
            running.abandon()
    return result


def _is_unwanted(assignment: Assignment) -> bool:
    try:
        if assignment.parent_pid:
            os.kill(assignment.parent_pid, 0)  # sends nothing, and fails if the process is gone
    except ProcessLookupError:
        return True
    return assignment.signal_file("interrupt").exists()
