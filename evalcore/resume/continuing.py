"""A cell that its folder already has: what it keeps of the stored entry, and what the user must be told."""

from collections.abc import Callable
from dataclasses import replace

from evalcore.contracts.judge import Judge
from evalcore.contracts.options import Plugin
from evalcore.plan.cells import Cell
from evalcore.plan.keys import KeyMaker
from evalcore.records import Status
from evalcore.store.hidden import Secrets, is_hidden
from evalcore.store.manifest import Axis, CellEntry, JudgeEntry
from evalcore.store.reader import Store

Warn = Callable[[str], None]

_VERSIONS_LOOKED_BACK = 100  # a version may be a large number, such as a date


def continued(cell: Cell, old: CellEntry, store: Store, warn: Warn) -> Cell:
    cell = _with_stored_keys(cell, old)
    new = cell.entry
    if _leaves_out_stored_trials(cell, old, store):
        warn(f"Some of the tasks or repeats of {old.label} now leave the reports. Their records are kept.")

    cell = cell.with_entry(
        id=old.id,
        dataset_tasks=new.dataset_tasks or old.dataset_tasks,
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
    cell = cell.with_entry(first_deadlines_s=_first_deadlines_s(cell, old))
    if not _has_finished_trials(old, store):
        return cell
    cell = _with_stored_plugin_files(cell, old, warn)
    return cell.with_entry(addresses=old.addresses)


def _leaves_out_stored_trials(cell: Cell, old: CellEntry, store: Store) -> bool:
    kept = {task.id for task in cell.tasks}
    for task in store.tasks(old):
        repeats_kept = cell.entry.repeats if task.id in kept else 0
        if any(
            old.trial_key(task, repeat) in store.trial_rows for repeat in range(repeats_kept, old.repeats)
        ):
            return True
    return False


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
    keys = KeyMaker(Secrets().hide)
    earlier = range(max(1, judge.version - _VERSIONS_LOOKED_BACK), judge.version)
    return any(keys.of_plugin(judge, version) == stored.key for version in earlier)


def _with_stored_keys(cell: Cell, old: CellEntry) -> Cell:
    """Format 1 made keys from options with their secrets. Such a key stands while the secret is the same.

    It also stands while the secret is missing, since nothing can then be run under it.
    """
    setup = cell.entry.setup
    lacks_secret = any(is_hidden(part) for part in (cell.backend, cell.model, cell.solver))
    if lacks_secret or cell.keys_with_secrets.get(setup) == old.setup:
        setup = old.setup

    entries = []
    judges_by_key = {}
    for entry, judge in cell.judging():
        for stored in old.judges:
            lacks_secret = is_hidden(judge) and stored.options == entry.options
            if lacks_secret or stored.key in (entry.key, cell.keys_with_secrets.get(entry.key)):
                variables = stored.secret_variables | entry.secret_variables
                entry = entry.model_copy(update={"key": stored.key, "secret_variables": variables})
                break
        entries.append(entry)
        judges_by_key[entry.key] = judge
    return replace(cell, judges_by_key=judges_by_key).with_entry(setup=setup, judges=tuple(entries))


def _first_deadlines_s(cell: Cell, old: CellEntry) -> dict[str, float]:
    """An entry of format 1 has none, but its config still holds the deadlines that its calls had."""
    if old.first_deadlines_s:
        return old.first_deadlines_s
    fields = type(cell.backend).model_fields
    stored = old.config["vendor"]
    return {
        option: float(stored.get(option, fields[option].default)) for option in cell.entry.first_deadlines_s
    }


def _has_finished_trials(cell: CellEntry, store: Store) -> bool:
    for repeat in range(cell.repeats):
        for task in store.tasks(cell):
            trial = store.trial_rows.get(cell.trial_key(task, repeat))
            if trial and trial.status != Status.UNSCORED:
                return True
    return False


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
