"""The cells that a judge of pairs compares: those of one ranking, whether or not the command names them.

A win rate means something only against its opponents. So when they change, every cell is scored again.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from evalcore.contracts.pair_judge import PairJudge
from evalcore.errors import Refusal
from evalcore.identity import digest
from evalcore.plan.cells import Cell
from evalcore.plan.planning import Plan
from evalcore.resume.continuing import continued
from evalcore.resume.matching import with_manifest
from evalcore.resume.race.lineup import StoredCell, is_withdrawn
from evalcore.resume.racing import folder_cells
from evalcore.resume.regrading import rebuilt
from evalcore.settings import Settings
from evalcore.store.manifest import CellEntry
from evalcore.store.pairing import Pairing
from evalcore.store.rankings import has_most_trials, ranking_groups
from evalcore.store.reader import Records, Store
from evalcore.store.upgrade import is_baseline
from evalcore.text import listed


def with_pairings(plan: Plan, records: Records) -> Plan:
    """The plan with all the cells that its own are compared with, each knowing its opponents."""
    cells = {cell.entry.id: cell for cell in plan.cells}
    done: set[tuple[str, str]] = set()  # cell ids and judge keys
    # A cell that is brought in may have a further judge of pairs, and so bring in others.
    while unpaired := [each for each in _pair_judges(list(cells.values())) if each not in done]:
        cell_id, judge_key = unpaired[0]
        group = _group_of(cell_id, judge_key, replace(plan, cells=list(cells.values())), records)
        group = _without_abandoned(group, plan, records)
        pairing = _pairing(group, judge_key, plan, records)
        for member in group:
            cell = cells.get(member.entry.id) or _brought_in(member, list(cells.values()), plan, records)
            cells[member.entry.id] = _with_pairing(cell, judge_key, pairing)
            done.add((member.entry.id, judge_key))
    return replace(plan, cells=list(cells.values()))


def _pair_judges(cells: list[Cell]) -> Iterator[tuple[str, str]]:
    for cell in cells:
        for entry, judge in cell.judging():
            if isinstance(judge, PairJudge):
                yield cell.entry.id, entry.key


def _group_of(cell_id: str, judge_key: str, plan: Plan, records: Records) -> list[StoredCell]:
    """The cells that would share a leaderboard with this one, if this were their only judge."""
    _, manifest = with_manifest(plan, records)
    judged = []
    for entry, tasks in folder_cells(manifest, plan, records):
        judges = tuple(judge for judge in entry.judges if judge.active and judge.key == judge_key)
        if judges:
            judged.append(StoredCell(entry.model_copy(update={"judges": judges}), tasks))
    (group,) = (group for group in ranking_groups(judged) if cell_id in [cell.entry.id for cell in group])
    return group


def _without_abandoned(group: list[StoredCell], plan: Plan, records: Records) -> list[StoredCell]:
    """A cell that is far from finished would leave its opponents unscored, so a command may leave it out."""
    named = {cell.entry.id for cell in plan.cells}
    kept = [cell for cell in group if cell.entry.id in named or _has_most_trials(cell, records)]
    if plan.settings.race or len(kept) < 2:  # a race has `withdraw`
        return group
    if left_out := [cell.entry.label for cell in group if cell not in kept]:
        plan.warn(f"Unfinished and not named in the command, so left out of the pairs: {listed(left_out)}.")
    return kept


def _has_most_trials(cell: StoredCell, records: Records) -> bool:
    return has_most_trials([slot.trial for slot in records.slots(cell.entry, cell.tasks)])


def _pairing(group: list[StoredCell], judge_key: str, plan: Plan, records: Records) -> Pairing:
    _check(group, plan.settings)
    entries = [cell.entry for cell in group]
    ids = tuple(entry.id for entry in entries)
    before = _stored_pairing(ids, judge_key, records)
    if plan.settings.race:
        anchor = _anchor(entries, before, plan.settings)
        pairing = Pairing(cells=ids, anchor=anchor.id, key=digest("anchor", _setup(anchor)))
        opponents = anchor.label
    else:
        pairing = Pairing(cells=ids, key=digest(sorted(map(_setup, entries))))
        opponents = listed([entry.label for entry in entries])
    if before and before.key != pairing.key:
        plan.warn(
            f"Win rates are now measured against {opponents}, so all are worked out again. "
            "Pairs that were judged before are not paid for again."
        )
    return pairing


def _check(group: list[StoredCell], settings: Settings) -> None:
    first = group[0].entry
    judge = f"judge={first.judges[0].config['name']}"
    if len(group) == 1:
        raise Refusal(
            f"{judge} compares cells with each other, and no other has the dataset, budget, solver, filters "
            f"and model of {first.label}. Add a vendor, as in -m vendor=exa,tavily, or choose another judge."
        )
    running = [cell for cell in group if not (settings.race and is_withdrawn(cell.entry, settings))]
    if len({_trials_planned(cell) for cell in running}) > 1:
        labels = listed([cell.entry.label for cell in running])
        raise Refusal(
            f"{judge} compares {labels} task by task, so they need the same tasks and repeats. "
            "Name them all in the command, or leave the tasks and repeats as they were."
        )


def _trials_planned(cell: StoredCell) -> tuple[int, frozenset[tuple[str, str]]]:
    return cell.entry.repeats, frozenset((task.id, task.question) for task in cell.tasks)


def _anchor(entries: Sequence[CellEntry], before: Pairing | None, settings: Settings) -> CellEntry:
    """The first vendor that was named. It stays the anchor unless it is withdrawn."""
    eligible = [entry for entry in entries if not is_baseline(entry) and not is_withdrawn(entry, settings)]
    for entry in eligible:
        if before and entry.id == before.anchor:
            return entry
    return eligible[0] if eligible else entries[0]  # a race without entrants is refused later


def _setup(entry: CellEntry) -> str:
    """All that the keys of a cell's trials take from the cell."""
    return digest(entry.id, entry.setup, entry.budget, entry.pinned, entry.filters, entry.filter_fields)


def _stored_pairing(ids: Sequence[str], judge_key: str, records: Records) -> Pairing | None:
    stored = records.manifest.cells if isinstance(records, Store) else ()
    for entry in stored:
        for judge in entry.judges:
            if entry.id in ids and judge.key == judge_key and judge.pairing:
                return judge.pairing
    return None


def _brought_in(member: StoredCell, beside: list[Cell], plan: Plan, records: Records) -> Cell:
    """A stored cell that the command does not name. Its trials are judged, and it makes no new ones."""
    assert isinstance(records, Store)
    (old,) = (entry for entry in records.manifest.cells if entry.id == member.entry.id)
    try:
        cell = rebuilt(old, list(member.tasks), records, beside, judge_only=True)
    except Refusal as refusal:
        raise Refusal(
            f"{old.label} is among the cells that are compared in pairs, and cannot be judged: {refusal}\n"
            "Fix that, or run the new cells into another out=."
        ) from refusal
    return continued(cell, old, records, plan.warn).with_entry(dataset_tasks=old.dataset_tasks)


def _with_pairing(cell: Cell, judge_key: str, pairing: Pairing) -> Cell:
    judges = []
    for judge in cell.entry.judges:
        judges.append(judge.model_copy(update={"pairing": pairing}) if judge.key == judge_key else judge)
    return cell.with_entry(judges=tuple(judges))
