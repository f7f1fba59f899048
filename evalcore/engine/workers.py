"""Spreading a sweep over processes or Slurm jobs. They share nothing but the folder and the environment."""

import logging
import os
import shlex
import shutil
import signal
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evalcore.engine.process import ThisProcess, get_ready
from evalcore.engine.scheduler import Ending, Scheduler, Share
from evalcore.engine.tape import Listener
from evalcore.errors import Refusal, describe
from evalcore.plan.estimate import Estimator
from evalcore.plan.folder import restore
from evalcore.plan.planning import Plan
from evalcore.plan.work import Job, pending, services_needed
from evalcore.settings import Settings
from evalcore.store.lock import locked
from evalcore.store.manifest import read_manifest
from evalcore.store.reader import Records, Store
from evalcore.store.writer import Writer


@dataclass(frozen=True)
class Assignment:
    """One worker's part. It is written to the folder, so it must never hold a key."""

    folder: Path
    home: Path  # where the user's plugins and .env are
    run: int
    worker: int
    commands: int  # how many the folder had seen; more means that a later run has taken over
    cells: list[str]
    tasks: frozenset[str]
    solve: bool
    share: Share
    parent: int | None  # the process to outlive no longer than necessary, on its own machine

    @property
    def stop_file(self) -> Path:
        return self.folder / "workers" / f"{self.run}.stop"


def work(part: Assignment) -> Ending:
    """What a worker runs."""
    os.chdir(part.home)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the terminal's Ctrl-C is for the parent to handle
    stops = _Collected()
    logging.getLogger("evalcore").addHandler(stops)
    with locked(part.folder, f"worker-{part.worker}"):
        if len(read_manifest(part.folder).commands) != part.commands:
            return Ending(interrupted=True)
        store = Store(part.folder)
        plan = restore(store, part.cells, solve=part.solve)
        rounds = [jobs for jobs in pending(plan, store) if jobs[0].task.id in part.tasks]
        get_ready(services_needed(rounds))
        scheduler = Scheduler(plan, rounds, Estimator(plan.cells, [store]), part.share)
        running = ThisProcess(scheduler, store, Writer(part.folder, part.run, part.worker), lambda _: None)
        signal.signal(signal.SIGTERM, lambda *_: running.interrupt())
        while not (ending := running.wait(0.25)):
            if part.stop_file.exists() or (part.parent and not _alive(part.parent)):
                running.interrupt()
    ending.problems[:0] = stops.messages
    return ending


class Workers:
    """Deals out whole tasks, so that every pair of vendors is measured on one machine at one time."""

    def __init__(
        self,
        plan: Plan,
        rounds: list[list[Job]],
        records: Records,
        whole: Share,
        run: int,
        listener: Listener,
    ) -> None:
        settings, folder = plan.settings, records.folder.absolute()
        task_ids = list(dict.fromkeys(jobs[0].task.id for jobs in rounds))
        count = min(settings.workers, len(task_ids), whole.concurrency)
        allowance = None if whole.allowance_usd is None else whole.allowance_usd / count
        self._parts = [
            Assignment(
                folder=folder,
                home=Path.cwd(),
                run=run,
                worker=worker + 1,
                commands=len(read_manifest(folder).commands),
                cells=[cell.entry.id for cell in plan.cells],
                tasks=frozenset(task_ids[worker::count]),
                solve=plan.solve,
                share=Share(len(range(worker, whole.concurrency, count)), allowance, 1 / count),
                parent=os.getpid() if settings.cluster == "local" else None,
            )
            for worker in range(count)
        ]
        self._records, self._listener, self._interrupted = records, listener, False
        try:
            self._jobs = executor(settings, folder).map_array(work, self._parts)
        except Exception as error:
            raise Refusal(
                f"Cannot start the workers: {describe(error)}. Check the `slurm.*` options."
            ) from error

    def wait(self, seconds: float) -> Ending | None:
        time.sleep(seconds)
        done = all(job.done() for job in self._jobs)
        for record in self._records.refresh():
            self._listener(record)
        if not done:
            return None
        endings = [self._ending(job) for job in self._jobs]
        problems = list(dict.fromkeys(problem for ending in endings for problem in ending.problems))
        return Ending(self._interrupted, any(ending.at_ceiling for ending in endings), problems)

    def interrupt(self) -> None:
        self._interrupted = True
        self._parts[0].stop_file.touch()
        for job in self._jobs:
            if job.state == "PENDING":
                job.cancel(check=False)

    def abandon(self) -> None:
        for job in self._jobs:
            if not job.done():
                job.cancel(check=False)

    def _ending(self, job: Any) -> Ending:
        if not job.paths.result_pickle.exists():
            return Ending(
                problems=[] if self._interrupted else [f"A worker was lost. Its log is {job.paths.stderr}."]
            )
        if job.exception():
            return Ending(problems=[f"A worker failed. Its log is {job.paths.stderr}."])
        ending: Ending = job.result()
        return ending


def executor(settings: Settings, folder: Path) -> Any:
    """Submitit's executor for the chosen cluster, or a refusal."""
    import submitit

    if settings.cluster == "local":
        local = submitit.LocalExecutor(folder / "workers", python=shlex.quote(sys.executable))
        local.update_parameters(timeout_min=60 * 24 * 365)
        return local
    slurm = submitit.SlurmExecutor(folder / "workers")
    slurm.update_parameters(**{"job_name": "evalcore", **settings.slurm})
    return slurm


def check_cluster(settings: Settings) -> None:
    if settings.cluster != "slurm":
        return
    if not shutil.which("sbatch"):
        raise Refusal("cluster=slurm needs Slurm's `sbatch`, which is not here. Run it on a login node.")
    try:
        executor(settings, Path())
    except (ValueError, TypeError, NameError) as error:
        raise Refusal(f"Slurm's options are wrong: {' '.join(str(error).split())}") from error


class _Collected(logging.Handler):
    """A worker's warnings, for the parent to show."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())


def _alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True
