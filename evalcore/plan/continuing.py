"""A cell that its folder already has: what it keeps of the stored entry, and what the user must be told."""

from collections.abc import Callable
from dataclasses import replace

from evalcore.contracts.backend import Backend
from evalcore.contracts.judge import Judge
from evalcore.contracts.model import Model
from evalcore.contracts.options import Plugin
from evalcore.identity import digest
from evalcore.plan.cells import Cell
from evalcore.plan.checks import base_url
from evalcore.plan.keys import as_stored, setup_as_stored
from evalcore.plan.selection import NOT_AS_READ
from evalcore.secrets import Secrets, is_hidden
from evalcore.store.cells import PlannedCell
from evalcore.store.manifest import UNKNOWN_CONTENT, Axis, CellEntry, JudgeEntry, read_manifest
from evalcore.store.reader import Store

Warn = Callable[[str], None]

_VERSIONS_LOOKED_BACK = 100  # a version may be a large number, such as a date


def continued(cell: Cell, stored: PlannedCell, store: Store, warn: Warn) -> Cell:
    old = stored.entry
    (cell,) = with_stored_judge_keys([_with_stored_setup(cell, old, store)], store)
    new = cell.entry
    if _leaves_out_stored_trials(cell, stored, store):
        warn(f"Some of the tasks or repeats of {old.label} now leave the reports. Their records are kept.")

    cell = cell.with_entry(
        id=old.id,
        dataset_tasks=new.dataset_tasks or old.dataset_tasks,
        dataset_digest=new.dataset_digest or (old.dataset_digest if new.tasks == old.tasks else NOT_AS_READ),
        judges=(*new.judges, *_retired_judges(cell, old, warn)),
        # A variable that is not set today is still where the secret will be found.
        secret_variables=old.secret_variables | new.secret_variables,
        api_key_variables=old.api_key_variables | new.api_key_variables,
    )
    in_use = {*new.filters, *(name for task in cell.tasks for name in task.filters)}
    if any(old.filter_fields.get(name) != new.filter_fields.get(name) for name in in_use):
        warn(f"The `filter_fields` of {old.label} have changed, so its filtered trials are done again.")
    if old.setup != new.setup:
        warn(f"A prompt, corpus or plugin of {old.label} has changed, so its trials are done again.")
        return cell
    if not any(store.finished(slot.key) for slot in stored.slots):
        return cell
    cell = _with_stored_plugin_files(cell, old, warn)
    return cell.with_entry(addresses=old.addresses)


def _leaves_out_stored_trials(cell: Cell, stored: PlannedCell, store: Store) -> bool:
    kept = {task.id for task in cell.tasks}
    left_out = (
        key for task, repeat, key in stored.slots if task.id not in kept or repeat >= cell.entry.repeats
    )
    return any(key in store.trials for key in left_out)


def _retired_judges(cell: Cell, old: CellEntry, warn: Warn) -> list[JudgeEntry]:
    """The stored judges that stay as further columns. One that a later version has corrected does not."""
    retired = []
    for stored in old.judges:
        if stored.key in cell.judges_by_key:
            continue
        successors = [judge for entry, judge in cell.judging() if entry.options == stored.options]
        if any(_is_earlier_version(stored, judge) for judge in successors):
            warn(
                f"The judge '{stored.config['name']}' has a new version, so stored answers are graded again."
            )
        else:
            retired.append(stored.model_copy(update={"active": False}))
    return retired


def _is_earlier_version(stored: JudgeEntry, judge: Judge) -> bool:
    keys = as_stored(stored.options)
    earlier = range(max(1, judge.version - _VERSIONS_LOOKED_BACK), judge.version)
    return any(keys.of_plugin(judge, version) in (stored.key, stored.content_key) for version in earlier)


def _stands(stored: CellEntry | JudgeEntry, present: CellEntry | JudgeEntry, store: Store) -> bool:
    """A stored key stands for as long as all that it was made from is unchanged, apart from secrets."""
    if stored.content_key:
        return stored.content_key in (present.content_key, UNKNOWN_CONTENT)
    return is_hidden(stored.options) and store.has_unnoted_secrets


