"""The recommendation where there is a pick: its price, and how it stands against each rival."""

from collections.abc import Iterator, Sequence

from evalcore.report.findings.closing import phrases
from evalcore.report.findings.closing.more_tasks import further_test, what_settling_takes
from evalcore.report.findings.closing.offers import Offers
from evalcore.report.findings.decision import Decision
from evalcore.results.comparisons import pairs_of
from evalcore.text import listed, plural

_MOST_RIVALS = 3  # that get a sentence each
_WIDE_GAP = 2  # margins; beyond it, "too close to call" would be untrue


class Pick:
    def __init__(self, decision: Decision, offers: Offers, leader: str, pick: str) -> None:
        self._decision = decision
        self._offers = offers
        self._leader = leader
        self._pick = pick
        self._margin = phrases.margin_in_points(decision.settings.margin)
        pairs = pairs_of(decision.tested_pairs, pick).to_dict("index")
        self._against = {rival: pairs[rival] for rival in decision.candidates if rival in pairs}
        self._tied = [rival for rival in self._against if self._is_tied(rival)]
        self._test = further_test(decision)

    def sentences(self) -> list[str]:
        return [
            *self._opening(),
            *self._offers.monthly_bill(self._pick),
            *self._why_not_the_leader(),
            *self._ties(),
            *self._whom_it_beats(),
            *self._close_rivals(),
            *self._unpriced(),
            *self._offers.doubt_that_search_helps(self._decision.leader_against),
        ]

    def _opening(self) -> Iterator[str]:
        choice = f"{self._pick}: {self._offers.offer(self._pick)}."
        is_all_open = all(pair["verdict"] == "undecided" for pair in self._against.values())
        if no_need := self._offers.no_need_to_search(self._decision.leader_against):
            yield f"{no_need} If you need search all the same, pick {choice}"
        elif is_all_open and self._pick == self._leader:
            yield f"There is no clear winner yet. If you must choose now, pick {choice}"
        else:
            yield f"Pick {choice}"

    def _why_not_the_leader(self) -> Iterator[str]:
        leader = self._leader
        if self._pick == leader or leader in self._tied:
            return
        top_scorer = f"the top scorer, {leader} ({self._offers.score(leader)})"
        close = f"It is shown to be within {self._margin} of {top_scorer}"
        if not self._offers.is_fast_enough(leader):
            yield f"{close}, which {self._offers.slowness(leader)}."
        elif costs := self._offers.costs(self._pick, leader):
            yield f"{close}, and {costs}."
        else:
            yield f"{close}."

    def _ties(self) -> Iterator[str]:
        if not self._tied:
            return
        ratios = [self._offers.price_ratio(rival, self._pick) for rival in self._tied]
        tie = f"It ties with {listed(self._tied)}"
        for_what = self._offers.for_what(self._pick, *self._tied)
        if all(ratio == 1 for ratio in ratios):
            yield f"{tie}, at the same price{for_what}."
        elif len(ratios) == 1 and ratios[0] > 1:
            yield f"{tie}, and {self._offers.costs(self._pick, self._tied[0])}."
        elif all(ratio > 1 for ratio in ratios):
            yield f"{tie}, and is the cheapest of them{for_what}."
        else:
            yield f"{tie}."
        yield from self._offers.too_slow(self._tied)
        still_open = [rival for rival in self._tied if self._against[rival]["verdict"] == "undecided"]
        if still_open:
            tasks = plural(self._against[still_open[0]]["tasks"], "task")
            yield f"A tie on {tasks} can still hide a gap that matters{self._what_settles(still_open)}."

    def _whom_it_beats(self) -> Iterator[str]:
        beaten = [rival for rival in self._others() if self._against[rival]["verdict"] == "better"]
        subject = "It" if self._pick == self._leader and not self._tied else self._pick
        if beaten:
            yield f"{subject} clearly beats {listed(beaten)}."

    def _close_rivals(self) -> Iterator[str]:
        close = [rival for rival in self._others() if self._against[rival]["verdict"] != "better"]
        close.sort(key=lambda rival: self._test is None or rival != self._test.rival)
        for rival in close[:_MOST_RIVALS]:
            yield f"{rival} {self._standing(rival)}{self._its_cost(rival)}{self._what_settles([rival])}."
        if rest := close[_MOST_RIVALS:]:
            yield f"{self._pick} is not shown to beat {listed(rest)} either."

    def _standing(self, rival: str) -> str:
        pair = self._against[rival]
        if not pair["tasks"]:
            return f"has no task in common with {self._pick}"
        if pair["caveat"]:
            return f"has no reliable verdict against {self._pick}"
        if pair["verdict"] == "equivalent":
            return f"is as good, within {self._margin}"
        if pair["verdict"] == "worse":
            return f"beats {self._pick} by {phrases.round_points(-pair['diff'])}"
        if abs(pair["diff"]) <= _WIDE_GAP * self._decision.settings.margin:
            return "is too close to call"
        gap = phrases.round_points(abs(pair["diff"]))
        side = "less" if pair["diff"] > 0 else "more on the tasks that they share"
        return f"scored {gap} {side}, which could be chance on {plural(pair['tasks'], 'task')}"

    def _its_cost(self, rival: str) -> str:
        if not self._offers.is_fast_enough(rival):
            return f", but it {self._offers.slowness(rival)}"
        costs = self._offers.costs(rival, self._pick)
        if not costs:
            return ""
        return f", and {costs}" if "," in self._standing(rival) else f" and {costs}"

    def _what_settles(self, rivals: Sequence[str]) -> str:
        test = self._test
        if test is None or test.rival not in rivals or self._pick != self._leader:
            return ""
        return f"; {what_settling_takes(test)}"

    def _unpriced(self) -> Iterator[str]:
        unpriced = [label for label in self._decision.shortlist if label not in self._decision.prices]
        others = [label for label in unpriced if label != self._pick]
        if others:
            yield f"The cost of {listed(others)} is unknown, and could change the pick."

    def _others(self) -> list[str]:
        return [rival for rival in self._against if rival != self._leader and rival not in self._tied]

    def _is_tied(self, rival: str) -> bool:
        pair = self._against[rival]
        has_same_rank = self._decision.share_a_rank(self._pick, rival)
        return bool(has_same_rank and pair["diff"] == 0 and not pair["caveat"])
