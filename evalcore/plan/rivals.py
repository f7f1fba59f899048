"""A race and a judge of pairs need all the cells of a ranking, whether or not the command names them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from evalcore.contracts.judge import PairJudge
from evalcore.errors import Refusal, suggest
from evalcore.identity import digest, verdict_key
from evalcore.plan.cells import Cell
from evalcore.plan.continuing import continued
from evalcore.plan.jobs import Job
from evalcore.plan.joining import folder_cells, has_most_trials, rebuilt
from evalcore.plan.planning import Plan
from evalcore.results.race import Pending, Races
from evalcore.results.rankings import Lineup, gold_of, is_withdrawn, lineups, ranking_groups, withdrawal_names
from evalcore.settings import Settings
from evalcore.store.cells import PlannedCell
from evalcore.store.folder import next_run
from evalcore.store.manifest import CellEntry, Manifest, Pairing
from evalcore.store.reader import Store
from evalcore.text import listed


def with_rivals(plan: Plan, store: Store) -> Plan:
    """A race needs all its entrants, so those that the command does not name run too, on its tasks."""
    cells = {cell.entry.id: cell for cell in plan.cells}
    named = {cell.entry.id: cell for cell in plan.cells if not cell.entry.judge_only}
    stored = {cell.entry.id: cell for cell in store.cells}
    for group in ranking_groups(folder_cells(plan, store), by_vendor=store.manifest.races_by_vendor):
        ids = [cell.entry.id for cell in group]
        leader = next((named[cell_id] for cell_id in ids if cell_id in named), None)
        if leader is None:
            continue
        for cell_id in ids:
            if cell_id not in named and not is_withdrawn(stored[cell_id].entry, plan.settings):
                rival = _rival(stored[cell_id], leader, list(cells.values()), store)
                cells[cell_id] = continued(rival, stored[cell_id], store, plan.warn)
        new = [named[cell_id].entry.label for cell_id in ids if cell_id not in stored]
        if new and len(new) < len(ids):
            _warn_of_a_late_start(plan, new, store)
    return replace(plan, cells=list(cells.values()))


def jobs_needed(plan: Plan, store: Store, jobs: list[Job]) -> list[Job]:
    """Without the jobs that the races are already known to have no use for."""
    _check_race(folder_cells(plan, store), plan.settings, store)
    races = races_of(plan, store, jobs)
    without_rivals = [cell.entry.label for cell in plan.cells if cell.entry.id not in races.by_cell]
    if without_rivals:
        plan.warn(
            f"No rival has the tasks and judge of {listed(without_rivals)}, so no race cuts that short."
        )
    return [job for job in jobs if races.need(job.key)]


def _lineups(cells: Sequence[PlannedCell], settings: Settings, store: Store) -> list[Lineup]:
    return lineups(cells, settings, by_vendor=store.manifest.races_by_vendor)


def _check_race(cells: Sequence[PlannedCell], settings: Settings, store: Store) -> None:
    known = {name for cell in cells for name in withdrawal_names(cell.entry)}
    for name in settings.withdraw or ():
        if name not in known:
            raise Refusal(f"There is no cell or vendor '{name}' to withdraw. {suggest(name, known)}")
    found = _lineups(cells, settings, store)
    if not found or any(len(lineup.entrants) - len(lineup.withdrawn) < 2 for lineup in found):
        raise Refusal(
            "A race needs two or more cells on the same tasks, apart from vendor=none and any that are "
            "withdrawn. Add one, as in -m vendor=exa,tavily, or set race=null."
        )


def races_of(plan: Plan, store: Store, jobs: Iterable[Job], run: int | None = None) -> Races:
    """The folder's races, for a run that is to do these jobs. By default that is the folder's next run.

    A trial that only lacks a further judge's verdict already has the score that a race goes by.
    """
    keys = frozenset(
        job.key
        for job in jobs
        if verdict_key(job.key, job.cell.entry.judges[0].scoring_key, job.task) in job.verdicts
    )
    pending = Pending(keys, run or next_run(store.folder))
    return Races(folder_cells(plan, store), store, plan.settings, pending)


def with_race_attempt(manifest: Manifest, plan: Plan, store: Store) -> Manifest:
    """Count it if the plan would run one of the folder's races again on other scores, and not carry it on."""
    if not (store.trials and store.manifest.settings.race and plan.settings.race):
        return manifest
    if not (plan.stale or _is_another_attempt(store, folder_cells(plan, store), plan.settings)):
        return manifest
    cause = "Stale trials are renewed" if plan.stale else "The judge, gold, repeats or tasks have changed"
    plan.warn(f"{cause}, so the race starts again from its first task.")
    return manifest.model_copy(update={"race_attempt": manifest.race_attempt + 1})


