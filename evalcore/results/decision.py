"""One ranking, one decision: which cell to use, whether that is established, and the few words that say so.

Among the cells within the limits, choose the cheapest that scores within half the margin of the top, or is
shown to be within the margin. It is a *pick* if it is shown to be within the margin of every rival, with
nothing in doubt. Otherwise it is a *best guess*. In a settled race, choose the cheapest of those cleared.

`decide` is a pure function of frames, so it serves a sweep's folder and anyone's table of scores alike.
"""

import math
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evalcore.results import phrases
from evalcore.results.doubt import REMEDIES, Doubt
from evalcore.results.gaps import Gaps
from evalcore.settings import Settings
from evalcore.stats.correction import corrected_comparison
from evalcore.stats.intervals import FIRST_LOOK, Estimate, FixedSize, Method
from evalcore.stats.power import tasks_to_clear
from evalcore.text import dollars, listed, plural

WHOLE_COST = "cost_per_1000_tasks_usd"
SEARCH_COST = "search_cost_per_1000_tasks_usd"

_FIGURES = ["corrected_score", WHOLE_COST, SEARCH_COST, "wait_ms_p95", "task_seconds_p95", "usd_per_task"]
_USUAL_FACTS = {
    "is_baseline": False,
    "unranked": "",
    "race_status": "",
    "latency_trusted": True,
    "model": "",
    "allowances": None,  # its vendors' monthly terms
}


@dataclass(frozen=True)
class Decision:
    pick: str | None
    """The label of the cell to use. None if there is nothing to choose, or nothing to choose between."""
    is_established: bool
    """False for a best guess."""
    recommendation: str
    details: tuple[str, ...] = ()
    """What puts it in doubt or would settle it, each with its next command."""
    table: pd.DataFrame = field(default_factory=pd.DataFrame, compare=False, repr=False)
    """The cells' figures by label, best first."""

    @property
    def text(self) -> str:
        return "\n".join([self.recommendation, *self.details])

    @property
    def kind(self) -> str:
        """As the summary's `pick` column has it."""
        if self.pick is None:
            return ""
        return "pick" if self.is_established else "best guess"

    def __str__(self) -> str:
        return self.text


class RaceOutcome(NamedTuple):
    is_settled: bool
    doubted_rivals: Mapping[str, Sequence[str]]  # for each entrant, those that doubtful trials could raise
    next_step: str  # if it is not settled


class Circumstances(NamedTuple):
    """What the frames do not hold."""

    method: Method = FIRST_LOOK
    score_phrase: str = "{} right"
    race: RaceOutcome | None = None
    next_method: FixedSize = FIRST_LOOK  # if tasks were added
    tasks_run: int | None = None  # None where there is no folder to resume
    tasks_left: int | None = None  # in the dataset, if that is known
    doubts: Sequence[str] = ()  # sentences, each of which makes any choice a best guess
    unmeasured: Sequence[str] = ()  # sentences on why trials have no score
    remarks: Sequence[str] = ()


def decide(
    gaps: Gaps, cells: pd.DataFrame, pairs: pd.DataFrame, settings: Settings, circumstances: Circumstances
) -> Decision:
    """`cells` has a ranking's rows of the summary by label, and `pairs` its rows of the comparisons."""
    choice = _Choice(gaps, cells, settings, circumstances)
    words = _Words(choice, pairs)
    details = (*circumstances.doubts, *circumstances.unmeasured, *words.details(), *circumstances.remarks)
    return Decision(choice.label, choice.is_established, words.recommendation(), details, choice.table)


def monthly_bills(table: pd.DataFrame, column: str, tasks: int) -> "pd.Series[float]":
    """From a decision's table, at the price in one of its columns."""
    free_usd = [
        sum(each.usd_per_task * min(each.free_tasks, tasks) for each in terms or () if each.free_tasks)
        for terms in table["allowances"]
    ]
    return (table[column] * tasks / 1000 - free_usd).round(9).clip(lower=0)


