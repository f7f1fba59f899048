"""A cell as an experiment: its name, its description, its metadata and its baseline.

An experiment that was renamed keeps its rows, and one that was deleted is made again.
"""

import logging
from pathlib import Path
from typing import Any

from evalcore.contracts.options import expanded
from evalcore.identity import digest
from evalcore.report.sharing import command_text, shareable
from evalcore.results.sweep import Sweep
from evalcore.store.cells import partners
from evalcore.store.links import Link, read_links, write_links
from evalcore.store.manifest import CellEntry, Manifest, has_manifest, read_manifest
from evalcore.tracing.client import BraintrustClient
from evalcore.tracing.scrub import Uploadable

_MARKERS = "dataset.markers"  # they are a private dataset's own text
_OF_THIS_MACHINE = {"out", "slurm", "braintrust"}

log = logging.getLogger("evalcore")


def register(
    client: BraintrustClient, sweep: Sweep, scrub: Uploadable, *, is_running: bool
) -> dict[str, str]:
    """Make or update the sweep's experiments, and give their ids by cell id."""
    manifest = sweep.manifest
    description = _description(sweep, is_running=is_running)
    earlier_ids = _earlier_baselines(client, manifest)
    links = read_links(sweep.folder)
    baseline_ids: dict[str, str] = {}  # by dataset, since rows of different datasets never line up
    for cell in _baseline_first(manifest):
        dataset = cell.variants["dataset"]
        known = links.get(cell.id)
        baseline_id = earlier_ids.get(cell.id) or baseline_ids.get(dataset)
        fields = scrub(_fields(manifest, cell) | {"description": description})
        is_the_baseline = baseline_id is None or (known is not None and known.id == baseline_id)
        if not is_the_baseline:  # the API cannot set a field to null, so the baseline's is left alone
            fields["base_exp_id"] = baseline_id
        links[cell.id] = _create_or_update(client, known, fields)
        baseline_ids.setdefault(dataset, links[cell.id].id)
        write_links(sweep.folder, links)
    return {cell.id: links[cell.id].id for cell in manifest.cells}


def experiments_of(client: BraintrustClient, folder: Path) -> dict[str, str]:
    """The ids of those of a sweep's experiments that the project holds, by cell id."""
    manifest = read_manifest(folder)
    links = read_links(folder)
    found = {}
    for cell in manifest.cells:
        known = links.get(cell.id)
        experiment = client.find_experiment(id=known.id) if known else None
        if experiment := experiment or client.find_experiment(name=_name(manifest, cell)):
            found[cell.id] = str(experiment["id"])
    return found


def _baseline_first(manifest: Manifest) -> list[CellEntry]:
    name = manifest.settings.braintrust.baseline
    return sorted(manifest.cells, key=lambda cell: cell.label != name)


def _earlier_baselines(client: BraintrustClient, manifest: Manifest) -> dict[str, str]:
    """Each cell's baseline by the cell's id, if `baseline` names another sweep or an experiment."""
    name = manifest.settings.braintrust.baseline
    if name is None or any(cell.label == name for cell in manifest.cells):
        return {}
    found = {}
    if has_manifest(expanded(name)):
        uploaded = experiments_of(client, expanded(name))
        matches = partners(read_manifest(expanded(name)).cells, manifest.cells)
        found = {new: uploaded[old] for new, old in matches.items() if old in uploaded}
    elif experiment := client.find_experiment(name=name):
        found = {cell.id: str(experiment["id"]) for cell in manifest.cells}
    if lacking := [cell.label for cell in manifest.cells if cell.id not in found]:
        log.warning("'%s' has no match for %s, whose baseline is the first cell.", name, ", ".join(lacking))
    return found


def _create_or_update(client: BraintrustClient, known: Link | None, fields: dict[str, Any]) -> Link:
    # By id first: a cell's label changes when cells are added, and people rename experiments.
    experiment = client.find_experiment(id=known.id) if known else None
    if known and experiment:
        changes = {name: value for name, value in fields.items() if value != known.fields.get(name)}
    else:
        experiment = client.create_experiment(fields)  # or find it by its name, with the fields that it had
        changes = {name: value for name, value in fields.items() if value and value != experiment.get(name)}
    if changes:
        client.update_experiment(experiment["id"], changes)
        experiment |= changes
    return Link(id=experiment["id"], url=client.experiment_url(experiment["name"]), fields=fields)


def _name(manifest: Manifest, cell: CellEntry) -> str:
    settings = manifest.settings
    suffix = digest(manifest.id, cell.id)[:6]  # keeps apart two sweeps of the same name
    parts = [settings.braintrust.prefix.rstrip("-"), settings.name or manifest.name, cell.label, suffix]
    return "-".join(part for part in parts if part)


def _description(sweep: Sweep, *, is_running: bool) -> str:
    is_private = any(cell.private for cell in sweep.manifest.cells)
    commands = [
        command_text([text for text in command if not (is_private and _MARKERS in text)])
        for command in dict.fromkeys(sweep.manifest.commands)
    ]
    if is_running:  # an earlier decision no longer holds
        return "\n".join(commands)
    return "\n".join([*commands, "", shareable(sweep.decision.text)])


def _fields(manifest: Manifest, cell: CellEntry) -> dict[str, Any]:
    settings = manifest.settings
    config: dict[str, Any] = {axis: dict(options) for axis, options in cell.config.items()}
    overridden = _settings_given(manifest, cell) | cell.overrides
    if cell.private:
        config["dataset"].pop("markers", None)
        overridden.pop(_MARKERS, None)
    return {
        "name": _name(manifest, cell),
        "tags": list(dict.fromkeys(settings.braintrust.tags)),
        "metadata": {
            **overridden,
            **cell.names,
            "judge": cell.judges[0].label,
            "cell": cell.label,
            "sweep": settings.name or manifest.name,
            "sweep_id": manifest.id,
            "repeats": cell.repeats,
            "seed": settings.seed,
            "config": config | {"judges": [judge.config for judge in cell.judges if judge.active]},
        },
    }


def _settings_given(manifest: Manifest, cell: CellEntry) -> dict[str, Any]:
    """Those of the whole run that a command has named."""
    named = {text.lstrip("+").partition("=")[0] for command in manifest.commands for text in command}
    values = manifest.settings.model_dump(mode="json") | cell.selection.model_dump(mode="json")
    return {name: value for name, value in values.items() if name in named - _OF_THIS_MACHINE}
