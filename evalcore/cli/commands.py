"""Every command: parse, call, print. Each imports what it calls, so that `--help` loads none of it."""

import os
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

import typer

from evalcore.errors import Refusal
from evalcore.report.changes.gates import DEFAULT_LIMITS, parse_gates

_USUAL_TASKS_TO_LABEL = 60
_TREND_FOLDER = Path("outputs/trend")
_LIMITS = ",".join(f"{gate}={limit:.0%}" for gate, limit in DEFAULT_LIMITS.items())
_GATES = (
    "Exit 1 if any of score,latency,errors,cost that you name is shown to be worse by more than its limit, "
    f"or could not be tested. Set a limit as in the defaults: {_LIMITS}. Score and errors are in points."
)

Folder: TypeAlias = Annotated[Path, typer.Argument(metavar="DIR", help="A sweep's folder.")]
Overrides: TypeAlias = Annotated[list[str] | None, typer.Argument(metavar="KEY=VALUE", help="Overrides.")]
FailOn: TypeAlias = Annotated[list[str] | None, typer.Option("--fail-on", metavar="NAMES", help=_GATES)]
Multirun: TypeAlias = Annotated[bool, typer.Option("-m", "--multirun", help="Optional: commas always sweep.")]
Verbose: TypeAlias = Annotated[bool, typer.Option("-v", "--verbose", help="Print every table and note.")]

commands = typer.Typer()


@commands.command()
def run(
    overrides: Overrides = None,
    cfg: Annotated[
        Literal["job", "all"] | None, typer.Option("-c", "--cfg", help="Print the config and run nothing.")
    ] = None,
    verbose: Verbose = False,
    _multirun: Multirun = False,
) -> None:
    """Run a sweep, or the demo if given no overrides.

    Commas sweep a key, and every combination is a cell. `--cfg job` shows every key.

    \b
    vendor= dataset= model= budget= solver= judge= experiment=   see `evalcore list`
    vendor.params.type=fast,auto  model.name=...    any option of a preset
    limit=N  seed=N  start=N  end=N  ids=a,b        which tasks
    repeats=1  concurrency=16  workers=1            how often; how many at once
    solver=command solver.run='node agent.js'       your own agent on each vendor
    race=best                                       drop losers early
    reuse=DIR                                       borrow a sweep's searches
    max_cost_usd=25                                 the ceiling; null for none
    out=DIR                                         the folder, new or continued
    """
    from evalcore.cli import sweep

    if cfg:
        sweep.print_config(overrides or [])
    else:
        raise typer.Exit(sweep.run_new(overrides or [sweep.DEMO], verbose=verbose))


@commands.command()
def plan(
    overrides: Annotated[
        list[str] | None, typer.Argument(metavar="[DIR] KEY=VALUE", help="As for a run.")
    ] = None,
    pilot: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A small sweep whose real costs and variance to use.")
    ] = None,
    _multirun: Multirun = False,
) -> None:
    """Show the trials, the cost and the gap it could detect.

    It spends nothing and needs no key. With a sweep's folder first, it shows what `resume` would do.
    """
    from evalcore.api import load
    from evalcore.cli.sweep import DEMO
    from evalcore.plan.planning import make_plan, resume_plan

    texts = overrides or [DEMO]
    pilot_sweep = load(pilot) if pilot else None
    pilot_stores = [pilot_sweep.store] if pilot_sweep else []
    starts_with_a_folder = os.path.isdir(texts[0])  # noqa: PTH112 (an override may be too long)
    plan = resume_plan(Path(texts[0]), texts[1:]) if starts_with_a_folder else make_plan(texts)

    # These bring pandas, which a refused command need not wait for.
    from evalcore.cli.plan_summary import print_plan_summary
    from evalcore.plan.remaining import remaining_work

    work = remaining_work(plan, plan.folder or Path("outputs", "new"), pilot_stores, to_run=False)
    print_plan_summary(work, pilot_sweep)


@commands.command()
def tasks(overrides: Overrides = None, _multirun: Multirun = False) -> None:
    """Print the selected tasks as JSON Lines.

    Each has its id, question, gold and metadata, and any urls, inputs, filters and group.
    """
    from evalcore.cli.sweep import print_tasks

    print_tasks(overrides or [])


