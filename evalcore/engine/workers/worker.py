"""What one worker does. Workers share nothing but the folder and the environment."""

import logging
import os
import signal
from dataclasses import dataclass
from logging.handlers import BufferingHandler
from pathlib import Path

from evalcore.engine.local_run import LocalRun, get_ready
from evalcore.engine.scheduler import RunResult, Scheduler, WorkerLimits
from evalcore.errors import Refusal
from evalcore.resume.cost import Estimator
from evalcore.resume.jobs import pending, services_needed
from evalcore.resume.matching import restore
from evalcore.store.lock import locked
from evalcore.store.reader import Store
from evalcore.store.writer import Writer


@dataclass(frozen=True)
class Assignment:
    """One worker's part. It is written to the folder, so it must never hold a key."""

    folder: Path
    home: Path  # where the user's plugins are
    run: int
    worker: int
    commands: int  # how many the folder had seen; more means that a later run has taken over
    cells: list[str]
    tasks: frozenset[str]
    solve: bool
    share: WorkerLimits
    parent: int | None  # the process that started it, if that is on the same machine

    def order(self, what: str) -> Path:
        """The file through which the workers of a run are told to `interrupt` or `abandon`."""
        return self.folder / "workers" / f"{self.run}.{what}"


def work(part: Assignment) -> RunResult:
    os.chdir(part.home)
    warnings = BufferingHandler(capacity=10_000)
    logging.getLogger("evalcore").addHandler(warnings)
    try:
        with locked(part.folder, f"worker-{part.worker}"):
            ending = _run(part)
    except Refusal as refusal:
        ending = RunResult(problems=[str(refusal)])
    ending.problems[:0] = [record.getMessage() for record in warnings.buffer]
    return ending


def _run(part: Assignment) -> RunResult:
    store = Store(part.folder)
    if len(store.manifest.commands) != part.commands:
        return RunResult()
    plan = restore(store, part.cells, solve=part.solve)
    rounds = [jobs for jobs in pending(plan, store) if jobs[0].task.id in part.tasks]
    get_ready(services_needed(rounds))
    if _unwanted(part):
        return RunResult()
    scheduler = Scheduler(plan, rounds, Estimator(plan.cells, [store]), part.share)
    running = LocalRun(scheduler, store, Writer(part.folder, part.run, part.worker), lambda record: None)
    for number in (signal.SIGTERM, signal.SIGUSR2):  # submitit sends the second before Slurm's time limit
        signal.signal(number, lambda *_: running.interrupt())
    while not (ending := running.wait(0.25)):
        if _unwanted(part):
            running.interrupt()
        if part.order("abandon").exists():
            running.abandon()
    return ending


def _unwanted(part: Assignment) -> bool:
    try:
        if part.parent:
            os.kill(part.parent, 0)
    except ProcessLookupError:
        return True
    return part.order("interrupt").exists()
