"""Running and loading sweeps. The command line and `evalcore.run` both come through here."""

import logging
import shlex
from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from evalcore.contracts.options import expanded
from evalcore.errors import Refusal
from evalcore.text import dollars

if TYPE_CHECKING:
    from evalcore.engine.progress import RunProgress
    from evalcore.engine.scheduler import RunResult
    from evalcore.plan.planning import Plan
    from evalcore.report.sweep import Sweep
    from evalcore.resume.remaining import RemainingWork
    from evalcore.store.manifest import Manifest

log = logging.getLogger("evalcore")


def run(overrides: Iterable[str] = ()) -> "Sweep":
    """Run a sweep as the command line would, and return it.

    Bad input raises `Refusal` before any spend. Check `Sweep.complete` before you trust the scores.
    """
    from evalcore.plan.planning import make_plan

    texts = shlex.split(overrides) if isinstance(overrides, str) else list(overrides)
    sweep, ending = run_plan(make_plan(texts or ["experiment=demo"], to_run=True))
    if ending.interrupted:
        raise KeyboardInterrupt(f"Finish it with: {resume_command(sweep.folder)}")
    if not sweep.complete:
        log.warning(
            "The sweep is incomplete. Finish it with: %s", resume_command(sweep.folder, ending.to_finish)
        )
    return sweep


def load(folder: str | PathLike[str]) -> "Sweep":
    """Open a sweep's folder. This needs no key and makes no call."""
    from evalcore.report.sweep import Sweep

    return Sweep(expanded(Path(folder)))


def run_plan(
    plan: "Plan", show: "Callable[[RunProgress], None]" = lambda tally: None
) -> "tuple[Sweep, RunResult]":
    """Run a plan with tracing, and write its reports."""
    from evalcore.engine.launch import claimed, execute
    from evalcore.resume.remaining import remaining_work
    from evalcore.tracing import live

    def check_tracing(manifest: "Manifest") -> None:
        live.check(plan.settings, [cell.label for cell in manifest.cells])

    with claimed(plan, check_tracing) as ready:
        folder = ready.records.folder
        with live.tracing(folder, plan.settings):
            ending = execute(ready, show)
        del ready  # the index of a large sweep is not small, and the report reads its own
        for problem in ending.problems:
            log.warning(problem)
        if ending.at_ceiling:
            _explain_ceiling(remaining_work(plan, folder), ending)
        return _reported(folder), ending


def _explain_ceiling(left: "RemainingWork", ending: "RunResult") -> None:
    log.warning("Stopped at the ceiling of %s.", dollars(left.plan.settings.max_cost_usd))
    if part := left.done_part():
        log.warning("To rank what is done, at no cost: %s", resume_command(left.records.folder, part))
    ending.to_finish = [f"max_cost_usd={left.enough_usd}"]


def _reported(folder: Path) -> "Sweep":
    from evalcore.report.render.files import write_reports

    sweep = load(folder)
    try:
        write_reports(sweep)
    except (OSError, Refusal) as error:
        again = shlex.join(["evalcore", "report", str(folder)])
        log.warning("The results are stored, but not the reports (%s). Write them with: %s", error, again)
    return sweep


def resume_command(folder: Path, overrides: Iterable[str] = ()) -> str:
    return shlex.join(["evalcore", "resume", str(folder), *overrides])