def _as_in_the_folder(cell: CellEntry, store: Store) -> CellEntry:
    """With any secret that the folder still holds, by which its keys can be made again and so checked."""
    if UNKNOWN_CONTENT not in [cell.content_key, *(judge.content_key for judge in cell.judges)]:
        return cell
    return next(old for old in read_manifest(store.folder, with_secrets=True).cells if old.id == cell.id)


def _with_stored_setup(cell: Cell, old: CellEntry, store: Store) -> Cell:
    if cell.entry.judge_only or cell.entry.setup == old.setup:
        return cell
    stored = _as_in_the_folder(old, store)
    again = setup_as_stored(stored, cell.backend, cell.model, cell.solver)
    if _stands(stored, cell.entry, store) or old.setup in (again, digest(again, old.removed_fields)):
        return cell.with_entry(setup=old.setup)
    return cell


def with_stored_judge_keys(cells: list[Cell], store: Store) -> list[Cell]:
    """A judge has one key in the whole folder, so that a new cell can be compared with the stored ones."""
    result = []
    for cell in cells:
        judging = [(_with_stored_key(entry, judge, store), judge) for entry, judge in cell.judging()]
        judges_by_key = {entry.key: judge for entry, judge in judging}
        entries = tuple(entry for entry, _ in judging)
        result.append(replace(cell, judges_by_key=judges_by_key).with_entry(judges=entries))
    return result


def _with_stored_key(entry: JudgeEntry, judge: Judge, store: Store) -> JudgeEntry:
    if not is_hidden(entry.config):
        return entry
    alike = [
        _as_in_the_folder(old, store).judges[number]
        for old in store.manifest.cells
        for number, hidden in enumerate(old.judges)
        if hidden.options == entry.options
    ]
    known = [stored for stored in alike if stored.content_key != UNKNOWN_CONTENT]
    for stored in sorted(known or alike, key=lambda stored: stored.key != entry.key):
        if _stands(stored, entry, store) or stored.key == as_stored(stored.options).of_plugin(judge):
            variables = stored.secret_variables | entry.secret_variables
            return entry.model_copy(update={"key": stored.key, "secret_variables": variables})
    return entry


def _with_stored_plugin_files(cell: Cell, old: CellEntry, warn: Warn) -> Cell:
    """Warn of edits in ./plugins/. The stored digests are kept for as long as the results that they made."""
    plugins: dict[Axis, Plugin] = {"vendor": cell.backend, "solver": cell.solver}
    for axis, plugin in plugins.items():
        stored_file = old.plugin_files.get(axis)
        if stored_file and stored_file != cell.entry.plugin_files.get(axis):
            warn(_edited(axis, plugin, "trials"))

    stored_files = {judge.key: judge.plugin_file for judge in old.judges}
    judges = []
    for entry in cell.entry.judges:
        stored_file = stored_files.get(entry.key)
        if entry.active and stored_file and stored_file != entry.plugin_file:
            warn(_edited("judge", cell.judges_by_key[entry.key], "grades"))
        judges.append(entry.model_copy(update={"plugin_file": stored_file or entry.plugin_file}))
    return cell.with_entry(plugin_files=cell.entry.plugin_files | old.plugin_files, judges=tuple(judges))


def _edited(group: str, plugin: Plugin, results: str) -> str:
    return (
        f"The file of the {group} '{plugin.name}' in ./plugins/ was edited after its {results} were stored, "
        f"and they are kept. To make them again, set `version = {plugin.version + 1}` in its class, "
        "and resume."
    )


def with_present_addresses(cell: Cell, warn: Warn) -> Cell:
    """For a cell that is about to make trials. A variable such as EXA_BASE_URL is in no key."""
    services: dict[Axis, Backend | Model | None] = {"vendor": cell.backend, "model": cell.model}
    addresses = dict(cell.entry.addresses)
    for axis, service in services.items():
        if service is None:
            continue
        present = Secrets().hide(base_url(service)).rstrip("/")
        earlier = addresses.get(axis, ())
        if earlier and earlier[-1] == present:
            continue
        if earlier:
            warn(
                f"The {axis} '{service.name}' is now called at {_described(present)}, but its stored trials "
                f"came from {_described(earlier[-1])}, so its results will mix the two. To keep them apart, "
                f"set its base URL variable back, or use {axis}.base_url=URL, which makes a new cell."
            )
        addresses[axis] = (*earlier, present)
    return cell.with_entry(addresses=addresses)


def _described(address: str) -> str:
    return address or "its usual address"
