"""`evalcore report`: a sweep's reports again, from its records."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from evalcore.cli import console

log = logging.getLogger("evalcore")

_SETTINGS = ("margin", "max_latency_ms", "by", "share_private")


def command(
    folder: Annotated[Path, typer.Argument(help="A sweep's folder.", metavar="DIR")],
    overrides: Annotated[
        list[str] | None,
        typer.Argument(help="margin=, max_latency_ms=, by= or share_private=, for this report only."),
    ] = None,
) -> None:
    """Rebuild a sweep's reports from its records. Needs no key."""
    from evalcore.config.overrides import apply_settings
    from evalcore.report.render.files import write_reports
    from evalcore.report.render.terminal import print_results
    from evalcore.report.sweep import Sweep
    from evalcore.store.manifest import read_manifest

    settings = apply_settings(read_manifest(folder).settings, overrides or [], allowed=_SETTINGS)
    sweep = Sweep(folder, settings)
    try:
        write_reports(sweep)
    except OSError as error:
        log.warning("The reports in %s were not rewritten: %s.", folder, error.strerror)
        print_results(sweep, console.out(), files=False)
    else:
        print_results(sweep, console.out())