def _is_another_attempt(store: Store, cells: Sequence[PlannedCell], settings: Settings) -> bool:
    before = _lineups(store.cells, store.manifest.settings, store)
    by_cell = {cell.entry.id: lineup for lineup in before for cell in lineup.entrants}
    for lineup in _lineups(cells, settings, store):
        for cell in lineup.entrants:
            old = by_cell.get(cell.entry.id)
            if old:
                terms = zip(_terms(old, cell.entry.id), _terms(lineup, cell.entry.id), strict=False)
                if any(old_term != new_term for old_term, new_term in terms):
                    return True
    return False


def _terms(lineup: Lineup, cell_id: str) -> Iterator[object]:
    """All that decides an entrant's scores. More tasks only add to the end."""
    (entry,) = (cell.entry for cell in lineup.entrants if cell.entry.id == cell_id)
    yield entry.setup, entry.judges[0].scoring_key, entry.repeats
    for group in lineup.order:
        yield {(task.id, task.question): gold_of(task) for task in group}


def _warn_of_a_late_start(plan: Plan, labels: list[str], store: Store) -> None:
    if store.trials:
        plan.warn(f"The race is replayed from its first task with {listed(labels)}, so a drop may be undone.")


def _rival(old: PlannedCell, leader: Cell, beside: list[Cell], store: Store) -> Cell:
    try:
        cell = rebuilt(old, leader.tasks, store, beside, judge_only=False)
    except Refusal as refusal:
        raise Refusal(
            f"{old.label} is in this race, and cannot be run: {refusal}\n"
            f"Fix that, or add withdraw={old.entry.names['vendor']}."
        ) from refusal
    about_tasks = ("selection", "repeats", "dataset_tasks", "dataset_digest")
    return cell.with_entry(**{name: getattr(leader.entry, name) for name in about_tasks})


def with_pairings(plan: Plan, store: Store) -> Plan:
    """The plan with all the cells that its own are compared with, each knowing its opponents.

    A win rate means something only against its opponents. So when they change, every cell is scored again.
    """
    cells = {cell.entry.id: cell for cell in plan.cells}
    done: set[tuple[str, str]] = set()  # cell ids and judge keys
    # A cell that is brought in may have a further judge of pairs, and so bring in others.
    while unpaired := [each for each in _pair_judges(list(cells.values())) if each not in done]:
        cell_id, judge_key = unpaired[0]
        group = _group_of(cell_id, judge_key, replace(plan, cells=list(cells.values())), store)
        group = _without_abandoned(group, plan, store)
        pairing = _pairing(group, judge_key, plan, store)
        for member in group:
            cell = cells.get(member.entry.id) or _brought_in(member, list(cells.values()), plan, store)
            cells[member.entry.id] = _with_pairing(cell, judge_key, pairing)
            done.add((member.entry.id, judge_key))
    return replace(plan, cells=list(cells.values()))


def _pair_judges(cells: list[Cell]) -> Iterator[tuple[str, str]]:
    for cell in cells:
        for entry, judge in cell.judging():
            if isinstance(judge, PairJudge):
                yield cell.entry.id, entry.key


def _group_of(cell_id: str, judge_key: str, plan: Plan, store: Store) -> list[PlannedCell]:
    """The cells that would share a leaderboard with this one, if this were their only judge.

    However many there are, each meets only two others on a task, or else the anchor.
    """
    judged = []
    for cell in folder_cells(plan, store):
        pairing = _stored_pairing([cell.entry.id], judge_key, store)
        for judge in cell.entry.judges:
            if judge.active and judge.key == judge_key:
                judges = (judge.model_copy(update={"pairing": pairing}),)
                judged.append(PlannedCell(cell.entry.model_copy(update={"judges": judges}), cell.tasks))
    groups = ranking_groups(judged, by_vendor=store.manifest.races_by_vendor)
    (group,) = (group for group in groups if cell_id in [cell.entry.id for cell in group])
    return group