@commands.command()
def resume(
    folder: Folder, overrides: Overrides = None, verbose: Verbose = False, _multirun: Multirun = False
) -> None:
    """Finish or extend a sweep.

    Nothing stored is paid for again. Overrides such as repeats=3 or vendor=brave extend it.
    redo=vendor_errors tries failures again, and trust=true accepts someone else's folder.
    """
    from evalcore.cli.sweep import run_and_print
    from evalcore.plan.planning import resume_plan

    raise typer.Exit(run_and_print(resume_plan(folder, overrides or []), verbose=verbose))


@commands.command()
def rejudge(
    folder: Folder, overrides: Overrides = None, verbose: Verbose = False, _multirun: Multirun = False
) -> None:
    """Score stored trials again, with no search.

    Give another judge, as in judge=contains or judge.model=ID, or correct the dataset's gold.
    """
    from evalcore.cli.sweep import run_and_print
    from evalcore.plan.planning import resume_plan

    raise typer.Exit(run_and_print(resume_plan(folder, overrides or [], solve=False), verbose=verbose))


@commands.command()
def report(
    folder: Folder, overrides: Overrides = None, verbose: Verbose = False, _multirun: Multirun = False
) -> None:
    """Rebuild a sweep's tables and reports.

    It needs no key. For this report only, it takes margin=, max_cost_per_1000_usd=, max_latency_ms=,
    max_task_seconds=, monthly_tasks=, by=, name=, share_private=, and a vendor's price, as in
    vendor=exa vendor.price.search=0.003.
    """
    from evalcore.cli.reporting import rebuild_reports

    rebuild_reports(folder, overrides or [], verbose=verbose)


@commands.command()
def decide(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="CSV, xlsx, JSON Lines or the like.")],
    overrides: Overrides = None,
    verbose: Verbose = False,
) -> None:
    """Decide from a table of scores, from any script or harness.

    It has a row for each trial: task, vendor and a score from 0 to 1, and optionally repeat and cost_usd.
    It needs no key, and takes margin=, max_cost_per_1000_usd= and monthly_tasks=.
    """
    from evalcore.cli.reporting import print_decision_on

    print_decision_on(file, overrides or [], verbose=verbose)


@commands.command()
def label(
    folder: Folder,
    tasks: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help=f"How many tasks to draw. {_USUAL_TASKS_TO_LABEL} by default."),
    ] = None,
    read: Annotated[Path | None, typer.Option(metavar="FILE", help="A filled sheet, as CSV or xlsx.")] = None,
) -> None:
    """Check and correct the judge with your own labels.

    It writes a sheet of answers to grade blind, or reads one back. It spends nothing.
    """
    from evalcore.cli.reporting import draw_sheet, read_sheet
    from evalcore.store.folder import holding, refusing_write_errors
    from evalcore.store.manifest import read_manifest

    if read and tasks:
        raise Refusal("--tasks draws a sheet, and --read takes one back. Give one of them.")
    read_manifest(folder)  # refuses what is no sweep's folder, before a lock is made in it
    with holding(folder), refusing_write_errors(folder):
        if read:
            read_sheet(folder, read)
        else:
            draw_sheet(folder, tasks or _USUAL_TASKS_TO_LABEL)


@commands.command()
def show(
    folder: Folder,
    task: Annotated[str, typer.Argument(metavar="TASK", help="A task's id, or a piece of its question.")],
    full: Annotated[bool, typer.Option("--full", help="Print each hit as the model saw it.")] = False,
) -> None:
    """Show one task's queries, hits and verdicts in each cell."""
    from evalcore.cli.show import print_task

    print_task(folder, task, full=full)


@commands.command()
def compare(
    before: Annotated[Path, typer.Argument(metavar="BEFORE", help="The earlier sweep's folder.")],
    after: Annotated[Path, typer.Argument(metavar="AFTER", help="The later sweep's folder.")],
    fail_on: FailOn = None,
    flips: Annotated[int, typer.Option(min=0, help="How many flipped tasks to list for each cell.")] = 10,
) -> None:
    """Show what changed between two sweeps.

    That is their score, latency, errors, cost and config, and the tasks that flipped.
    """
    from evalcore.cli.reporting import print_changes
    from evalcore.report.changes.compare import SweepComparison
    from evalcore.results.sweep import Sweep

    gates = parse_gates(fail_on or [])
    comparison = SweepComparison(Sweep(before), Sweep(after), gates)
    print_changes(comparison.tables(most_flips=flips), comparison.sentences())
    if comparison.failures():
        raise typer.Exit(1)


