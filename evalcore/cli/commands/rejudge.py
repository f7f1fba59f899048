from pathlib import Path
from typing import Annotated

import typer


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    overrides: Annotated[
        list[str] | None, typer.Argument(help="Such as judge=contains or judge.model=ID.")
    ] = None,
) -> None:
    """Score a sweep's stored trials with another judge, or against corrected gold. It makes no search."""
    from evalcore.cli.sweep import run_and_print
    from evalcore.resume.stored_plan import resume_plan

    raise typer.Exit(run_and_print(resume_plan(folder, overrides or [], solve=False)))
