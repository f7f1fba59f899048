"""An experiment for each cell: its name, its metadata and its baseline."""

import logging
from pathlib import Path
from typing import Any

from evalcore.identity import digest
from evalcore.store.braintrust_links import Link, read_links, write_links
from evalcore.store.manifest import CellEntry, Manifest
from evalcore.tracing.scrub import Scrubber
from evalcore.tracing.server import Server

log = logging.getLogger("evalcore")


def register(server: Server, folder: Path, manifest: Manifest, scrub: Scrubber) -> dict[str, str]:
    """Make or update the sweep's experiments, and give their ids by cell id."""
    chosen = manifest.settings.braintrust.baseline
    earlier = _earlier_baseline(server, manifest)
    links = read_links(folder)
    baselines: dict[str, str] = {}  # by dataset, since rows of different datasets never line up
    for cell in sorted(manifest.cells, key=lambda cell: cell.label != chosen):
        dataset = cell.variants["dataset"]
        fields = scrub(_fields(manifest, cell)) | {"base_exp_id": earlier or baselines.get(dataset)}
        known = links.get(cell.id)
        if known and known.id == fields["base_exp_id"]:  # the baseline was given by its experiment's name
            fields["base_exp_id"] = None
        links[cell.id] = _ensure(server, known, fields)
        baselines.setdefault(dataset, links[cell.id].id)
        write_links(folder, links)
    return {cell.id: links[cell.id].id for cell in manifest.cells}


def _earlier_baseline(server: Server, manifest: Manifest) -> str | None:
    name = manifest.settings.braintrust.baseline
    if name is None or any(cell.label == name for cell in manifest.cells):
        return None
    if experiment := server.find(name=name):
        return str(experiment["id"])
    log.warning("No cell or Braintrust experiment is named '%s', so the first cell is the baseline.", name)
    return None


def _ensure(server: Server, known: Link | None, fields: dict[str, Any]) -> Link:
    # By id first: a cell's label changes when cells are added, and people rename experiments.
    if known and (experiment := server.find(id=known.id)):
        if changes := {name: value for name, value in fields.items() if value != known.fields.get(name)}:
            server.update(known.id, changes)
            experiment |= changes
    else:
        experiment = server.create(fields)
    return Link(id=experiment["id"], url=server.url(experiment["name"]), fields=fields)


def _fields(manifest: Manifest, cell: CellEntry) -> dict[str, Any]:
    settings = manifest.settings
    config: dict[str, Any] = {axis: dict(options) for axis, options in cell.config.items()}
    if cell.private:
        config["dataset"].pop("markers", None)  # they are the dataset's own text
    # The suffix keeps apart two sweeps whose folders have the same name.
    parts = (
        settings.braintrust.prefix.rstrip("-"),
        manifest.name,
        cell.label,
        digest(manifest.id, cell.id)[:6],
    )
    return {
        "name": "-".join(filter(None, parts)),
        "tags": list(dict.fromkeys(settings.braintrust.tags)),
        "metadata": {
            **cell.names,
            "judge": cell.judges[0].label,
            "cell": cell.label,
            "sweep": manifest.name,
            "sweep_id": manifest.id,
            "repeats": cell.repeats,
            "seed": settings.seed,
            "config": config | {"judges": [judge.config for judge in cell.judges if judge.active]},
        },
    }
