from pathlib import Path
from typing import Annotated

import typer


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    overrides: Annotated[
        list[str] | None,
        typer.Argument(help="Such as repeats=3, vendor=brave, redo=vendor_errors or trust=true."),
    ] = None,
) -> None:
    """Finish a sweep, or extend it with more vendors, tasks or repeats. Nothing stored is paid for again."""
    from evalcore.cli.sweep import run_and_print
    from evalcore.resume.stored_plan import resume_plan

    raise typer.Exit(run_and_print(resume_plan(folder, overrides or [])))
