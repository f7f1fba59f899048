"""Running and loading sweeps. The command line and `evalcore.run` both come through here."""

import logging
import shlex
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evalcore.contracts.options import expanded
from evalcore.errors import Refusal
from evalcore.given import giving
from evalcore.text import dollars, duration, plural

if TYPE_CHECKING:
    from pandas import DataFrame

    from evalcore.engine.progress import RunProgress, RunResult
    from evalcore.plan.planning import Plan
    from evalcore.plan.remaining import RemainingWork
    from evalcore.report.changes.compare import SweepComparison
    from evalcore.results.decision import Decision
    from evalcore.results.sweep import Sweep
    from evalcore.store.manifest import Manifest


log = logging.getLogger("evalcore")


def run(
    overrides: Iterable[str] = (),
    *,
    dataset: "DataFrame | None" = None,
    agent: Callable[..., Any] | None = None,
    judge: Callable[..., Any] | None = None,
) -> "Sweep":
    """Run a sweep as the command line would, and return it.

    `dataset` has the columns that a file of questions would. `agent(question, tools)` returns an answer, and
    `judge(case)` a bool, a number from 0 to 1 or a `Grade`.

    Bad input raises `Refusal` before any spend. Check `Sweep.complete` before you trust the scores.
    """
    from evalcore.plan.planning import make_plan

    texts = shlex.split(overrides) if isinstance(overrides, str) else list(overrides)
    with ExitStack() as stack:
        chosen = {} if dataset is None else {"dataset": "file", "dataset.path": _saved(dataset)}
        if agent is not None:
            given = stack.enter_context(giving("agent", agent))
            chosen |= {
                "solver": "function",
                "solver.function": f"__main__:{given.name}",
                "solver.code": given.code,
            }
        if judge is not None:
            given = stack.enter_context(giving("judge", judge))
            chosen |= {"judge": "function", "judge.name": given.name, "judge.code": given.code}
        for option in chosen.keys() & {text.partition("=")[0] for text in texts}:
            raise Refusal(
                f"{option}= is among the overrides, and a keyword sets it too. Leave out one of them."
            )
        texts = [f"{option}={_quoted(value)}" for option, value in chosen.items()] + texts
        plan = make_plan(texts or ["experiment=demo"], to_run=True)
        if (agent or judge) and (plan.settings.workers > 1 or plan.settings.cluster != "local"):
            raise Refusal("Workers cannot be given a function. Set workers=1, or put it in a file.")
        folder, result = run_plan(plan)
        del plan
    sweep = with_reports(folder)
    if result.interrupted:
        raise KeyboardInterrupt(f"Finish it with: {resume_command(sweep.folder)}")
    if note := closing_note(sweep, result):
        log.warning(note)
    return sweep


def _saved(frame: "DataFrame") -> str:
    """In the user's cache, so that it is read as any file is, and is there for a resume."""
    from pandas import DataFrame

    from evalcore.identity import digest
    from evalcore.store.folder import cache_folder, refusing_write_errors, replace_file

    if not isinstance(frame, DataFrame):
        raise Refusal("dataset= must be a pandas DataFrame. For a file, use dataset=file dataset.path=FILE.")
    try:
        named = frame.reset_index() if any(frame.index.names) else frame
        text = named.to_json(
            orient="records", lines=True, date_format="iso", double_precision=15, default_handler=str
        )
    except ValueError as error:
        raise Refusal(f"The frame cannot be read as questions: {error}") from error
    path = cache_folder() / "frames" / digest(text) / "frame.jsonl"
    with refusing_write_errors(path.parent):
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        replace_file(path, text)
    return str(path)


def _quoted(text: str) -> str:
    return text if text.isidentifier() else "'" + text.replace("'", "\\'") + "'"


def compare(
    before: "Sweep | str | PathLike[str]", after: "Sweep | str | PathLike[str]", fail_on: str = "score"
) -> "SweepComparison":
    """What changed between two sweeps or their folders. `fail_on` is as in `evalcore compare --fail-on`."""
    from evalcore.report.changes.compare import SweepComparison
    from evalcore.report.changes.gates import parse_gates

    old, new = (load(each) if isinstance(each, str | PathLike) else each for each in (before, after))
    return SweepComparison(old, new, parse_gates([fail_on]))


def load(folder: str | PathLike[str]) -> "Sweep":
    """Open a sweep's folder. This needs no key and makes no call."""
    from evalcore.report.notebook import ShownSweep

    return ShownSweep(expanded(Path(folder)))


