"""`evalcore trend`: each cell's figures over several sweeps."""

import logging
import os
from pathlib import Path
from typing import Annotated

import typer

from evalcore.cli.watching import FailOn, print_changes
from evalcore.errors import Refusal

_OUT = "Where to write trend.html and trend.csv."

log = logging.getLogger("evalcore")


def command(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Sweeps' folders, in any order.")],
    fail_on: FailOn = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help=_OUT)] = Path("outputs/trend"),
) -> None:
    """Show each cell over time, and set the latest sweep against the earlier ones together."""
    from evalcore.report.changes.gates import parse_gates
    from evalcore.report.changes.trend import Trend
    from evalcore.report.render.csv import write_csv
    from evalcore.report.render.html import trend_page
    from evalcore.report.sweep import Sweep
    from evalcore.store.paths import replace_file

    gates = parse_gates(fail_on or [])
    trend = Trend([Sweep(folder) for folder in _sweep_folders(folders, out)], gates)
    page = trend_page.render(trend)
    try:
        write_csv(out / "trend.csv", trend.frame)
        replace_file(out / "trend.html", page)
    except OSError as error:
        raise Refusal(f"Cannot write into {out}: {error.strerror}. Choose another --out.") from error
    files = ["", f"Charts: {out / 'trend.html'}", "Beside it: trend.csv"]
    print_changes(trend.tables(), [*trend.sentences(), *files])
    if trend.failures():
        raise typer.Exit(1)


def _sweep_folders(paths: list[Path], out: Path) -> list[Path]:
    """Without what else `outputs/*` brings: plain files, and this command's own folder."""
    from evalcore.store.manifest import has_manifest

    folders = []
    for path in paths:
        if os.path.isfile(path):  # noqa: PTH113 (pathlib's raises if the name is too long)
            log.warning(f"Skipping {path}, which is a file and not a sweep's folder.")
        elif has_manifest(path) or path.absolute() != out.absolute():
            folders.append(path)
    if not folders:
        raise Refusal("None of those is a sweep's folder. Name the folders, as in: evalcore trend sweeps/*")
    return folders
