"""The few plain sentences that close a run."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd

from evalcore.report.tables import milliseconds, percent, signed_interval
from evalcore.results.cells import MAX_UNSCORED, CellResults
from evalcore.results.comparisons import seen_from
from evalcore.results.groups import contenders
from evalcore.results.summary import search_price_decides
from evalcore.settings import Settings
from evalcore.stats.intervals import ALPHA
from evalcore.stats.power import tasks_to_settle
from evalcore.text import dollars, listed, plural


class Decision:
    """What follows from one ranking. `cells` and `summary` come best first."""

    def __init__(
        self, cells: Sequence[CellResults], summary: pd.DataFrame, pairs: pd.DataFrame, settings: Settings
    ) -> None:
        self._cells = {cell.label: cell for cell in cells}
        self._rows: dict[Any, Any] = summary.set_index("cell").to_dict("index")
        self._pairs = pairs[pairs["complete"].astype(bool)]
        self._settings = settings
        self._margin = f"{100 * settings.margin:g} point{'' if settings.margin == 0.01 else 's'}"
        self._ranked = list(summary["cell"][summary["rank"].notna()])
        self._contenders = [cell.label for cell in contenders([self._cells[c] for c in self._ranked])]
        self._nothing_scored = bool(self._ranked) and not summary["score"][summary["rank"].notna()].any()
        self.leader = self._contenders[0] if self._contenders and not self._nothing_scored else None
        self._versus: dict[Any, Any] = seen_from(self._pairs, self.leader or "").to_dict("index")
        self._rivals = [label for label in self._contenders[1:] if label in self._versus]
        self._close = self._contenders[:1] + [
            label for label in self._rivals if self._versus[label]["ci_high"] < settings.margin
        ]
        self.pick, self._purchase = self._choose() if self._rivals else (None, [])

    def sentences(self) -> list[str]:
        if self._nothing_scored:
            advice = "Read a trial with evalcore show, to check the judge and the gold."
            return [
                f"Every ranked cell scored 0%, so none leads. {advice}",
                *incomplete(list(self._cells.values())),
            ]
        if self.leader is None:
            return _unranked(list(self._cells.values()), self._rows)
        lead = [self._lead(), *self._settling()] if self._rivals else [_standing(self.leader, self._rows)]
        return [*lead, *self._purchase, *self._lift(), *incomplete(list(self._cells.values()))]

    def _lead(self) -> str:
        runner_up, score = self._rivals[0], percent(self._rows[self.leader]["score"])
        pair = self._versus[runner_up]
        if self._rows[runner_up]["rank"] == self._rows[self.leader]["rank"]:
            opening = f"{self.leader} and {runner_up} tie for the lead with {score} ({_evidence(pair)})."
        else:
            opening = f"{self.leader} leads with {score}, {_gap(pair)} {runner_up} ({_evidence(pair)})."
        undecided, equivalent = self._with_verdict("undecided", "worse"), self._with_verdict("equivalent")
        if undecided:
            return f"{opening} A lead over {listed(undecided)} is not established."
        if equivalent:
            return f"{opening} It is equivalent to {listed(equivalent)}, within {self._margin}."
        return f"{opening} The lead is established."

    def _with_verdict(self, *verdicts: str) -> list[str]:
        return [label for label in self._rivals if self._versus[label]["verdict"] in verdicts]

    def _settling(self) -> list[str]:
        rival = next((c for c in self._with_verdict("undecided") if self._versus[c]["tasks"]), None)
        if rival is None or self.leader is None:
            return []
        a, b = self._cells[self.leader], self._cells[rival]
        differences = (a.task_scores() - b.task_scores()).dropna()
        needed = tasks_to_settle(differences, self._settings.margin, len(self._pairs))
        more = _roughly(max(needed - len(differences), len(differences) / 10))
        cost = _rough_cost(more * (_usd_per_task(a) + _usd_per_task(b)))
        return [f"About {plural(more, 'more task')} would settle {a.label} against {b.label}, {cost}."]

    def _choose(self) -> tuple[str | None, list[str]]:
        """The cheapest contender that is shown to be close to the leader, and what to say about it."""
        limit_ms = self._settings.max_latency_ms
        fast = [c for c in self._close if limit_ms is None or self._rows[c]["search_ms_p95"] <= limit_ms]
        within = f"within {self._margin} of the lead"
        if limit_ms is not None:
            within += f" and within {limit_ms:,g} ms at p95"
        if not fast:
            took = self._rows[self.leader]["search_ms_p95"]
            why = "has no measured latency" if pd.isna(took) else f"takes {milliseconds(took)} ms"
            return None, [f"None is shown to be {within}: {self.leader} {why}."]
        usd, basis = self._prices(fast)
        if not usd:
            return None, [f"No priced cell is shown to be {within}: the cost of {listed(fast)} is unknown."]
        pick = min(usd, key=usd.__getitem__)
        price = f"{dollars(usd[pick])} per 1,000 tasks{basis}"
        if len(fast) == 1:
            return pick, [f"{pick} costs {price}, and no other is shown to be {within}."]
        unpriced = [label for label in fast if label not in usd]
        left_out = [f"That leaves out {listed(unpriced)}, whose cost is unknown."] if unpriced else []
        return pick, [f"The cheapest shown to be {within} is {pick}, at {price}.", *left_out]

    def _prices(self, labels: list[str]) -> tuple[dict[str, float], str]:
        column, basis = "cost_per_1000_tasks_usd", ""
        if search_price_decides([self._cells[c] for c in self._contenders], [self._rows[c] for c in labels]):
            column, basis = f"search_{column}", " for search alone"
        return {c: self._rows[c][column] for c in labels if pd.notna(self._rows[c][column])}, basis

    def _lift(self) -> list[str]:
        baseline = next((c for c in self._ranked if c not in self._contenders and c in self._versus), None)
        if baseline is None:
            return []
        pair = self._versus[baseline]
        ending = {
            "better": "search helps",
            "worse": "search does harm here",
            "equivalent": "search adds nothing that matters here",
            "undecided": "it is not established that search helps",
        }[pair["verdict"]]
        return [f"{self.leader} is {_gap(pair)} no search ({_evidence(pair)}): {ending}."]


def _unranked(cells: Sequence[CellResults], rows: dict[Any, Any]) -> list[str]:
    """What can be said where fewer than two cells may be ranked."""
    usable = [cell.label for cell in cells if cell.grades.complete]
    scored = [_standing(label, rows) for label in usable if pd.notna(rows[label]["score"])]
    if usable and not scored:
        scored = ["There are no scores, because no task has the gold that the judge needs."]
    no_ranking = ["There is no ranking."] if len(cells) > 1 or not usable else []
    return [*no_ranking, *scored, *incomplete(cells)]


def _standing(label: str, rows: dict[Any, Any]) -> str:
    row = rows[label]
    ends = f"95% interval {percent(row['ci_low'])} to {percent(row['ci_high'])}"
    return f"{label} scored {percent(row['score'])} on {plural(row['tasks_with_score'], 'task')} ({ends})."


def incomplete(cells: Sequence[CellResults]) -> list[str]:
    labels = [cell.label for cell in cells if not cell.grades.complete]
    if not labels:
        return []
    verb, whose = ("is", "its") if len(labels) == 1 else ("are", "their")
    why = f"over {MAX_UNSCORED:.0%} of {whose} trials are unscored"
    return [f"{listed(labels)} {verb} incomplete and not ranked: {why}."]


def contrasts(pairs: pd.DataFrame) -> list[str]:
    """For cells that are compared but not ranked: the widest of the gaps that are established."""
    tested = pairs[pairs["complete"].astype(bool)]
    shown = tested[tested["verdict"].isin(["better", "worse"])].sort_values("diff", key=abs, ascending=False)
    found = [
        f"{pair['a']} is {_gap(pair)} {pair['b']} ({_evidence(pair)}), which is established."
        for pair in shown.head(3).to_dict("records")
    ]
    return found or (["No gap that matters is established between them."] if len(tested) else [])


def _gap(pair: dict[Any, Any]) -> str:
    if not pair["tasks"]:
        return "not comparable with"
    if pair["diff"] == 0:
        return "level with"
    return f"{100 * abs(pair['diff']):.1f} points {'ahead of' if pair['diff'] > 0 else 'behind'}"


def _evidence(pair: dict[Any, Any]) -> str:
    if not pair["tasks"]:
        return "no task in common"
    ends = signed_interval((pair["ci_low"], pair["ci_high"]))
    # An interval that misses zero beside "not established" would look like a contradiction.
    lost_in_the_crowd = pair["ci_low"] * pair["ci_high"] > 0 and pair["p_adjusted"] >= ALPHA
    caveat = f", but p = {pair['p_adjusted']:.2f} among so many pairs" if lost_in_the_crowd else ""
    return f"95% interval of the gap {ends}, on {plural(pair['tasks'], 'task')}{caveat}"


def _usd_per_task(cell: CellResults) -> float:
    """With all its repeats, and with the judges that a resume would run."""
    judging = {call for grades in cell.judges.values() if grades.judge.active for call in grades.call_ids}
    calls = cell.calls[cell.grades.scored.to_numpy()[cell.calls["slot"]]]
    calls = calls[calls["used"] | calls["id"].isin(judging)]
    return float(calls["cost_usd"].sum(skipna=False) / cell.grades.scored.sum() * cell.entry.repeats)


def _rough_cost(usd: float) -> str:
    if math.isnan(usd):
        return "at an unknown cost"
    if usd == 0:
        return "at no cost"
    return f"for about {dollars(usd) if usd < 10 else f'${_roughly(usd):,}'} between the two"


def _roughly(count: float) -> int:
    """Rounded up to two significant digits."""
    step = 10 ** max(len(str(math.ceil(count))) - 2, 0)
    return int(math.ceil(count / step) * step)