def _without_void_prices(table: pd.DataFrame, tasks: int | None) -> pd.DataFrame:
    """Past a keyless tier's limit, the price is not known."""
    is_void = [any((tasks or 0) > each.most_tasks for each in terms or ()) for terms in table["allowances"]]
    return table.assign(
        **{
            name: table[name].mask(pd.Series(is_void, table.index, dtype=bool))
            for name in (WHOLE_COST, SEARCH_COST)
        }
    )


class _Limit(NamedTuple):
    setting: str
    most: float
    figures: "pd.Series[float]"  # NaN where unknown
    at_least: "pd.Series[float]"
    unit: str  # a format

    def __str__(self) -> str:
        return f"{self.setting}={self.most:g}"


class _Choice:
    """The rule. It holds no wording."""

    def __init__(self, gaps: Gaps, cells: pd.DataFrame, settings: Settings, facts: Circumstances) -> None:
        self.gaps = gaps
        self.settings = settings
        self.margin = settings.margin
        self.facts = facts
        self.table = _without_void_prices(_best_first(cells), settings.monthly_tasks)
        self.candidates = self.table[self.table["is_candidate"] & (self.table["unranked"] != "withdrawn")]
        self.limits = list(_limits(self.candidates, settings))
        self.over = {
            str(label): limit
            for limit in self.limits
            for label in self.candidates.index[limit.at_least > limit.most]
        }
        self.contenders = self.candidates.drop(index=list(self.over))
        self.ranked = self.contenders[(self.contenders["unranked"] == "") & self.contenders["score"].notna()]
        self.is_corrected = bool(self.ranked["corrected_score"].notna().all())

    @cached_property
    def prices(self) -> "pd.Series[float]":
        """Under one model with no known price, search alone tells the cells apart."""
        by_search = self.ranked[WHOLE_COST].isna().all() and self.ranked["model"].nunique() <= 1
        return self.table[SEARCH_COST if by_search else WHOLE_COST]

    @cached_property
    def label(self) -> str | None:
        if len(self.candidates) < 2 or not self.ranked["score"].any():
            return None
        running = self.ranked[self.ranked["race_status"] != "dropped"]
        labels = list((self.ranked if running.empty else running).index)
        behind = self.gap([(labels[0], label) for label in labels], self.facts.method)
        is_close = (behind.mean.round(10) <= self.margin / 2) | (behind.high < self.margin)
        options = pd.DataFrame({"price": self.prices[labels], "behind": behind.mean.round(10)})
        eligible = options.loc[self.cleared] if self.cleared else options[is_close]
        return str(eligible.sort_values(["price", "behind"], kind="stable").index[0])

    @cached_property
    def cleared(self) -> list[str]:
        """By a race that is settled."""
        is_settled = self.facts.race is not None and self.facts.race.is_settled
        return list(self.ranked.index[self.ranked["race_status"] == "cleared"]) if is_settled else []

    @cached_property
    def rivals(self) -> list[str]:
        """Best first, and with those that are not ranked, since one of them may be the best."""
        return [label for label in self.contenders.index if label != self.label]

    @cached_property
    def pairs(self) -> list[tuple[str, str]]:
        return [(str(self.label), rival) for rival in self.rivals]

    @cached_property
    def leads(self) -> Estimate:
        """Over each rival."""
        return self.gap(self.pairs, self.allowing_for_rivals(self.facts.method))

    @cached_property
    def open_rivals(self) -> list[str]:
        """The ranked ones that could still be better by the margin."""
        if self.cleared:
            return []
        is_open = ~(self.leads.low > -self.margin)
        return [rival for rival in self._among_rivals(is_open) if rival in self.ranked.index]

    @cached_property
    def doubted_rivals(self) -> list[str]:
        """Those against which the doubtful trials could have decided.

        They could if they decide whether the choice is within the margin, or could undo its lead.
        """
        if self.facts.race:
            return list(self.facts.race.doubted_rivals[str(self.label)])
        if not self.gaps.has_doubt and len(self.ranked) == len(self.contenders):
            return []
        method = self.allowing_for_rivals(self.facts.method)
        as_scored, _ = method.gap_and_p_value(self.gaps.as_scored(self.pairs))
        worst, best = (method.gap_and_p_value(end)[0] for end in self.gaps.extremes(self.pairs))
        holds_at_worst = worst.low > -self.margin
        decides = holds_at_worst != (best.low > -self.margin)
        undoes_lead = (as_scored.mean - worst.mean >= self.margin / 2) & (worst.mean < self.margin / 2)
        is_unranked = ~np.isin(self.rivals, list(self.ranked.index))
        return self._among_rivals(decides | undoes_lead | (is_unranked & ~(worst.low > 0)))

    @cached_property
    def unchecked_limits(self) -> list[_Limit]:
        return [limit for limit in self.limits if pd.isna(limit.figures[str(self.label)])]

    @property
    def is_established(self) -> bool:
        if self.label is None or self.facts.doubts or (self.facts.race and not self.cleared):
            return False
        return not (self.open_rivals or self.doubted_rivals or self.unchecked_limits)

    def gap(self, pairs: list[tuple[str, str]], method: Method) -> Estimate:
        """As a person's labels correct it, where they do."""
        differences = self.gaps.as_scored(pairs)
        gap, _ = method.gap_and_p_value(differences)
        if not (self.is_corrected and isinstance(method, FixedSize)):
            return gap
        fit = corrected_comparison(differences, self.gaps.as_labelled(pairs), self.margin, method)
        ends = np.where(np.isnan(fit.diff), gap[1:], (fit.diff, fit.ci_low, fit.ci_high))
        return Estimate(gap.tasks, *ends)

    def allowing_for_rivals(self, method: Method) -> Method:
        """A wrong pick takes one of the others to pass against the best, so each gets a share of the 5%.

        The test is one-sided, and never more lenient than the 95% interval that the tables show.
        """
        if not isinstance(method, FixedSize):
            return method
        return FixedSize(method.look, shared_by=max(len(self.rivals) / 2, 1))

    def _among_rivals(self, holds: Sequence[bool] | np.ndarray) -> list[str]:
        return [rival for rival, is_so in zip(self.rivals, holds, strict=True) if is_so]


