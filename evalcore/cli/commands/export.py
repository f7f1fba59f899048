"""`evalcore export`: a sweep in another tool's formats."""

import logging
import shutil
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from evalcore.cli.console import out
from evalcore.errors import Refusal
from evalcore.text import printable

if TYPE_CHECKING:
    from evalcore.report.exporter import Exporter
    from evalcore.report.sweep import Sweep

log = logging.getLogger("evalcore")


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The sweep's folder.")],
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
    """Write a sweep's results in another tool's formats, or as evidence for its vendors."""
    from evalcore.report.sweep import Sweep

    sweep = Sweep(folder)
    exporters = _exporters(sweep, name)
    destination = to or folder / "export"
    with TemporaryDirectory() as scratch:  # so that nothing is replaced before every name is known
        targets = {}
        for exporter in exporters:
            for draft in exporter.export(sweep, Path(scratch)):
                targets[destination / draft.relative_to(scratch)] = draft
        _refuse_links(folder, targets)
        _place(targets)
    for target in targets:
        out().print(printable(str(target)), soft_wrap=True)
    if not sweep.complete:
        log.warning(
            "The sweep is incomplete, and scores leave out unscored trials. `evalcore resume` finishes it."
        )
    if any(exporter.for_outsiders for exporter in exporters):
        if any(cell.private for cell in sweep.manifest.cells):
            log.info("A private dataset's text is withheld, whatever share_private says.")
    elif sweep.withheld:
        log.info("A private dataset's text is withheld. A sweep with share_private=true includes it.")


def _exporters(sweep: "Sweep", name: str | None) -> "list[Exporter]":
    from evalcore import registry
    from evalcore.report.exporter import Exporter
    from evalcore.results.trusted_plugins import find_trusted

    names = [name] if name else registry.names(Exporter)
    exporters = [find_trusted(Exporter, each)(name=each) for each in names]
    if not name:
        exporters = [exporter for exporter in exporters if not exporter.for_outsiders]
    suitable = [exporter for exporter in exporters if exporter.suits(sweep)]
    if suitable:
        return suitable
    judges = ", ".join(sorted({judge.label for cell in sweep.manifest.cells for judge in cell.judges}))
    formats = " or ".join(exporter.name for exporter in exporters)
    raise Refusal(
        f"This sweep's judges ({judges}) give nothing to write as {formats}. "
        f"All of its results are in {sweep.folder / 'trials.csv'}."
    )


def _refuse_links(folder: Path, targets: Iterable[Path]) -> None:
    """Within the sweep's folder, which may be someone else's. A link elsewhere is the user's own."""
    from evalcore.store.paths import inside

    for target in targets:
        if target.absolute().is_relative_to(folder.absolute()):
            names = target.absolute().relative_to(folder.absolute()).parts
            if names[0] != "..":
                inside(folder, *names)


def _place(targets: dict[Path, Path]) -> None:
    from evalcore.store.manifest import MANIFEST

    for target in targets:
        place = target.resolve().parent
        if (place / MANIFEST).exists():
            raise Refusal(
                f"{place} is a sweep's folder, whose files must not be replaced. Choose another --to."
            )
    try:
        for target, draft in targets.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(draft, target)
    except OSError as error:
        raise Refusal(f"Cannot write {error.filename}: {error.strerror}. Choose another --to.") from error
