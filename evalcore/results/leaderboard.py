"""One ranking of a sweep: its cells, their pairs, and the decision with all that the folder adds to it."""

import math
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import pandas as pd

from evalcore.contracts.solver import OTHER_OPTIONS
from evalcore.results import phrases
from evalcore.results.cells import CellResults, candidates
from evalcore.results.comparisons import gaps_of
from evalcore.results.costs import allowances
from evalcore.results.decision import Circumstances, Decision, RaceOutcome, decide
from evalcore.results.judge_check import judge_doubt
from evalcore.results.obstacles import Obstacle, unmeasured_sentences
from evalcore.results.preferences import Contest
from evalcore.results.race import Replay
from evalcore.results.summary import counts_correct_answers
from evalcore.settings import Settings
from evalcore.stats.intervals import FIRST_LOOK, FixedSize
from evalcore.store.manifest import LEAST_TASKS_OF_A_LOOK
from evalcore.text import excerpt, listed, plural


class Leaderboard:
    """`summary` and `comparisons` are those of the whole sweep."""

    def __init__(
        self,
        cells: Sequence[CellResults],
        summary: pd.DataFrame,
        comparisons: pd.DataFrame,
        obstacles: Mapping[CellResults, Obstacle],
        settings: Settings,
    ) -> None:
        labels = [cell.label for cell in cells]
        self.settings = settings
        self.gaps = gaps_of(cells)
        self.pairs = comparisons[comparisons["a"].isin(labels) & comparisons["b"].isin(labels)]
        self._cells = cells
        self._rows = summary.set_index("cell", drop=False).rename_axis(None).loc[labels]
        self._obstacles = obstacles

    @cached_property
    def cells(self) -> list[CellResults]:
        """Best first."""
        by_label = {cell.label: cell for cell in self._cells}
        return [by_label[label] for label in self.decision.table.index]

    @cached_property
    def decision(self) -> Decision:
        cells = self._cells
        table = self._rows.assign(
            model=[cell.entry.variants["model"] for cell in cells],
            is_baseline=[cell.is_baseline for cell in cells],
            unranked=[str(cell.unranked or "") for cell in cells],
            race_status=self._rows["race_status"].fillna(""),
            allowances=pd.Series(
                {cell.label: allowances(cell.entry, cell.trials, cell.calls) for cell in cells}
            ),
            usd_per_task=[cell.usd_per_added_task() for cell in cells],
        )
        largest = max(cells, key=lambda cell: len(cell.tasks))
        replay = cells[0].standing.replay if cells[0].standing else None
        circumstances = Circumstances(
            method=cells[0].method,
            score_phrase=self._score_phrase(),
            race=self._race_outcome(replay) if replay else None,
            next_method=_next_method(largest),
            tasks_run=len(largest.tasks),
            tasks_left=_tasks_left(largest),
            doubts=[*judge_doubt(cells), *self._length_doubt()],
            unmeasured=unmeasured_sentences(cells, self._obstacles),
            remarks=[*self._stale_gold(), *self._other_options()],
        )
        return decide(self.gaps, table, self.pairs, self.settings, circumstances)

    def _score_phrase(self) -> str:
        if self._cells[0].judge.pairing:
            return "a win rate of {}"
        scores = self._rows["score"].fillna(0)
        top = max(candidates(self._cells), key=lambda cell: scores[cell.label])
        return "{} right" if counts_correct_answers(top) else "a score of {}"

    def _race_outcome(self, replay: Replay) -> RaceOutcome:
        race = replay.race
        labels = [cell.label for cell in replay.lineup.entrants]
        doubted = {}
        for entrant, label in enumerate(labels):
            rivals = race.doubted_rivals(entrant) if race.cleared[entrant] else race.dropped_in_doubt()
            doubted[label] = [labels[rival] for rival in rivals if rival != entrant]
        is_settled = race.pick is not None
        return RaceOutcome(is_settled, doubted, "" if is_settled else self._how_to_race_on(replay, labels))

    def _how_to_race_on(self, replay: Replay, labels: list[str]) -> str:
        race = replay.race
        unsettled = f"The race is not settled after {plural(race.tasks, 'question')}"
        behind = race.held_up_by or sorted(set(replay.waits_for.values()))
        if race.held_up_by or 0 < len(behind) < race.running.sum() - 1:
            names = [labels[entrant] for entrant in behind]
            withdraw = f"withdraw={','.join([*(self.settings.withdraw or ()), *names])}"
            command = shlex.join(["evalcore", "resume", "FOLDER", withdraw])
            return f"{unsettled}, and waits for {listed(names)}. If that cannot be run: {command}"
        if not race.is_over:
            return f"{unsettled}. Go on with: evalcore resume FOLDER"
        if _tasks_left(self._cells[0]) == 0:
            return f"{unsettled}, and the dataset has no more. Add some, or choose a wider margin."
        limit = 2 * len(self._cells[0].as_planned.tasks)
        return f"{unsettled}. Go on with: evalcore resume FOLDER limit={limit}"

    def _length_doubt(self) -> Iterator[str]:
        """A lead in win rate that is gone once the sides are equally long."""
        judge = self._cells[0].judge
        ranked = [cell for cell in candidates(self._cells) if not cell.unranked]
        if judge.pairing is None or len(ranked) < 2:
            return
        first, second, *_ = sorted(ranked, key=lambda cell: -self._rows["score"][cell.label])
        lead = self._rows["score"][first.label] - self._rows["score"][second.label]
        contest = Contest(self._cells, judge.label)
        lead_left = contest.at_equal_length(first) - contest.at_equal_length(second)
        if contest.length_bias() and not math.isnan(lead_left) and lead_left < lead / 2 and lead > 0:
            yield (
                f"{contest.length_bias()} At equal length, {first.label} "
                f"{phrases.standing(round(lead_left, 3))} {second.label}."
            )

    def _stale_gold(self) -> Iterator[str]:
        stale: set[str] = set()
        for cell in self._cells:
            stale.update(cell.trials["task_id"][cell.trials["flags"].str.contains("against_gold")])
        if stale:
            yield (
                f"The gold of {plural(len(stale), 'question')} looks stale, which lowers every score. "
                "The report lists them. Correct it, and run: evalcore rejudge FOLDER"
            )

    def _other_options(self) -> Iterator[str]:
        found = [item for item in agent_warnings(self._cells).items() if item[0].startswith(OTHER_OPTIONS)]
        if found:
            warning, trials = max(found, key=lambda item: item[1])
            yield f"In {plural(trials, 'trial')}, {excerpt(warning, 400).rstrip('.')}."


def agent_warnings(cells: Sequence[CellResults]) -> Counter[str]:
    """What the gateway said of the user's own agent, with the number of trials. Each records it once."""
    trials: Counter[str] = Counter()
    for cell in cells:
        if cell.entry.own_model:
            calls = cell.calls
            for warnings in calls["warnings"][calls["used"] & (calls["kind"] == "tool")].dropna():
                trials.update(list(warnings))
    return trials


def _next_method(cell: CellResults) -> FixedSize:
    if not isinstance(cell.method, FixedSize):
        return FIRST_LOOK
    return FixedSize(cell.method.look + (len(cell.tasks) >= LEAST_TASKS_OF_A_LOOK))


def _tasks_left(cell: CellResults) -> int | None:
    """In its dataset. None if the folder does not say."""
    selected = len(cell.as_planned.tasks)
    if cell.entry.dataset_tasks is not None:
        return max(cell.entry.dataset_tasks - selected, 0)
    selection = cell.entry.selection
    if (selection.start, selection.end, selection.ids) != (None, None, None) or selection.limit == "auto":
        return None
    return 0 if selection.limit is None or selection.limit > selected else None
