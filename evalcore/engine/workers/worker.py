"""What one worker does. Workers share nothing but the folder and the environment."""

import logging
import os
import signal
from logging.handlers import BufferingHandler

from evalcore.engine.local_run import LocalRun
from evalcore.engine.rounds import Share, rounds_to_start
from evalcore.engine.scheduler import RunResult, Workload
from evalcore.engine.workers.assignment import Assignment
from evalcore.errors import Refusal
from evalcore.resume.cost import Estimator
from evalcore.resume.jobs import pending
from evalcore.resume.matching import restore
from evalcore.store.lock import locked
from evalcore.store.reader import Store
from evalcore.store.writer import Writer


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
    plan = restore(store, assignment.vendor_keys, solve=assignment.solve, redo=assignment.redo)
    all_rounds = pending(plan, store)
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
