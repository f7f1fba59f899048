"""Spreading a sweep over local processes or Slurm jobs, through submitit."""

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

from evalcore.engine.progress import RunResult
from evalcore.engine.recorder import Listener
from evalcore.engine.scheduler import WorkerLimits
from evalcore.engine.worker import assign, run_worker
from evalcore.errors import Refusal
from evalcore.plan.remaining import RemainingWork
from evalcore.settings import Settings
from evalcore.store.folder import inside

_QUEUE_POLL_S = 10


class Cluster:
    """Starts the workers, and follows what they write."""

    def __init__(self, work: RemainingWork, limits: WorkerLimits, run: int, listener: Listener) -> None:
        self._assignments = assign(work, limits, run)
        self._store = work.store
        self._listener = listener
        self._is_slurm = work.plan.settings.cluster == "slurm"
        self._next_queue_poll_at = time.monotonic() + _QUEUE_POLL_S
        self._is_interrupted = False
        self._is_race = work.plan.is_race
        logs = inside(self._assignments[0].folder, "workers")
        with _refusing_on_failure(), _ignoring_ctrl_c():
            self._jobs = _executor(work.plan.settings, logs).map_array(run_worker, self._assignments)

    def wait(self, seconds: float) -> RunResult | None:
        time.sleep(seconds)
        all_done = self._all_done()  # first, so that the last records are among those read next
        for record in self._store.refresh():
            self._listener(record)
        if not all_done:
            self._tell_if_one_gave_up()
            return None
        results = [self._result_of(job) for job in self._jobs]
        problems = [problem for result in results for problem in result.problems]
        return RunResult(
            interrupted=self._is_interrupted,
            at_ceiling=any(result.at_ceiling for result in results),
            problems=list(dict.fromkeys(problems)),
            too_large=sum(result.too_large for result in results),
        )

    def interrupt(self) -> None:
        self._is_interrupted = True
        self._next_queue_poll_at = 0
        self._assignments[0].signal_file("interrupt").touch()
        for job in self._jobs:
            is_still_queued = self._is_slurm and not job.paths.stdout.exists()
            if is_still_queued:
                job.cancel(check=False)

    def abandon(self) -> None:
        unfinished = self._unfinished_jobs()
        if not unfinished:
            return
        self._assignments[0].signal_file("interrupt").touch()
        self._assignments[0].signal_file("abandon").touch()
        for job in unfinished:
            job.cancel(check=False)

    def _tell_if_one_gave_up(self) -> None:
        """A race's workers wait for each other at every look, and must not wait for one that has gone."""
        if not self._is_race:
            return
        for job in self._jobs:
            has_ended = job.paths.result_pickle.exists() or (not self._is_slurm and job.done())
            if has_ended and not self._did_its_share(job):
                self._assignments[0].signal_file("gave-up").touch()

    def _did_its_share(self, job: Any) -> bool:
        return bool(job.paths.result_pickle.exists() and not job.exception() and job.result().did_its_share)

    def _unfinished_jobs(self) -> list[Any]:
        return [job for job in self._jobs if not job.paths.result_pickle.exists()]

    def _all_done(self) -> bool:
        if not self._is_slurm:
            return all(job.done() for job in self._jobs)
        unfinished = {job.job_id for job in self._unfinished_jobs()}
        if not unfinished:
            return True
        if time.monotonic() < self._next_queue_poll_at:
            return False
        # Submitit asks `sacct`, which never reports a lost job on a cluster that keeps no accounts.
        self._next_queue_poll_at = time.monotonic() + (1 if self._is_interrupted else _QUEUE_POLL_S)
        queue = subprocess.run(["squeue", "--me", "-h", "-r", "-o", "%i"], capture_output=True, text=True)
        return queue.returncode == 0 and unfinished.isdisjoint(queue.stdout.split())

    def _result_of(self, job: Any) -> RunResult:
        if job.paths.result_pickle.exists() and not job.exception():
            result: RunResult = job.result()
            if result.interrupted and not self._is_interrupted:
                result.problems.append(f"A worker was stopped early. Its log is {job.paths.stderr}.")
            return result
        if self._is_interrupted:
            return RunResult()
        return RunResult(problems=[f"A worker was lost. Its log is {job.paths.stderr}."])


def check_cluster(settings: Settings) -> None:
    if settings.cluster != "slurm":
        return
    if not shutil.which("sbatch"):
        raise Refusal("cluster=slurm needs Slurm's `sbatch`, which is not here. Run it on a login node.")
    with _refusing_on_failure(), TemporaryDirectory() as scratch:
        _executor(settings, Path(scratch))


def _executor(settings: Settings, logs: Path) -> Any:
    import submitit

    if settings.cluster == "local":
        local = submitit.LocalExecutor(logs)
        local.update_parameters(timeout_min=60 * 24 * 365)
        return local
    slurm = submitit.SlurmExecutor(logs)
    slurm.update_parameters(**{"job_name": "evalcore", **settings.slurm})
    return slurm


@contextmanager
def _refusing_on_failure() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        detail = " ".join(str(error).split())[:500]
        raise Refusal(f"Cannot start the workers: {detail}. Check `workers` and `slurm.*`.") from error


@contextmanager
def _ignoring_ctrl_c() -> Iterator[None]:
    """Children inherit this. Otherwise the terminal's Ctrl-C would kill them with paid calls in flight."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
