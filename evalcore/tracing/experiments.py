"""An experiment for each cell: its name, its metadata and its baseline."""

import logging
from pathlib import Path
from typing import Any

from evalcore.identity import digest
from evalcore.store.braintrust_links import Link, read_links, write_links
from evalcore.store.manifest import CellEntry, Manifest
from evalcore.tracing.client import BraintrustClient
from evalcore.tracing.scrub import Scrubber

log = logging.getLogger("evalcore")


def register(client: BraintrustClient, folder: Path, manifest: Manifest, scrub: Scrubber) -> dict[str, str]:
    """Make or update the sweep's experiments, and give their ids by cell id."""
    earlier_id = _earlier_baseline(client, manifest)
    links = read_links(folder)
    baseline_ids: dict[str, str] = {}  # by dataset, since rows of different datasets never line up
    for cell in _baseline_first(manifest):
        dataset = cell.variants["dataset"]
        known = links.get(cell.id)
        baseline_id = earlier_id or baseline_ids.get(dataset)
        fields = scrub(_fields(manifest, cell))
        is_the_baseline = baseline_id is None or (known is not None and known.id == baseline_id)
        if (
            not is_the_baseline
        ):  # Braintrust's API cannot set a field to null, so the baseline's is left alone
            fields["base_exp_id"] = baseline_id
        links[cell.id] = _create_or_update(client, known, fields)
        baseline_ids.setdefault(dataset, links[cell.id].id)
        write_links(folder, links)
    return {cell.id: links[cell.id].id for cell in manifest.cells}


def _baseline_first(manifest: Manifest) -> list[CellEntry]:
    name = manifest.settings.braintrust.baseline
    named = [cell for cell in manifest.cells if cell.label == name]
    others = [cell for cell in manifest.cells if cell.label != name]
    return named + others


def _earlier_baseline(client: BraintrustClient, manifest: Manifest) -> str | None:
    """The id of the baseline, if it is an experiment and not a cell."""
    name = manifest.settings.braintrust.baseline
    if name is None or any(cell.label == name for cell in manifest.cells):
        return None
    experiment = client.find_experiment(name=name)
    if experiment:
        return str(experiment["id"])
    log.warning("No cell or Braintrust experiment is named '%s', so the first cell is the baseline.", name)
    return None


def _create_or_update(client: BraintrustClient, known: Link | None, fields: dict[str, Any]) -> Link:
    # By id first: a cell's label changes when cells are added, and people rename experiments.
    experiment = client.find_experiment(id=known.id) if known else None
    if known and experiment:
        changes = {name: value for name, value in fields.items() if value != known.fields.get(name)}
        if changes:
            client.update_experiment(known.id, changes)
            experiment |= changes
    else:
        experiment = client.create_experiment(fields)
    return Link(id=experiment["id"], url=client.experiment_url(experiment["name"]), fields=fields)


def _fields(manifest: Manifest, cell: CellEntry) -> dict[str, Any]:
    settings = manifest.settings
    config: dict[str, Any] = {axis: dict(options) for axis, options in cell.config.items()}
    if cell.private:
        config["dataset"].pop("markers", None)  # they are the dataset's own text
    suffix = digest(manifest.id, cell.id)[:6]  # keeps apart two sweeps whose folders have the same name
    parts = [settings.braintrust.prefix.rstrip("-"), manifest.name, cell.label, suffix]
    return {
        "name": "-".join(part for part in parts if part),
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