def decide(frame: "DataFrame", **settings: float) -> "Decision":
    """The decision on anyone's scores, with no key and no call.

    The frame has a row for each trial: `task`, `vendor` and a `score` from 0 to 1, and optionally `repeat`
    and `cost_usd`. The settings are `margin`, `max_cost_per_1000_usd` and `monthly_tasks`.
    """
    from evalcore.registry import validate
    from evalcore.results.score_table import SETTINGS, decide_on
    from evalcore.settings import Settings

    for name in settings.keys() - SETTINGS:
        raise Refusal(f"'{name}' cannot be set here. Choose from: {', '.join(SETTINGS)}.")
    return decide_on(frame, validate(Settings, settings))


def run_plan(
    plan: "Plan", show: "Callable[[RunProgress], None]" = lambda progress: None
) -> "tuple[Path, RunResult]":
    """Run a plan with tracing. Let go of it before `with_reports`, which needs as much memory again."""
    from evalcore.engine.launch import prepare_run, run_to_end
    from evalcore.plan.remaining import remaining_work
    from evalcore.tracing import live

    def check_tracing(manifest: "Manifest") -> None:
        live.check(plan.settings, [cell.label for cell in manifest.cells])

    with prepare_run(plan, check_tracing) as run:
        folder = run.work.store.folder
        with live.tracing(folder, plan.settings):
            result = run_to_end(run, show)
        for problem in result.problems:
            log.warning(problem)
        if result.at_ceiling:
            _explain_ceiling(remaining_work(plan, folder), result)
    return folder, result


def closing_note(sweep: "Sweep", result: "RunResult") -> str | None:
    """What must be said after the results, if they are not both new and whole."""
    if sweep.complete:
        return _nothing_was_run(sweep) if result.nothing_to_do else None
    finish = f"Finish it with: {resume_command(sweep.folder, result.to_finish)}"
    if result.interrupted:
        return f"Interrupted. {finish}"
    if not result.too_large:
        return f"The sweep is incomplete. {_how_to_finish(sweep, result)}".strip()
    too_large = (
        f"The sweep is incomplete. {plural(result.too_large, 'trial')} sent more than the model can take, "
        "and would do so again. Run it with a smaller budget.hits, budget.hit_chars or budget.page_chars."
    )
    if result.too_large >= sweep.summary["unscored"].sum():
        return too_large
    return f"{too_large} For the others: {resume_command(sweep.folder, result.to_finish)}"


def _how_to_finish(sweep: "Sweep", result: "RunResult") -> str:
    """Empty if a resume would only fail again. The results have said what to change."""
    found = sweep.obstacles.values()
    if found and not any(obstacle.can_resume for obstacle in found):
        return ""
    command = resume_command(sweep.folder, result.to_finish)
    if any(obstacle.fix for obstacle in found):
        return f"Once the cause is fixed, finish it with: {command}"
    return f"Finish it with: {command}"


def resume_command(folder: Path, overrides: Iterable[str] = ()) -> str:
    return shlex.join(["evalcore", "resume", str(folder), *overrides])


def _nothing_was_run(sweep: "Sweep") -> str:
    times = [trial.ended_at for trial in sweep.store.trials.values()]
    oldest, newest = (duration(max(0, time.time() - moment)) for moment in (min(times), max(times)))
    age = newest if oldest == newest else f"{newest} to {oldest}"
    return (
        f"Nothing was run: {sweep.folder} already held these results, which are {age} old. "
        "To measure again, run into another out=."
    )


def _explain_ceiling(left: "RemainingWork", result: "RunResult") -> None:
    ceiling = dollars(left.plan.settings.max_cost_usd)
    spent = f"{dollars(left.store.spent_usd())} spent"
    if possibly_billed_usd := left.store.possibly_billed_usd():
        spent += f" and {dollars(possibly_billed_usd)} possibly billed"
    log.warning("Stopped at the ceiling of %s, with %s.", ceiling, spent)
    if overrides := left.done_part():
        log.warning("To rank what is done, at no cost: %s", resume_command(left.store.folder, overrides))
    result.to_finish = [f"max_cost_usd={left.enough_usd}"]


def with_reports(folder: Path) -> "Sweep":
    """Load the folder of a run that has ended, and write its reports."""

    from evalcore.report.render.files import write_reports
    from evalcore.store.folder import locked

    sweep = load(folder)
    try:
        with locked(folder):
            write_reports(sweep)
    except (OSError, Refusal) as error:
        again = shlex.join(["evalcore", "report", str(folder)])
        log.warning("The results are stored, but not the reports (%s). Write them with: %s", error, again)
    return sweep
