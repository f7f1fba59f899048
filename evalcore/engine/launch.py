"""From a plan to a finished run: check it, lock its folder, start it, and wait."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from evalcore.engine.progress import RunProgress, RunResult
from evalcore.errors import Refusal
from evalcore.plan.checks import check_access, refuse
from evalcore.plan.joining import save
from evalcore.plan.planning import Plan
from evalcore.plan.remaining import RemainingWork, remaining_work
from evalcore.store.folder import create_folder, holding, next_run, refusing_write_errors, unused_folder
from evalcore.store.manifest import Manifest
from evalcore.store.writer import Writer
from evalcore.text import plural

if TYPE_CHECKING:  # they bring the HTTP clients, which neither a refusal nor a finished sweep waits for
    from evalcore.engine.cluster import Cluster
    from evalcore.engine.local_run import LocalRun

GRACE_S = 20  # for calls in flight after an interrupt

log = logging.getLogger("evalcore")


@dataclass(frozen=True)
class PreparedRun:
    work: RemainingWork
    local_run: "LocalRun | None"  # with its plugins open; None if workers are to run it, or nothing is left

    @property
    def plan(self) -> Plan:
        return self.work.plan


@contextmanager
def prepare_run(
    plan: Plan, also_check: Callable[[Manifest], None] = lambda manifest: None
) -> Iterator[PreparedRun]:
    """Make every check, and hold the folder with the plan saved in it. A refusal leaves no folder behind."""
    folder = plan.folder or unused_folder(plan.settings.name)
    with ExitStack() as stack:
        with refusing_write_errors(folder):
            existed = folder.is_dir()
        if existed:
            stack.enter_context(holding(folder))
        work = remaining_work(plan, folder)
        _check(work)
        local_run = _made_ready(work, stack) if work.jobs else None
        also_check(work.manifest)

        if not existed:
            created = create_folder(folder, is_named_by_user=plan.folder is not None, name=plan.settings.name)
            stack.enter_context(holding(created))
            if created != folder:
                folder = created
                work = remaining_work(plan, folder)
        with refusing_write_errors(folder):
            save(work.plan, work.manifest, folder)
        yield PreparedRun(work, local_run)


def _check(work: RemainingWork) -> None:
    check_access(work.services)
    refuse(work.refusals())
    over_ceiling = work.over_ceiling()
    # A race will seldom cost its whole estimate, and the ceiling stops it if it does.
    if over_ceiling and not work.plan.ceiling_chosen and not work.plan.is_race:
        raise Refusal(over_ceiling)


def _made_ready(work: RemainingWork, stack: ExitStack) -> "LocalRun | None":
    from evalcore.engine.cluster import check_cluster
    from evalcore.engine.local_run import LocalRun
    from evalcore.engine.plugins import prepare_services

    settings = work.plan.settings
    if settings.workers == 1 and settings.cluster == "local":
        return stack.enter_context(LocalRun(work.jobs))
    check_cluster(settings)
    prepare_services(work.services)  # each worker does so again, but cannot refuse the run
    return None


def run_to_end(run: PreparedRun, show: Callable[[RunProgress], None]) -> RunResult:
    """Run what is left. The first Ctrl-C ends it cleanly; a second one is raised."""
    work = run.work
    if not work.jobs:
        return RunResult(nothing_to_do=True)
    _announce(work)
    progress = RunProgress(work)
    show(progress)
    running = _start(run, progress)
    try:
        try:
            while (result := running.wait(0.25)) is None:
                show(progress)
        except KeyboardInterrupt:
            result = _stop_cleanly(running)
    finally:
        running.abandon()
    progress.ended = True
    show(progress)
    return result


def _announce(work: RemainingWork) -> None:
    to_judge = sum(1 for job in work.jobs if job.stored)
    to_run = len(work.jobs) - to_judge
    parts = []
    if to_run:
        parts.append(f"{plural(to_run, 'trial')} to run")
    if to_judge:
        parts.append(f"{plural(to_judge, 'trial')} to judge")
    to_do = " and ".join(parts)
    if work.plan.is_race:
        to_do = f"racing, with at most {to_do}"
    log.info("%s, %s, in %s.", plural(len(work.plan.cells), "cell"), to_do, work.store.folder)
    for line in work.money():
        log.info(line)
    if over_ceiling := work.over_ceiling():
        log.info(over_ceiling)


def _start(run: PreparedRun, progress: RunProgress) -> "LocalRun | Cluster":
    from evalcore.engine.cluster import Cluster
    from evalcore.engine.rounds import rounds_to_start
    from evalcore.engine.scheduler import WorkerLimits, Workload

    work = run.work
    folder = work.store.folder
    run_number = next_run(folder)
    limits = WorkerLimits(work.plan.settings.concurrency, work.allowance_usd)
    if run.local_run is None:
        return Cluster(work, limits, run_number, progress.see)
    rounds = rounds_to_start(work.plan, work.rounds, folder, run_number)
    with refusing_write_errors(folder):
        writer = Writer(folder, run_number)
    workload = Workload(work.plan, rounds, work.estimator, limits, work.store, writer, progress.see)
    run.local_run.start(workload)
    return run.local_run


def _stop_cleanly(running: "LocalRun | Cluster") -> RunResult:
    running.interrupt()
    log.warning(
        "Stopping. Calls in flight get %s s to come back; press Ctrl-C again to stop at once.", GRACE_S
    )
    deadline = time.monotonic() + GRACE_S
    while time.monotonic() < deadline:
        if result := running.wait(0.1):
            result.interrupted = True
            return result
    return RunResult(interrupted=True)
