"""`evalcore label`: check the judge against your own labels."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from evalcore.cli import console
from evalcore.errors import Refusal
from evalcore.text import plural, printable

log = logging.getLogger("evalcore")

_USUAL_TASKS = 60


def command(
    folder: Annotated[Path, typer.Argument(help="A sweep's folder.", metavar="DIR")],
    tasks: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help=f"How many tasks to draw. {_USUAL_TASKS} by default."),
    ] = None,
    read: Annotated[Path | None, typer.Option(metavar="FILE", help="A filled sheet, as CSV or xlsx.")] = None,
) -> None:
    """Write a sheet of answers to grade blind, or read it back to check and correct the judge. Free."""
    from evalcore.engine.folder import holding, refusing_write_errors
    from evalcore.store.manifest import read_manifest

    if read and tasks:
        raise Refusal("--tasks draws a sheet, and --read takes one back. Give one of them.")
    read_manifest(folder)  # refuses what is no sweep's folder, before a lock is made in it
    with holding(folder), refusing_write_errors(folder):
        if read:
            _read(folder, read)
        else:
            _draw(folder, tasks or _USUAL_TASKS)


def _draw(folder: Path, tasks: int) -> None:
    from evalcore.report.labelling.drawing import draw
    from evalcore.results.sweep import SweepResults
    from evalcore.stats.correction import FEWEST_LABELS

    sweep = SweepResults(folder)
    drawn = draw(sweep, tasks)
    if any(cell.is_raced for cell in sweep.cells):
        log.warning("Labels will show how well the judge agrees with you, but do not correct a race.")
    elif drawn.tasks == tasks < FEWEST_LABELS:
        log.warning("A correction needs labels on %d tasks, or on all of them.", FEWEST_LABELS)
    lines = [
        f"{drawn.path} has {plural(drawn.answers, 'answer')} to label, from {plural(drawn.tasks, 'task')}.",
        "Write y or n in the column 'label', from the top down, without looking at the reports. Then:",
        f"  evalcore label {folder} --read {drawn.path}",
    ]
    console.out().print(printable("\n".join(lines)), soft_wrap=True)


def _read(folder: Path, path: Path) -> None:
    from evalcore.report.labelling.reading import store_labels
    from evalcore.report.render.files import write_reports
    from evalcore.report.render.terminal import print_results
    from evalcore.report.sweep import Sweep
    from evalcore.store.reader import Store

    read = store_labels(Store(folder), path)
    log.info("Stored %s.", plural(read.labels, "label"))
    if read.changed:
        log.info("That changes %s.", plural(read.changed, "earlier label"))
    if read.blank:
        log.info("Still blank: %s.", plural(read.blank, "answer"))
    sweep = Sweep(folder)
    write_reports(sweep)
    print_results(sweep, console.out())