@commands.command()
def trend(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR", help="Sweeps' folders, in any order.")],
    fail_on: FailOn = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="For trend.html and trend.csv.")] = _TREND_FOLDER,
) -> None:
    """Show each cell over time, and catch a slow slide.

    The latest sweep is set against the earlier ones together.
    """
    from evalcore.cli.reporting import sweep_folders, write_trend
    from evalcore.report.changes.history import in_order
    from evalcore.report.changes.trend import Trend
    from evalcore.results.sweep import Sweep

    gates = parse_gates(fail_on or [])
    trend = Trend(in_order([Sweep(folder) for folder in sweep_folders(folders, out)]), gates)
    write_trend(trend, out)
    if trend.failures():
        raise typer.Exit(1)


@commands.command()
def push(folder: Folder) -> None:
    """Upload a sweep to Braintrust, or what is left of it."""
    from evalcore.cli.exchange import push_sweep

    raise typer.Exit(push_sweep(folder))


@commands.command()
def export(
    folder: Folder,
    name: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="NAME",
            help="One exporter, in place of all that suit. `evidence` writes a zip to send to each vendor.",
        ),
    ] = None,
    to: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to write, in place of DIR/export.")
    ] = None,
) -> None:
    """Write another tool's formats, or evidence for a vendor."""
    from evalcore.cli.exchange import export_sweep

    export_sweep(folder, name, to or folder / "export")


@commands.command()
def import_config(
    config: Annotated[Path, typer.Argument(metavar="FILE", help="The other tool's config file.")],
    force: Annotated[bool, typer.Option("--force", help="Replace presets of the same names.")] = False,
) -> None:
    """Turn another tool's config into presets in ./conf/vendor."""
    from evalcore.cli.exchange import import_presets

    import_presets(config, force=force)


@commands.command("list")
def list_presets(
    group: Annotated[
        str | None, typer.Argument(metavar="GROUP", help="A group, such as dataset, or plugins, or sweeps.")
    ] = None,
    folder: Annotated[
        Path | None, typer.Argument(metavar="DIR", help="Where the sweeps are. outputs by default.")
    ] = None,
) -> None:
    """List presets and plugins, with prices and keys, or your sweeps."""
    from evalcore.cli.listing import print_catalog

    print_catalog(group, folder)


@commands.command()
def selftest(
    overrides: Overrides = None,
    live: Annotated[
        bool, typer.Option("--live", help="Also make small, billed calls to each vendor and model judge.")
    ] = False,
    _multirun: Multirun = False,
) -> None:
    """Check the presets, the data, the judges and the keys.

    Name the datasets, vendors and judges to check as for a run. It spends nothing, unless --live.
    """
    from evalcore.cli.console import out
    from evalcore.cli.selftest.free import Selftest, print_checks
    from evalcore.cli.selftest.live import call_judges, call_vendors, vendors_to_call

    selftest = Selftest(overrides or [])
    passed = print_checks(selftest.checks())
    if live:
        passed &= call_vendors(vendors_to_call(selftest.named_vendors, selftest.all_vendors))
        passed &= call_judges(selftest.model_judges())
    else:
        out().print("\nNothing was billed. `evalcore selftest --live` also calls the vendors and judges.")
    if not passed:
        raise typer.Exit(1)


@commands.command()
def generate(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The .jsonl file to write.")],
    overrides: Overrides = None,
    topic: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="Search for pages on this. Give it once per topic."),
    ] = None,
    urls: Annotated[Path | None, typer.Option(metavar="FILE", help="Fetch the pages listed here.")] = None,
    documents: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Read this folder of text, Markdown or HTML.")
    ] = None,
    count: Annotated[int, typer.Option(min=1, metavar="N", help="How many questions to keep.")] = 50,
    _multirun: Multirun = False,
) -> None:
    """Draft fresh questions from topics, URLs or documents.

    A model drafts them, and those that pass its checks are kept. Overrides are as for a run.
    Run the same command again to go on after an interruption, or with a higher --count.
    """
    from evalcore.cli.drafting import draft_and_print
    from evalcore.generate.rounds import Drafting

    sources: dict[str, list[str] | Path | None] = {"topics": topic, "urls": urls, "documents": documents}
    given = [(kind, source) for kind, source in sources.items() if source]
    if len(given) != 1:
        raise Refusal("Say what to draft from with one of --topic TEXT, --urls FILE and --documents DIR.")
    kind, source = given[0]
    raise typer.Exit(draft_and_print(Drafting(file, count, kind, source, overrides or [])))
