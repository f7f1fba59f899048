"""Working with other tools: `export`, `import-config` and `push`."""

import logging
import re
import shutil
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from evalcore import registry
from evalcore.cli.console import err, out
from evalcore.config.composition import literal
from evalcore.errors import Refusal
from evalcore.report.exporter import Exporter
from evalcore.results.sweep import Sweep
from evalcore.results.trusted import find_trusted
from evalcore.store.folder import inside
from evalcore.store.links import links
from evalcore.store.manifest import MANIFEST
from evalcore.text import plural, printable
from evalcore.tracing.client import BraintrustError
from evalcore.tracing.live import braintrust_api_key, warn_incomplete
from evalcore.tracing.upload import uploading

PATIENCE_S = 20.0  # longer than during a run, since this is the last resort on a slow line
_PRESETS = Path("conf", "vendor")
_WORD = re.compile(r"[A-Za-z_][\w-]*", re.ASCII)

log = logging.getLogger("evalcore")


def export_sweep(folder: Path, name: str | None, destination: Path) -> None:
    sweep = Sweep(folder)
    exporters = _exporters(sweep, name)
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


def _exporters(sweep: Sweep, name: str | None) -> list[Exporter]:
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
    for target in targets:
        if target.absolute().is_relative_to(folder.absolute()):
            names = target.absolute().relative_to(folder.absolute()).parts
            if names[0] != "..":
                inside(folder, *names)


def _place(targets: dict[Path, Path]) -> None:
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


def import_presets(config: Path, *, force: bool) -> None:
    presets = _presets(config)
    files = {_PRESETS / f"{name}.yaml": _as_yaml(preset) for name, preset in presets.items()}
    try:
        changed = [str(path) for path in files if path.exists() and path.read_bytes() != files[path]]
        if changed and not force:
            raise Refusal(
                f"This would replace {', '.join(changed)}. Rename what you want to keep, or add --force."
            )
        _PRESETS.mkdir(parents=True, exist_ok=True)
        for path, content in files.items():
            path.write_bytes(content)
            out().print(f"Wrote {path}")
    except OSError as error:
        raise Refusal(
            f"Cannot write {error.filename}: {error.strerror}. Run this in another folder."
        ) from error
    out().print(f"\nTo use them, add this to a command:\n  -m vendor={','.join(presets)}", soft_wrap=True)


def _presets(config: Path) -> dict[str, dict[str, Any]]:
    """From the first exporter that can read the file."""
    problems = []
    for name in registry.names(Exporter):
        try:
            exporter = registry.find(Exporter, name)(name=name)
            presets = exporter.presets(config)
            if presets:
                return presets
        except Refusal as problem:
            problems.append(str(problem))
    raise Refusal("\n".join(problems) or f"No installed exporter reads {config}.")


def _as_yaml(preset: dict[str, Any]) -> bytes:
    class Dumper(yaml.SafeDumper):
        def represent_text(self, text: str) -> yaml.Node:
            if text == "???":
                raise Refusal("The config holds '???', which Hydra takes for a missing value. Fill it in.")
            # Hydra reads more as a number than PyYAML does, such as 1e3, so only a word goes unquoted.
            style = None if _WORD.fullmatch(text) else '"'
            return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    Dumper.add_representer(str, Dumper.represent_text)
    # With each `${` escaped, so that Hydra does not put a variable, maybe a key, in its place.
    return yaml.dump(literal(preset), Dumper=Dumper, sort_keys=False, allow_unicode=True).encode()


def push_sweep(folder: Path) -> int:
    """Returns the exit status."""
    sweep = Sweep(folder)
    api_key = braintrust_api_key()
    if not api_key:
        raise Refusal("BRAINTRUST_API_KEY is not set. Put it in the environment or in ./.env.")

    try:
        with err().status("Uploading to Braintrust"), uploading(sweep, api_key, PATIENCE_S) as upload:
            changed = upload.everything()
    except (BraintrustError, OSError) as error:
        warn_incomplete(folder, str(error))
        return 1
    urls = links(folder)
    out().print(f"Sent {plural(changed, 'trace')}." if changed else "Braintrust is already up to date.")
    for cell in sweep.manifest.cells:
        out().print(printable(f"{cell.label}  {urls[cell.id]}"), soft_wrap=True)
    return 0