def _best_first(cells: pd.DataFrame) -> pd.DataFrame:
    """Of equal scores the cheaper comes first, and of those that a race dropped, the latest.

    The no-search baseline is a candidate only where no cell searches. Labels correct all scores or none.
    """
    lacking: dict[str, Any] = dict.fromkeys(_FIGURES, math.nan) | _USUAL_FACTS
    table = cells.assign(**{name: value for name, value in lacking.items() if name not in cells})
    table["is_candidate"] = ~table["is_baseline"] | bool(table["is_baseline"].all())
    is_ranked = table["is_candidate"] & (table["unranked"] == "") & table["score"].notna()
    if table["corrected_score"][is_ranked].isna().any():
        table["corrected_score"] = math.nan
    is_dropped = table["race_status"] == "dropped"
    scores = table["corrected_score"].fillna(table["score"]).round(10)
    table["place"] = scores[is_ranked & ~is_dropped].rank(method="min", ascending=False)
    keys = {
        "is_no_candidate": ~table["is_candidate"],
        "is_unranked": ~is_ranked,
        "place": table["place"],
        "left_early": -table["tasks_with_score"],
        "low": -scores,
        "price": table[WHOLE_COST],
        "search_price": table[SEARCH_COST],
    }
    return table.loc[pd.DataFrame(keys).sort_values(list(keys), kind="stable").index]


