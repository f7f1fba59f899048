"""A cell that its folder already has: what it keeps of the stored entry, and what the user must be told."""

from collections.abc import Callable
from dataclasses import replace

from evalcore import registry
from evalcore.contracts.judge import Judge
from evalcore.identity import digest
from evalcore.plan.cells import Cell
from evalcore.plan.keys import as_stored, setup_as_stored
from evalcore.plan.selection import NOT_AS_READ
from evalcore.secrets import is_hidden
from evalcore.store.cells import PlannedCell
from evalcore.store.manifest import UNKNOWN_CONTENT, CellEntry, JudgeEntry, read_manifest
from evalcore.store.reader import Store

Warn = Callable[[str], None]

_KEPT = (
    "id",
    "setup",
    "conditions",
    "assumed_conditions",
    "predates_conditions",
    "addresses",
    "plugin_files",
)
_VERSIONS_LOOKED_BACK = 100  # a version may be a large number, such as a date


def continued(cell: Cell, stored: PlannedCell, store: Store, warn: Warn) -> Cell:
    old = stored.entry
    (cell,) = with_stored_judge_keys([cell], store)
    new = cell.entry
    if _leaves_out_stored_trials(cell, stored, store):
        warn(f"Some of the tasks or repeats of {old.label} now leave the reports. Their records are kept.")

    cell = cell.with_entry(
        **{name: getattr(old, name) for name in _KEPT},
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
    return cell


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
    if stored.plugin_file not in (None, registry.source_digest(judge)):
        return True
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


def has_same_content(cell: Cell, old: CellEntry, store: Store) -> bool:
    """Whether a stored key was made from the prompts, the corpus and the versions that the cell has now."""
    stored = _as_in_the_folder(old, store)
    again = setup_as_stored(stored, cell.backend, cell.model, cell.solver)
    keys = (cell.entry.content_key, again, digest(again, old.removed_fields))
    return _stands(stored, cell.entry, store) or old.setup in keys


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
    if not (is_hidden(entry.config) or entry.plugin_file):
        return entry
    alike = [
        _as_in_the_folder(old, store).judges[number]
        for old in store.manifest.cells
        for number, hidden in enumerate(old.judges)
        if hidden.options == entry.options and hidden.plugin_file in (None, entry.plugin_file)
    ]
    known = [stored for stored in alike if stored.content_key != UNKNOWN_CONTENT]
    for stored in sorted(known or alike, key=lambda stored: stored.key != entry.key):
        if _stands(stored, entry, store) or stored.key == as_stored(stored.options).of_plugin(judge):
            variables = stored.secret_variables | entry.secret_variables
            return entry.model_copy(update={"key": stored.key, "secret_variables": variables})
    return entry
