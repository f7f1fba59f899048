"""`evalcore report`: a sweep's reports again, from its records."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from evalcore.cli import console

log = logging.getLogger("evalcore")

_SETTINGS = ("margin", "max_latency_ms", "monthly_tasks", "by", "share_private")


def command(
    folder: Annotated[Path, typer.Argument(help="A sweep's folder.", metavar="DIR")],
    overrides: Annotated[
        list[str] | None,
        typer.Argument(
            help="margin=, max_latency_ms=, monthly_tasks=, by=, share_private=, or a vendor's price, as in "
            "vendor=exa vendor.price.search=0.003. They are for this report only."
        ),
    ] = None,
) -> None:
    """Rebuild a sweep's reports from its records. Needs no key."""
    from evalcore.cli.repricing import is_about_a_vendor, reprice
    from evalcore.config.overrides import apply_settings
    from evalcore.report.render.files import write_reports
    from evalcore.report.render.terminal import print_results
    from evalcore.report.sweep import Sweep
    from evalcore.store.manifest import read_manifest

    prices = [text for text in overrides or [] if is_about_a_vendor(text)]
    others = [text for text in overrides or [] if text not in prices]
    settings = apply_settings(read_manifest(folder).settings, others, allowed=_SETTINGS)
    sweep = Sweep(folder, settings)
    reprice(sweep, prices)
    try:
        write_reports(sweep)
    except OSError as error:
        log.warning("The reports in %s were not rewritten: %s.", folder, error.strerror)
        print_results(sweep, console.out(), files=False)
    else:
        print_results(sweep, console.out())
