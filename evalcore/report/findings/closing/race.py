"""The closing sentences of a race. Its verdicts come from its rule, and never from an interval."""

import math
import shlex
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from evalcore.report.findings.closing import phrases
from evalcore.report.findings.closing.doubts import trouble_sentences
from evalcore.report.findings.closing.intervals import whether_search_helps_sentence
from evalcore.report.findings.closing.margin import large_margin_sentences
from evalcore.report.findings.closing.more_tasks import tasks_left_in_dataset
from evalcore.report.findings.closing.offers import Offers
from evalcore.report.findings.closing.paragraphs import Closing
from evalcore.report.findings.closing.recommendation import all_scored_zero
from evalcore.report.findings.closing.unmeasured import Unmeasured
from evalcore.report.findings.decision import Row
from evalcore.results.cells import CellResults
from evalcore.results.comparisons import pairs_of
from evalcore.results.judge_check import judge_problem
from evalcore.results.race import Replay
from evalcore.results.sweep import SweepResults, race_saving
from evalcore.text import dollars, listed, plural


class RaceFindings:
    """`cells` come best first."""

    def __init__(
        self,
        sweep: SweepResults,
        replay: Replay,
        cells: Sequence[CellResults],
        pairs: pd.DataFrame,
        offers: Offers,
    ) -> None:
        self._sweep = sweep
        self._settings = sweep.settings
        self._attempt = sweep.manifest.race_attempt
        self._replay = replay
        self._race = replay.race
        self._cells = list(cells)
        self._pairs = pairs
        self._offers = offers
        self._margin = phrases.margin_in_points(sweep.settings.margin)
        self._rows: dict[Any, Row] = sweep.summary.set_index("cell").to_dict("index")
        by_id = {cell.entry.id: cell for cell in cells}
        self._entrants = [by_id[cell.entry.id] for cell in replay.lineup.entrants]
        self._running = [cell for cell in cells if self._status(cell) in ("pick", "cleared", "running")]
        self._stopped_on = None if self._race.pick is None else self._entrants[self._race.pick]

    @property
    def pick(self) -> str | None:
        """The one to buy, unless something stands against it."""
        cell = self._stopped_on
        if cell is None or self._is_in_doubt() or self._all_scored_zero():
            return None
        return None if self._offers.too_slow([cell.label]) else cell.label

    @property
    def front(self) -> str:
        """The cell that the gaps are measured from."""
        return (self._stopped_on or self._running[0]).label

    def closing(self, unmeasured: Unmeasured) -> Closing:
        doubts = trouble_sentences(self._doubted_pairs())
        missing = unmeasured.sentences(self._cells)
        details = [*self._lift(), *self._saving(), *self._cautions()]
        cell = self._stopped_on
        if cell is None:
            return Closing(doubts + missing, " ".join(self._unsettled()), details)
        if self._all_scored_zero():
            labels = [entrant.label for entrant in self._entrants]
            return Closing(doubts + missing, " ".join(all_scored_zero(labels)), details)
        if self._is_in_doubt():
            return Closing(doubts + missing, self._in_doubt(cell), details)
        margin = large_margin_sentences(self._settings.margin, self._rows[cell.label]["score"])
        return Closing([], " ".join(self._settled(cell)), [*margin, *missing, *details])

    def _in_doubt(self, cell: CellResults) -> str:
        return (
            "No vendor can be recommended while that is in doubt. "
            f"The race stopped after {plural(self._race.tasks, 'task')}. As scored, {cell.label} is within "
            f"{self._margin} of the best, but that is not established."
        )

    def _settled(self, cell: CellResults) -> Iterator[str]:
        offers = self._offers
        settled = f"The race is settled after {plural(self._race.tasks, 'task')}"
        if offers.too_slow([cell.label]):
            yield (
                f"No vendor can be recommended yet. {settled}: it cleared {cell.label} "
                f"({offers.score(cell.label)}), which {offers.slowness(cell.label)}. "
                f"To race the others: {self._withdrawal([cell])}"
            )
            return
        choice = f"{cell.label}: {offers.offer(cell.label)}."
        if no_need := offers.no_need_to_search(self._front_against()):
            yield f"{no_need} If you need search all the same, pick {choice}"
        else:
            yield f"Pick {choice}"
        yield from offers.monthly_bill(cell.label)
        yield f"{settled}: {cell.label} is cleared, as within {self._margin} of the best."
        yield from self._whom_it_beat(cell)
        yield from offers.doubt_that_search_helps(self._front_against())
        yield from self._price(cell)

    def _whom_it_beat(self, cell: CellResults) -> Iterator[str]:
        verdicts = pairs_of(self._pairs, cell.label)["verdict"]
        dropped = [other.label for other in self._cells if self._status(other) == "dropped"]
        beaten = [label for label in dropped if verdicts.get(label) == "better"]
        others = [other.label for other in self._running if other is not cell]
        parts = []
        if beaten:
            parts.append(f"It clearly beats {listed(beaten)}.")
        if others:
            parts.append(f"It is not shown to be better than {listed(others)}.")
        if parts:
            yield " ".join(parts)

    def _price(self, cell: CellResults) -> Iterator[str]:
        prices = dict(zip(self._entrants, self._replay.prices(), strict=True))
        unpriced = [other.label for other in self._running if math.isnan(prices[other])]
        cheaper = [
            other.label for other in self._running if self._offers.price_ratio(other.label, cell.label) < 1
        ]
        verb = "costs" if len(cheaper) == 1 else "cost"
        if self._settings.race == "best":
            if cheaper:
                yield (
                    f"The pick ignores price, and {listed(cheaper)} {verb} less. To race on for the cheapest "
                    "that is good enough: evalcore resume FOLDER race=cheapest"
                )
        elif cell.label in unpriced:
            yield "Price played no part, since the race knew the cost of no vendor that was still running."
        elif cheaper:
            yield f"The race went by what was paid. At this report's prices, {listed(cheaper)} {verb} less."
        else:
            yield f"{cell.label} is the cheapest that was not dropped."
            if unpriced:
                yield f"That leaves out {listed(unpriced)}, whose cost the race did not know."

    def _unsettled(self) -> Iterator[str]:
        race = self._race
        running = listed([cell.label for cell in self._running])
        yield "No vendor can be recommended yet."
        yield f"The race is not settled after {plural(race.tasks, 'task')}. Still running: {running}."
        cleared = [cell for cell in self._running if cell.standing and cell.standing.note == "cleared"]
        if cleared:
            yield f"{cleared[0].label} is within {self._margin} of the best, but a cheaper one may be too."
        if race.held_up_by:
            holding = [self._entrants[entrant] for entrant in race.held_up_by]
            yield (
                "A cell that is not ranked holds it up. Fix the cause and resume, with redo=vendor_errors "
                f"for empty searches, or race without it: {self._withdrawal(holding)}"
            )
        elif race.is_over:
            yield self._how_to_go_on()
        else:
            yield from self._whom_it_waits_for()

    def _how_to_go_on(self) -> str:
        if tasks_left_in_dataset(self._running[0]) == 0:
            return "The dataset has no more tasks. Add some and resume, or choose a wider margin."
        if any(len(group) > 1 or group[0].group for group in self._replay.lineup.order):
            return (
                "Resume it with a larger limit. That may start a new attempt, since some tasks count as one."
            )
        return "It can go on with no penalty: resume it with a larger limit."

    def _whom_it_waits_for(self) -> Iterator[str]:
        behind = [self._entrants[entrant] for entrant in sorted(set(self._replay.waits_for.values()))]
        if len(behind) < len(self._running) and len(self._entrants) - len(behind) > 1:
            yield (
                f"Its next look waits for {listed([cell.label for cell in behind])}. "
                f"If that cannot be run: {self._withdrawal(behind)}"
            )

    def _lift(self) -> Iterator[str]:
        against = self._front_against()
        for cell in self._cells:
            if cell.is_baseline and cell.label in against:
                yield whether_search_helps_sentence(self.front, against[cell.label])

    def _saving(self) -> Iterator[str]:
        if not self._race.is_over:
            return
        cells = [cell for cell in self._cells if self._status(cell) != "withdrawn"]
        planned = sum(len(cell.as_planned.trials) for cell in cells)
        made = sum(int(cell.as_planned.trials["ran"].sum()) for cell in cells)
        if made < planned:
            saving = race_saving(self._sweep, cells)
            money = f", which saved about {dollars(saving.usd)}" if saving.usd > 0 else ""
            if saving.is_capped:
                money += ". The ceiling would have stopped a run of them all"
            yield f"It ran {made:,} of the {planned:,} trials that its limit allowed{money}."

    def _cautions(self) -> Iterator[str]:
        uncounted = sum(
            int(cell.as_planned.trials["ran"].sum()) - int(cell.trials["ran"].sum()) for cell in self._cells
        )
        if uncounted:
            yield f"The scores leave out {plural(uncounted, 'trial')} that ran past a last look."
        if self._stopped_on:
            yield (
                "Stopping early flatters the pick's score by a point or two, and its lead by more. "
                "For scores to publish, run a fixed size."
            )
        if self._attempt > 1:
            yield (
                f"This is attempt {self._attempt} at the race, since its judge, gold, repeats or tasks were "
                "changed. Each attempt is another chance of a wrong pick."
            )

    def _is_in_doubt(self) -> bool:
        return bool(self._doubted_pairs() or judge_problem(self._cells))

    def _doubted_pairs(self) -> list[tuple[CellResults, CellResults]]:
        """Those that the pick rests on or, if there is none, the drops."""
        if self._race.pick is not None:
            rivals = self._race.doubted_rivals(self._race.pick)
            return [(self._entrants[self._race.pick], self._entrants[rival]) for rival in rivals]
        pairs = []
        for entrant, drop in self._race.drops.items():
            if not drop.beyond_doubt_by:
                pairs.append((self._entrants[drop.by[0]], self._entrants[entrant]))
        return pairs

    def _all_scored_zero(self) -> bool:
        return not any(self._rows[cell.label]["score"] > 0 for cell in self._entrants)

    def _front_against(self) -> dict[Any, Row]:
        return pairs_of(self._pairs[self._pairs["complete"].astype(bool)], self.front).to_dict("index")

    def _withdrawal(self, cells: Sequence[CellResults]) -> str:
        names = [*(self._settings.withdraw or ()), *(cell.label for cell in cells)]
        return shlex.join(["evalcore", "resume", "FOLDER", f"withdraw={','.join(names)}"])

    def _status(self, cell: CellResults) -> str | None:
        return self._replay.status(cell.entry.id)
