"""From a plan to a finished run: claim the folder, check, announce, start, and wait."""

import itertools
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from evalcore.engine.local_run import LocalRun, get_ready
from evalcore.engine.progress import RunProgress
from evalcore.engine.scheduler import RunResult, Scheduler, WorkerLimits
from evalcore.engine.workers.cluster import Cluster, check_cluster
from evalcore.errors import Refusal
from evalcore.plan.checks import check_access
from evalcore.plan.planning import Plan
from evalcore.resume.jobs import services_needed
from evalcore.resume.matching import save
from evalcore.resume.remaining import RemainingWork, remaining_work
from evalcore.store.lock import check_no_workers, locked
from evalcore.store.manifest import Manifest
from evalcore.store.writer import Writer, next_run
from evalcore.text import plural

GRACE_S = 20  # for calls in flight after an interrupt

log = logging.getLogger("evalcore")


@contextmanager
def claimed(
    plan: Plan, also_check: Callable[[Manifest], None] = lambda manifest: None
) -> Iterator[RemainingWork]:
    """Make every check, and hold the folder with the plan saved in it. A refusal leaves no folder behind."""
    folder = plan.folder or _new_folder()
    with ExitStack() as stack:
        with _writing(folder):
            existed = folder.is_dir()
        if existed:
            stack.enter_context(_writable(folder))
        ready = remaining_work(plan, folder)
        check_access(needed := services_needed(ready.rounds))
        if not plan.ceiling_chosen and (problem := ready.over_ceiling()):
            raise Refusal(problem)
        check_cluster(plan.settings)
        get_ready(needed)
        also_check(ready.manifest)
        if not existed:
            folder = _create(folder, named=plan.folder is not None)
            stack.enter_context(_writable(folder))
            ready = remaining_work(plan, folder) if folder != ready.records.folder else ready
        with _writing(folder):
            save(ready.plan, ready.manifest, folder)
        yield ready


def execute(ready: RemainingWork, show: Callable[[RunProgress], None]) -> RunResult:
    """Run what is left. The first Ctrl-C ends it cleanly; a second one is raised."""
    plan, folder = ready.plan, ready.records.folder
    if not ready.rounds:
        return RunResult()
    for line in (_headline(ready), *ready.money(), *filter(None, [ready.over_ceiling()])):
        log.info(line)
    tally = RunProgress(plan, ready.records)
    show(tally)
    share, run = WorkerLimits(plan.settings.concurrency, ready.allowance_usd), next_run(folder)
    running: LocalRun | Cluster
    if plan.settings.workers > 1 or plan.settings.cluster != "local":
        running = Cluster(ready, share, run, tally.see)
    else:
        with _writing(folder):
            writer = Writer(folder, run)
        running = LocalRun(
            Scheduler(plan, ready.rounds, ready.estimator, share), ready.records, writer, tally.see
        )
    try:
        try:
            while not (ending := running.wait(0.25)):
                show(tally)
        except KeyboardInterrupt:
            ending = _wind_down(running)
    finally:
        running.abandon()
    tally.ended = True
    show(tally)
    return ending


def _wind_down(running: LocalRun | Cluster) -> RunResult:
    running.interrupt()
    log.warning(
        "Stopping. Calls in flight get %s s to come back; press Ctrl-C again to stop at once.", GRACE_S
    )
    deadline = time.monotonic() + GRACE_S
    while time.monotonic() < deadline:
        if ending := running.wait(0.1):
            ending.interrupted = True
            return ending
    return RunResult(interrupted=True)


def _headline(ready: RemainingWork) -> str:
    fresh = sum(not job.stored for job in ready.jobs)
    parts = {"run": fresh, "judge": len(ready.jobs) - fresh}
    work = " and ".join(f"{plural(count, 'trial')} to {verb}" for verb, count in parts.items() if count)
    return f"{plural(len(ready.plan.cells), 'cell')}, {work}, in {ready.records.folder}."


def _new_folder() -> Path:
    stamp = time.strftime("%Y-%m-%d-%H%M%S")
    names = (stamp if number == 1 else f"{stamp}-{number}" for number in itertools.count(1))
    return next(folder for name in names if not (folder := Path("outputs", name)).exists())


def _create(folder: Path, *, named: bool) -> Path:
    with _writing(folder):
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            if named:
                raise Refusal(f"Another run has just started in {folder}. Choose another out=.") from None
            return _create(_new_folder(), named=False)
    return folder


@contextmanager
def _writable(folder: Path) -> Iterator[None]:
    with ExitStack() as stack:
        with _writing(folder):
            stack.enter_context(locked(folder))
            check_no_workers(folder)
        yield


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        fix = "Make room there, fix its permissions, or choose another out=."
        raise Refusal(f"Cannot write to {folder}: {error.strerror}. {fix}") from error
