"""What a vendor gives and what it costs, in a buyer's words."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from evalcore.report.findings.decision import Row, is_fast_enough
from evalcore.report.tables import bill, milliseconds, percent
from evalcore.results.cells import CellResults
from evalcore.results.comparisons import pairs_of
from evalcore.results.summary import counts_correct_answers, search_price_decides
from evalcore.results.sweep import SweepResults
from evalcore.text import dollars, listed, plural

_WHOLE = "cost_per_1000_tasks_usd"
_SEARCH = "search_cost_per_1000_tasks_usd"
_HOW_WELL_WITHOUT = {"worse": "better", "equivalent": "as well"}  # by the vendor's verdict


def score_phrase(cell: CellResults, score: float) -> str:
    """A score with the noun that suits its judge."""
    share = _round_percent(score)
    if cell.judge.pairing:
        return f"a win rate of {share}"
    return f"{share} right" if counts_correct_answers(cell) else f"a score of {share}"


class Offers:
    """Of a sweep's cells, which are named by their labels."""

    def __init__(self, sweep: SweepResults) -> None:
        self._cells = {cell.label: cell for cell in sweep.cells}
        self._rows: dict[Any, Row] = sweep.summary.set_index("cell").to_dict("index")
        self._pairs = sweep.comparisons
        self._settings = sweep.settings

    def has_score(self, label: str) -> bool:
        return bool(pd.notna(self._rows[label]["score"]))

    def offer(self, label: str) -> str:
        """Such as `78% right, $15.87 per 1,000 questions with the model ($9.33 for search)`."""
        return f"{self.score(label)}, {self._price(label)}"

    def score(self, label: str) -> str:
        row = self._rows[label]
        text = score_phrase(self._cells[label], row["score"])
        if pd.notna(row["corrected_score"]):
            text += f" ({_round_percent(row['corrected_score'])} by your labels)"
        return text

    def monthly_bill(self, label: str) -> list[str]:
        volume = self._settings.monthly_tasks
        row = self._rows[label]
        if volume is None or pd.isna(row[_SEARCH]):
            return []
        if pd.isna(row[_WHOLE]):
            amount = f"{bill(row[_SEARCH] * volume / 1000)} for search alone"
        else:
            amount = bill(row[_WHOLE] * volume / 1000)
        return [f"At {plural(volume, 'question')} a month, the bill is {amount}."]

    def price_ratio(self, label: str, other: str) -> float:
        """What one costs over what the other does. NaN if that is not known."""
        column = self._price_column(label, other)
        usd = self._rows[label][column]
        others_usd = self._rows[other][column]
        if usd == others_usd:
            return 1
        if others_usd == 0 and usd > 0:
            return math.inf
        return float(usd / others_usd) if others_usd else math.nan

    def costs(self, label: str, beside: str) -> str:
        """Such as `costs 18% less`, with `label` as its subject. Empty if either cost is unknown."""
        ratio = self.price_ratio(label, beside)
        if math.isnan(ratio):
            return ""
        return f"costs {_as_much(ratio)}{self.for_what(label, beside)}"

    def for_what(self, *labels: str) -> str:
        """To end a comparison of these cells' prices, if it leaves out the model."""
        return " for search" if self._price_column(*labels) == _SEARCH else ""

    def is_fast_enough(self, label: str) -> bool:
        return is_fast_enough(self._rows[label], self._settings)

    def slowness(self, label: str) -> str:
        """Of a cell that is not fast enough, with it as the subject."""
        took_ms = self._rows[label]["wait_ms_p95"]
        limit = f"your limit of {self._settings.max_latency_ms:,g} ms"
        if pd.isna(took_ms):
            return f"has no measured latency to hold against {limit}"
        return f"is too slow: {milliseconds(took_ms)} ms at p95, over {limit}"

    def too_slow(self, labels: Sequence[str]) -> list[str]:
        """A sentence for each that searches, and is not fast enough."""
        searching = [label for label in labels if not self._cells[label].is_baseline]
        return [f"{label} {self.slowness(label)}." for label in searching if not self.is_fast_enough(label)]

    def no_need_to_search(self, best_against: Mapping[Any, Row]) -> str:
        """From the best vendor's comparisons. Empty unless it is shown to add nothing."""
        for baseline, pair in self._against_no_search(best_against).items():
            how_well = _HOW_WELL_WITHOUT.get(pair["verdict"])
            if not how_well:
                continue
            without = f"the model does {how_well} with no search ({self.score(baseline)})"
            if self._speaks_for_all(baseline):
                return f"Buy no search for these questions: {without}."
            return f"Do not buy {pair['a']} for these questions: {without}."
        return ""

    def doubt_that_search_helps(self, best_against: Mapping[Any, Row]) -> list[str]:
        sentences = []
        for baseline, pair in self._against_no_search(best_against).items():
            if pair["verdict"] == "undecided":
                subject = "No vendor is" if self._speaks_for_all(baseline) else f"{pair['a']} is not"
                sentences.append(
                    f"{subject} shown to do better than the model with no search ({self.score(baseline)})."
                )
        return sentences

    def fewer_tasks(self, labels: Sequence[str]) -> list[str]:
        counts = {label: int(self._rows[label]["tasks_with_score"]) for label in labels}
        most = max(counts.values(), default=0)
        short = [f"{label} on {count:,}" for label, count in counts.items() if count < most]
        if not short:
            return []
        return [
            f"Not every vendor was measured on all {plural(most, 'task')}: {listed(short)}. "
            "Each gap goes by the tasks that both have."
        ]

    def _against_no_search(self, against: Mapping[Any, Row]) -> dict[str, Row]:
        """By the baseline's label."""
        return {
            label: pair
            for label, pair in against.items()
            if self._cells[label].is_baseline and not self._cells[pair["a"]].is_baseline
        }

    def _speaks_for_all(self, baseline: str) -> bool:
        """Whether several vendors were tested against the baseline, and none of them beat it."""
        against = pairs_of(self._pairs, baseline)
        tested = against[(against["axis"] == "vendor") & against["complete"]]
        return len(tested) > 1 and not (tested["verdict"] == "worse").any()

    def _price(self, label: str) -> str:
        whole_usd = self._rows[label][_WHOLE]
        search_usd = self._rows[label][_SEARCH]
        if pd.isna(search_usd):
            return "at an unknown cost (set its vendor.price)"
        if pd.isna(whole_usd):
            return f"{dollars(search_usd)} per 1,000 questions for search (the model's cost is unknown)"
        if whole_usd == 0:
            return "at no cost"
        price = f"{dollars(whole_usd)} per 1,000 questions"
        if whole_usd == search_usd or self._cells[label].is_baseline:
            return price
        return f"{price} with the model ({dollars(search_usd)} for search)"

    def _price_column(self, *labels: str) -> str:
        cells = [self._cells[label] for label in labels]
        rows = [self._rows[label] for label in labels]
        return _SEARCH if search_price_decides(cells, rows) else _WHOLE


def _round_percent(score: float) -> str:
    """A whole number, unless that would pass for all or none."""
    is_nearly_all_or_none = 0 < score < 0.01 or 0.99 < score < 1
    return percent(score) if is_nearly_all_or_none else f"{score:.0%}"


def _as_much(ratio: float) -> str:
    if ratio == 0:
        return "nothing"
    if ratio == 1:
        return "the same"
    if abs(ratio - 1) < 0.01:
        return "about the same"
    if ratio < 1:
        return f"{min(1 - ratio, 0.99):.0%} less"
    if ratio < 2:
        return f"{ratio - 1:.0%} more"
    return "more" if math.isinf(ratio) else f"{round(ratio, 1):g} times as much"