def _limits(cells: pd.DataFrame, settings: Settings) -> Iterator[_Limit]:
    """A figure that is unknown rules nothing out. Nor does a time that this machine was too busy to take."""
    if (most := settings.max_cost_per_1000_usd) is not None:
        at_least = cells[WHOLE_COST].fillna(cells[SEARCH_COST]).round(9)
        yield _Limit("max_cost_per_1000_usd", most, cells[WHOLE_COST], at_least, "${:,.2f}")
    if (most := settings.max_latency_ms) is not None:
        wait_ms = cells["wait_ms_p95"].where(cells["latency_trusted"]).mask(cells["is_baseline"], 0)
        yield _Limit("max_latency_ms", most, wait_ms, wait_ms, "{:,.0f} ms")
    if (most := settings.max_task_seconds) is not None:
        seconds = cells["task_seconds_p95"].where(cells["latency_trusted"])
        yield _Limit("max_task_seconds", most, seconds, seconds, "{:,.3g} s")


class _Words:
    """Commands name the folder as FOLDER, since a report may be shared."""

    def __init__(self, choice: _Choice, pairs: pd.DataFrame) -> None:
        self._choice = choice
        self._facts = choice.facts
        self._table = choice.table
        self._margin = phrases.points(choice.margin)
        self._pairs = pairs

    def recommendation(self) -> str:
        label = self._choice.label
        if label is None:
            return self._no_choice()
        opening = f"Pick {label}:" if self._choice.is_established else f"Best guess: {label}, with"
        offer = f"{opening} {self._offer(label)}."
        if no_need := self._no_need_to_search(label):
            offer = f"{no_need} If you want search all the same, {offer[0].lower()}{offer[1:]}"
        return " ".join([offer, *self._against_the_nearest(label)])

    def details(self) -> Iterator[str]:
        choice = self._choice
        if choice.label is None:
            if choice.ranked["score"].any():
                yield from self._doubt_that_search_helps(str(choice.ranked.index[0]))
            if self._facts.race and self._facts.race.next_step:
                yield self._facts.race.next_step
            return
        yield from self._doubtful_trials()
        yield from self._limits(choice.label)
        yield from self._what_would_settle_it()
        yield from self._doubt_that_search_helps(choice.label)
        yield from self._unpriced(choice.label)

    def _no_choice(self) -> str:
        choice = self._choice
        if choice.contenders.empty and choice.over:
            top = str(choice.candidates.index[0])
            return f"No pick: nothing is within your limits. {self._over_its_limit(top)}"
        if choice.ranked.empty and (choice.contenders["unranked"] == "").any():
            return (
                "No pick: no question has the gold that the judge needs. "
                "Add it or choose another judge, and run: evalcore rejudge FOLDER"
            )
        if choice.ranked.empty:
            return "No pick: too little was measured."
        if not choice.ranked["score"].any():
            check = " Check the judge and the gold with: evalcore show FOLDER TASK"
            return f"No pick: {listed(list(choice.ranked.index))} scored 0%." + check * self._has_folder
        label = str(choice.ranked.index[0])
        sentences = [f"{label} has no rival: {self._offer(label)}.", self._no_need_to_search(label)]
        return " ".join(sentences).strip()

    @property
    def _has_folder(self) -> bool:
        return self._facts.tasks_run is not None

    def _score(self, label: str) -> str:
        corrected = self._table["corrected_score"][label]
        if pd.notna(corrected):
            return self._facts.score_phrase.format(phrases.percent(corrected)) + " by your labels"
        return self._facts.score_phrase.format(phrases.percent(self._table["score"][label]))

    def _offer(self, label: str) -> str:
        limit = min(self._table["allowances"][label] or (), key=lambda each: each.most_tasks, default=None)
        if limit is None or math.isinf(limit.most_tasks):
            return self._score_and_price(label)
        tasks = plural(round(limit.most_tasks), "question")
        return f"{self._score_and_price(label)} (the price of {limit.vendor} holds up to {tasks} a month)"

    def _score_and_price(self, label: str) -> str:
        is_whole = pd.notna(self._table[WHOLE_COST][label])
        column, for_what = (WHOLE_COST, "") if is_whole else (SEARCH_COST, " for search alone")
        usd = self._table[column][label]
        if pd.isna(usd):
            return f"{self._score(label)}, at an unknown cost"
        if usd == 0 and not for_what:
            return f"{self._score(label)}, at no cost"
        volume = self._choice.settings.monthly_tasks
        monthly = (
            f", or {phrases.bill(monthly_bills(self._table, column, volume)[label])} a month"
            if volume
            else ""
        )
        return f"{self._score(label)}, at {dollars(usd)} per 1,000{for_what}{monthly}"

    def _against_the_nearest(self, label: str) -> Iterator[str]:
        choice = self._choice
        rival = next((rival for rival in choice.rivals if rival in choice.ranked.index), None)
        if rival is None:
            return
        lead = round(float(choice.leads.mean[choice.rivals.index(rival)]), 10)
        is_doubted = rival in choice.doubted_rivals or bool(self._facts.doubts)
        shared = choice.leads.tasks[choice.rivals.index(rival)]
        is_on_fewer = shared < self._table["tasks_with_score"][[label, rival]].max()
        where = f" on the {plural(int(shared), 'question')} that both have" if is_on_fewer else ""
        if math.isnan(lead):
            yield f"It has no question in common with {rival}."
        elif self._verdict(label, rival) == "better" and not is_doubted:
            yield f"It beats {rival} by {phrases.points(lead)}{where}."
        else:
            subject = "As scored, it" if is_doubted else "It"
            costs = phrases.relative_cost(choice.prices[label], choice.prices[rival])
            price = f", and costs {costs}" if costs else ""
            yield f"{subject} {phrases.standing(lead)} {rival}{where}{price}."
            if choice.is_established:
                yield f"It is shown to be within {self._margin} of the best."

    def _verdict(self, label: str, other: str) -> str:
        pairs = self._pairs
        for a, b, turned in ((label, other, {}), (other, label, {"better": "worse", "worse": "better"})):
            for pair in pairs[(pairs["a"] == a) & (pairs["b"] == b)].to_dict("records"):
                verdict = str(pair["corrected_verdict"] or pair["verdict"])
                return turned.get(verdict, verdict)
        return ""

    def _doubtful_trials(self) -> Iterator[str]:
        """The commonest cause, which has one remedy. `unmeasured` explains the trials that have no score."""
        choice = self._choice
        if not choice.doubted_rivals:
            return
        ranked = self._table.index[self._table["unranked"] == ""]
        trials = choice.gaps.trials
        trials = trials[trials["cell"].isin(ranked.intersection([choice.label, *choice.doubted_rivals]))]
        doubtful = trials[~trials["doubt"].isin(["", Doubt.UNSCORED])]
        if doubtful.empty:
            yield f"Until then, {listed(choice.doubted_rivals)} could still be the better choice."
            return
        doubt = Doubt(doubtful["doubt"].mode()[0])
        counts = doubtful["cell"][doubtful["doubt"] == doubt].value_counts()
        whose = listed([f"{plural(count, 'trial')} of {label}" for label, count in counts.items()])
        cause, override, advice = REMEDIES[doubt]
        remedy = advice if override is None else f"Run: evalcore resume FOLDER {override}".strip()
        yield f"{whose} {cause}, which could change the decision. {remedy}"

    def _limits(self, label: str) -> Iterator[str]:
        choice = self._choice
        scores = self._table["corrected_score"].fillna(self._table["score"])
        lead = (scores - scores[label]).round(10)
        is_a_bargain = (choice.prices < choice.prices[label]) & (lead >= -choice.margin / 2)
        passed_over = [other for other in lead.index[(lead > 0) | is_a_bargain] if other in choice.over]
        if passed_over:
            yield self._over_its_limit(passed_over[0])
        for limit in choice.unchecked_limits:
            if limit.setting == "max_cost_per_1000_usd":
                yield f"Its cost is not fully known, so it may be over {limit}."
            else:
                yield f"It could not be timed reliably, so it may be over {limit}."

    def _over_its_limit(self, label: str) -> str:
        limit = self._choice.over[label]
        score = f" ({self._score(label)})" if pd.notna(self._table["score"][label]) else ""
        return f"{label}{score} is over {limit}, at {limit.unit.format(limit.at_least[label])}."

    def _what_would_settle_it(self) -> Iterator[str]:
        """More tasks lift no doubt, so they are asked for only if some rival is open without one."""
        choice = self._choice
        race = self._facts.race
        if race and not race.is_settled:
            yield race.next_step
        elif race and not choice.cleared:
            names = ",".join([*(choice.settings.withdraw or ()), *choice.over])
            command = shlex.join(["evalcore", "resume", "FOLDER", f"withdraw={names}"])
            yield f"The race cleared nothing within your limits. To race the rest: {command}"
        elif set(choice.open_rivals) - set(choice.doubted_rivals) and not self._facts.doubts:
            yield f"{listed(choice.open_rivals)} could still be {self._margin} better. {self._more_tasks()}"

    def _more_tasks(self) -> str:
        choice = self._choice
        facts = self._facts
        if choice.is_corrected:
            return "More labels would narrow that: evalcore label FOLDER"
        differences = choice.gaps.as_scored([(str(choice.label), rival) for rival in choice.open_rivals])
        done = np.isfinite(differences).sum(axis=1)
        if not done.all():
            return "Run them on the same questions."
        method = FixedSize(facts.next_method.look, max(len(choice.rivals) / 2, 1))
        needed = tasks_to_clear(differences, choice.margin, method.level)
        more = phrases.rounded_up(np.maximum(needed - done, done / 10).max())
        usd = more * self._table["usd_per_task"].sum(skipna=False)
        price = f" ({phrases.rough_dollars(usd)})" if usd > 0 else ""
        sentence = f"About {plural(more, 'more question')}{price} should settle it"
        if facts.tasks_left is not None and facts.tasks_left < more:
            left = f"only {facts.tasks_left:,}" if facts.tasks_left else "no"
            return f"{sentence}, but the dataset has {left} more."
        if facts.tasks_run is None:
            return f"{sentence}."
        return f"{sentence}: evalcore resume FOLDER limit={facts.tasks_run + more}"

    @cached_property
    def _baseline(self) -> str | None:
        """The best that has a rank."""
        table = self._table
        return next(iter(table.index[~table["is_candidate"] & (table["unranked"] == "")]), None)

    def _no_need_to_search(self, label: str) -> str:
        verdict = self._verdict(label, self._baseline) if self._baseline else ""
        how_well = {"worse": "better", "equivalent": "as well"}.get(verdict)
        if not (how_well and self._baseline):
            return ""
        return f"The model does {how_well} with no search ({self._score(self._baseline)})."

    def _doubt_that_search_helps(self, label: str) -> Iterator[str]:
        if self._baseline and self._verdict(label, self._baseline) == "undecided":
            yield f"{label} is not shown to beat the model with no search ({self._score(self._baseline)})."

    def _unpriced(self, label: str) -> Iterator[str]:
        """An unknown price is never the cheapest, though it might be."""
        choice = self._choice
        leads = dict(zip(choice.rivals, choice.leads.mean, strict=True))
        close = [rival for rival in choice.ranked.index if leads.get(rival, math.inf) <= choice.margin / 2]
        unpriced = [rival for rival in close if pd.isna(choice.prices[rival])]
        if unpriced and pd.notna(choice.prices[label]):
            yield f"The cost of {listed(unpriced)} is unknown, and could change the choice."
