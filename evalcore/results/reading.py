"""A folder's cells, each with the tasks that count and the test that is valid for them."""

from evalcore.results.cells import CellResults
from evalcore.results.standing import Standing
from evalcore.resume.race.lineup import stored_cells
from evalcore.resume.race.replay import Races
from evalcore.settings import Settings
from evalcore.stats.betting import AnySize, strictest
from evalcore.stats.intervals import FixedSize
from evalcore.store.looks import look_number
from evalcore.store.rankings import ranking_groups
from evalcore.store.reader import Store


def read_cells(store: Store, settings: Settings) -> list[CellResults]:
    replays = Races(stored_cells(store), store, settings).by_cell if settings.race else {}
    cells = []
    for entry in store.manifest.cells:
        standing = Standing(replays[entry.id], entry) if entry.id in replays else None
        cell = CellResults(entry, store, standing)
        cell.method = AnySize() if standing else FixedSize(look_number(cell, store.manifest.looks))
        cells.append(cell)
    for group in ranking_groups(cells):  # a cell that was added later is tested as its rivals are
        method = strictest(cell.method for cell in group)
        for cell in group:
            cell.method = method
    return cells


def is_finished(cell: CellResults) -> bool:
    """Whether the sweep wants nothing more of a cell. A settled race can do without its unscored trials."""
    graded = [grades.scored for grades in cell.judges.values() if grades.judge.active]
    standing = cell.standing
    if standing and standing.status == "withdrawn":
        return True
    if standing and not standing.replay.race.is_over:
        return False
    if standing and standing.entrant is not None and standing.replay.race.pick is not None:
        return all(scored[cell.grades.scored].all() for scored in graded)
    return all(scored.all() for scored in graded)
