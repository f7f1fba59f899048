"""Spreading a sweep over local processes or Slurm jobs, through submitit."""

import os
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from evalcore.engine.scheduler import RunResult, WorkerLimits
from evalcore.engine.trial.call_log import Listener
from evalcore.engine.workers.worker import Assignment, work
from evalcore.errors import Refusal
from evalcore.resume.remaining import RemainingWork
from evalcore.settings import Settings

_QUEUE_POLL_S = 10


class Cluster:
    def __init__(self, ready: RemainingWork, whole: WorkerLimits, run: int, listener: Listener) -> None:
        self._parts, self._records, self._listener = _deal(ready, whole, run), ready.records, listener
        self._slurm = ready.plan.settings.cluster == "slurm"
        self._next_poll = time.monotonic() + _QUEUE_POLL_S
        self._interrupted = False
        with _starting(), _deaf_to_ctrl_c():
            self._jobs = _executor(ready.plan.settings, self._parts[0].folder).map_array(work, self._parts)

    def wait(self, seconds: float) -> RunResult | None:
        time.sleep(seconds)
        done = self._done()
        for record in self._records.refresh():
            self._listener(record)
        if not done:
            return None
        endings = [self._ending(job) for job in self._jobs]
        problems = list(dict.fromkeys(problem for ending in endings for problem in ending.problems))
        return RunResult(self._interrupted, any(ending.at_ceiling for ending in endings), problems)

    def interrupt(self) -> None:
        self._interrupted, self._next_poll = True, 0
        self._parts[0].order("interrupt").touch()
        for job in self._jobs:
            if self._slurm and not job.paths.stdout.exists():  # still in the queue
                job.cancel(check=False)

    def abandon(self) -> None:
        if unfinished := [job for job in self._jobs if not job.paths.result_pickle.exists()]:
            for what in ("interrupt", "abandon"):
                self._parts[0].order(what).touch()
            for job in unfinished:
                job.cancel(check=False)

    def _done(self) -> bool:
        if not self._slurm:
            return all(job.done() for job in self._jobs)
        unfinished = {job.job_id for job in self._jobs if not job.paths.result_pickle.exists()}
        if not unfinished or time.monotonic() < self._next_poll:
            return not unfinished
        # Submitit asks `sacct`, which never reports a lost job on a cluster that keeps no accounts.
        self._next_poll = time.monotonic() + (1 if self._interrupted else _QUEUE_POLL_S)
        queue = subprocess.run(["squeue", "--me", "-h", "-r", "-o", "%i"], capture_output=True, text=True)
        return queue.returncode == 0 and unfinished.isdisjoint(queue.stdout.split())

    def _ending(self, job: Any) -> RunResult:
        if job.paths.result_pickle.exists() and not job.exception():
            ending: RunResult = job.result()
            if ending.interrupted and not self._interrupted:
                ending.problems.append(f"A worker was stopped early. Its log is {job.paths.stderr}.")
            return ending
        return RunResult(
            problems=[] if self._interrupted else [f"A worker was lost. Its log is {job.paths.stderr}."]
        )


def _deal(ready: RemainingWork, whole: WorkerLimits, run: int) -> list[Assignment]:
    """Whole tasks go to each worker, so that every pair of vendors is measured on one machine at one time."""
    plan = ready.plan
    task_ids = list(dict.fromkeys(jobs[0].task.id for jobs in ready.rounds))
    count = min(plan.settings.workers, len(task_ids), whole.concurrency)
    if whole.allowance_usd is not None and ready.cost.expected > whole.allowance_usd:
        # Each worker stops up to a round short of its share, which must stay a small part of the ceiling.
        affordable = (
            whole.allowance_usd / (ready.cost.expected / len(ready.rounds)) if ready.cost.expected else 0
        )
        count = max(1, min(count, int(affordable / 20)))
    allowance_usd = None if whole.allowance_usd is None else whole.allowance_usd / count
    return [
        Assignment(
            folder=ready.records.folder.absolute(),
            home=Path.cwd(),
            run=run,
            worker=worker + 1,
            commands=len(ready.manifest.commands),
            cells=[cell.entry.id for cell in plan.cells],
            tasks=frozenset(task_ids[worker::count]),
            solve=plan.solve,
            share=WorkerLimits(len(range(worker, whole.concurrency, count)), allowance_usd, 1 / count),
            parent=os.getpid() if plan.settings.cluster == "local" else None,
        )
        for worker in range(count)
    ]


def check_cluster(settings: Settings) -> None:
    if settings.cluster != "slurm":
        return
    if not shutil.which("sbatch"):
        raise Refusal("cluster=slurm needs Slurm's `sbatch`, which is not here. Run it on a login node.")
    with _starting(), TemporaryDirectory() as scratch:
        _executor(settings, Path(scratch))


def _executor(settings: Settings, folder: Path) -> Any:
    import submitit

    if settings.cluster == "local":
        local = submitit.LocalExecutor(folder / "workers")
        local.update_parameters(timeout_min=60 * 24 * 365)
        return local
    slurm = submitit.SlurmExecutor(folder / "workers")
    slurm.update_parameters(**{"job_name": "evalcore", **settings.slurm})
    return slurm


@contextmanager
def _starting() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        detail = " ".join(str(error).split())[:500]
        raise Refusal(f"Cannot start the workers: {detail}. Check `workers` and `slurm.*`.") from error


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """Children inherit this. Otherwise the terminal's Ctrl-C would kill them with paid calls in flight."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