def _without_abandoned(group: list[PlannedCell], plan: Plan, store: Store) -> list[PlannedCell]:
    """A cell that is far from finished would leave its opponents unscored, so a command may leave it out."""
    named = {cell.entry.id for cell in plan.cells}
    kept = [cell for cell in group if cell.entry.id in named or has_most_trials(cell, store)]
    if plan.settings.race or len(kept) < 2:  # a race has `withdraw`
        return group
    if left_out := [cell.entry.label for cell in group if cell not in kept]:
        plan.warn(f"Unfinished and not named in the command, so left out of the pairs: {listed(left_out)}.")
    return kept


def _pairing(group: list[PlannedCell], judge_key: str, plan: Plan, store: Store) -> Pairing:
    _check_pairs(group, plan.settings)
    entries = [cell.entry for cell in group]
    ids = tuple(entry.id for entry in entries)
    before = _stored_pairing(ids, judge_key, store)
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


def _check_pairs(group: list[PlannedCell], settings: Settings) -> None:
    first = group[0].entry
    judge = f"judge={first.judges[0].config['name']}"
    if len(group) == 1:
        raise Refusal(
            f"{judge} compares cells with each other, and no other is ranked with {first.label}. "
            "Add a vendor, as in -m vendor=exa,tavily, or choose another judge."
        )
    running = [cell for cell in group if not (settings.race and is_withdrawn(cell.entry, settings))]
    if len({_trials_planned(cell) for cell in running}) > 1:
        labels = listed([cell.entry.label for cell in running])
        raise Refusal(
            f"{judge} compares {labels} task by task, so they need the same tasks and repeats. "
            "Name them all in the command, or leave the tasks and repeats as they were."
        )


def _trials_planned(cell: PlannedCell) -> tuple[int, frozenset[tuple[str, str]]]:
    return cell.entry.repeats, frozenset((task.id, task.question) for task in cell.tasks)


def _anchor(entries: Sequence[CellEntry], before: Pairing | None, settings: Settings) -> CellEntry:
    """The first vendor that was named. It stays the anchor unless it is withdrawn."""
    eligible = [entry for entry in entries if not entry.baseline and not is_withdrawn(entry, settings)]
    for entry in eligible:
        if before and entry.id == before.anchor:
            return entry
    return eligible[0] if eligible else entries[0]  # a race without entrants is refused later


def _setup(entry: CellEntry) -> str:
    """All that the keys of a cell's trials take from the cell."""
    return digest(entry.id, entry.setup, entry.budget, entry.pinned, entry.filters, entry.filter_fields)


def _stored_pairing(ids: Sequence[str], judge_key: str, store: Store) -> Pairing | None:
    for entry in store.manifest.cells:
        for judge in entry.judges:
            if entry.id in ids and judge.key == judge_key and judge.pairing:
                return judge.pairing
    return None


def _brought_in(member: PlannedCell, beside: list[Cell], plan: Plan, store: Store) -> Cell:
    """A stored cell that the command does not name. Its trials are judged, and it makes no new ones."""
    (old,) = (cell for cell in store.cells if cell.entry.id == member.entry.id)
    try:
        cell = rebuilt(old, list(member.tasks), store, beside, judge_only=True)
    except Refusal as refusal:
        raise Refusal(
            f"{old.label} is among the cells that are compared in pairs, and cannot be judged: {refusal}\n"
            "Fix that, or run the new cells into another out=."
        ) from refusal
    return continued(cell, old, store, plan.warn)


def _with_pairing(cell: Cell, judge_key: str, pairing: Pairing) -> Cell:
    judges = []
    for judge in cell.entry.judges:
        judges.append(judge.model_copy(update={"pairing": pairing}) if judge.key == judge_key else judge)
    return cell.with_entry(judges=tuple(judges))
