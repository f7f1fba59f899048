"""What more tasks would do for an ordinary run, what extending it has cost, and what a race would save."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from evalcore.report.findings.closing import phrases
from evalcore.report.findings.decision import Decision
from evalcore.results.cells import CellResults, group_gaps
from evalcore.results.race import Replay
from evalcore.results.rankings import lineups
from evalcore.results.sweep import SweepResults
from evalcore.stats.intervals import FixedSize
from evalcore.stats.power import tasks_needed
from evalcore.store.manifest import LEAST_TASKS_OF_A_LOOK
from evalcore.text import dollars, plural

_LOOK_THAT_ADVISES_A_RACE = 3
_LEAST_SHARE_SAVED = 0.4
_LEAST_USD_SAVED = 1


class FurtherTest(NamedTuple):
    """What would settle the leader against a rival."""

    rival: str
    tasks: int  # more, however close they are
    usd: float  # for the two; NaN if unknown
    tasks_at_the_gap_seen: int | None  # if that is far fewer
    tasks_left: int | None  # in the dataset, if that is known

    def dataset_has(self, tasks: int) -> bool:
        """True where its size is not known."""
        return self.tasks_left is None or self.tasks_left >= tasks


def further_test(decision: Decision) -> FurtherTest | None:
    """Against the best of the rivals that are undecided."""
    if decision.leader is None or decision.has_doubts:  # new tasks would not lift them
        return None
    undecided = decision.rivals_with_verdict("undecided")
    with_shared_tasks = [label for label in undecided if decision.leader_against[label]["tasks"]]
    if not with_shared_tasks:
        return None
    a = decision.cells[decision.leader]
    b = decision.cells[with_shared_tasks[0]]
    differences = group_gaps(a, b)
    done = len(differences)
    needed = tasks_needed(differences, decision.settings.margin, len(decision.tested_pairs), _next_level(a))

    more = phrases.rounded_up(max(needed.at_any_gap - done, done / 10))
    if_gap_is_real = phrases.rounded_up(max(needed.at_the_gap_seen - done, done / 10))
    is_far_fewer = differences.mean() != 0 and if_gap_is_real <= more / 2
    return FurtherTest(
        rival=b.label,
        tasks=more,
        usd=more * (a.usd_per_added_task() + b.usd_per_added_task()),
        tasks_at_the_gap_seen=if_gap_is_real if is_far_fewer else None,
        tasks_left=tasks_left_in_dataset(a),
    )


def what_settling_takes(test: FurtherTest) -> str:
    """For the recommendation, to follow a semicolon. `test.tasks` must not pass for the likely need."""
    if test.tasks_at_the_gap_seen is None and test.dataset_has(test.tasks):
        testing = (
            f"{phrases.rough_dollars(test.usd)} more of testing"
            if test.usd > 0
            else plural(test.tasks, "more task")
        )
        return f"about {testing} would likely settle it"

    price = f" ({phrases.rough_dollars(test.usd)})" if test.usd > 0 else ""
    if test.tasks_at_the_gap_seen is None:
        need = f"{plural(test.tasks, 'more task')}{price} at worst"
    else:
        if_true = f"{plural(test.tasks_at_the_gap_seen, 'more task')} if the gap seen is the true one"
        need = f"{if_true}, and {test.tasks:,}{price} at worst"
    text = f"settling it would take about {need}"
    if test.tasks_left is not None:
        text += (
            f". The dataset has {test.tasks_left:,} more" if test.tasks_left else ". The dataset has no more"
        )
    if test.tasks_at_the_gap_seen and test.dataset_has(test.tasks_at_the_gap_seen):
        text += ". A race stops once the choice is settled: resume it with race=best and a larger limit"
    return text


def what_would_settle_it(decision: Decision, leader: str) -> list[str]:
    test = further_test(decision)
    if test is None:
        return []
    cost = phrases.rough_cost_for_two(test.usd)
    parts = [
        f"About {plural(test.tasks, 'more task')} would settle {leader} against {test.rival}, {cost}.",
        "That is enough four times in five, however close they are.",
    ]
    if test.tasks_at_the_gap_seen:
        parts.append(
            f"If the gap seen so far is the true one, about {test.tasks_at_the_gap_seen:,} would do."
        )
    if test.tasks_left == 0:
        parts.append("The dataset has no more tasks.")
    elif not test.dataset_has(test.tasks):
        parts.append(f"The dataset has only {test.tasks_left:,} more.")
    return [" ".join(parts)]


def tasks_left_in_dataset(cell: CellResults) -> int | None:
    """None if the folder does not say."""
    selected = len(cell.as_planned.tasks)
    if cell.entry.dataset_tasks is not None:
        return max(cell.entry.dataset_tasks - selected, 0)
    selection = cell.entry.selection
    if (selection.start, selection.end, selection.ids) != (None, None, None) or selection.limit == "auto":
        return None
    return 0 if selection.limit is None or selection.limit > selected else None


def extension_sentences(cells: Sequence[CellResults]) -> list[str]:
    look = max(_look(cell) for cell in cells)
    if look == 1:
        return []
    times = "once" if look == 2 else f"{look - 1} times"
    sentences = [
        f"This run was extended {times}, so to keep false winners rare it is tested at "
        f"{100 * FixedSize(look).level:.3g}% in place of 5%, and its intervals are widened to match."
    ]
    if look >= _LOOK_THAT_ADVISES_A_RACE:
        sentences.append("A race can be extended with no such penalty: resume it with race=best.")
    return sentences


def race_suggestion(sweep: SweepResults, decision: Decision) -> list[str]:
    """Goes by the race that these very scores would have run."""
    cells = list(decision.cells.values())
    if decision.unconfirmed_rivals or not all(cell.is_complete() for cell in cells):
        return []
    if cells[0].judge.pairing:  # a race would judge other pairs
        return []
    usd_per_task = {cell.entry.id: cell.usd_per_added_task() for cell in cells}
    whole_usd = sum(usd_per_task[cell.entry.id] * cell.index.group_count for cell in cells)
    if whole_usd < _LEAST_USD_SAVED:
        return []
    settings = sweep.settings.model_copy(update={"race": "best", "withdraw": None})
    for lineup in lineups(cells, settings):
        replay = Replay(lineup, sweep.store, settings)
        race = replay.race
        if race.pick is None or race.doubted_rivals(race.pick):
            continue
        spared = {cell_id: race.most_tasks - replay.places_needed(cell_id) for cell_id in usd_per_task}
        share_saved = sum(spared.values()) / (race.most_tasks * len(cells))
        saved_usd = sum(spared[cell_id] * usd for cell_id, usd in usd_per_task.items())
        if share_saved < _LEAST_SHARE_SAVED or saved_usd < _LEAST_USD_SAVED:
            continue
        money = "" if math.isnan(saved_usd) else f", saving about {dollars(saved_usd)}"
        pick = lineup.entrants[race.pick].entry.label
        saving = f"{share_saved:.0%} fewer trials{money}"
        return [f"Next time, try race=best: it would have picked {pick} with {saving}."]
    return []


def _look(cell: CellResults) -> int:
    return cell.method.look if isinstance(cell.method, FixedSize) else 1


def _next_level(cell: CellResults) -> float:
    """Of the test that the run would get if it were extended."""
    is_a_look = len(cell.tasks) >= LEAST_TASKS_OF_A_LOOK
    return FixedSize(_look(cell) + 1 if is_a_look else _look(cell)).level
