"""The caveats about a user's own agent."""

from collections import Counter
from collections.abc import Iterator

from evalcore.contracts.solver import AGENT_FAILED
from evalcore.results.cells import CellResults
from evalcore.results.rankings import ranking_groups
from evalcore.results.sweep import SweepResults
from evalcore.text import excerpt, listed, plural

_MOST_TOLD = 10


def uneven_crashes(sweep: SweepResults) -> Iterator[str]:
    """An agent that breaks on one vendor's hits loses its worst trials there, which flatters that vendor."""
    for group in ranking_groups([cell for cell in sweep.cells if cell.entry.own_model]):
        counts = Counter({cell.label: _crashes(cell) for cell in group})
        if not counts.total():
            continue
        where = ", ".join(f"{count:,} with {label}" for label, count in counts.most_common())
        sentence = f"The agent crashed or hung in some trials, which are unscored: {where}."
        vendors = [cell.label for cell in group if not cell.is_baseline]
        most = max((counts[label] for label in vendors), default=0)
        worst = [label for label in vendors if counts[label] == most]
        if len(worst) < len(vendors):
            sentence += f" There are more of them with {listed(worst)}, whose score may be too high."
        yield sentence


def gateway_warnings(sweep: SweepResults) -> Iterator[str]:
    """Such as that the agent asked for a search option that no vendor was sent."""
    trials: Counter[str] = Counter()  # by warning, which a trial records only once
    for cell in sweep.cells:
        if not cell.entry.own_model:
            continue
        calls = cell.calls
        for warnings in calls["warnings"][calls["used"] & (calls["kind"] == "tool")].dropna():
            trials.update(list(warnings))
    for warning, count in trials.most_common(_MOST_TOLD):
        yield f"In {plural(count, 'trial')}, {excerpt(warning, 300)}."
    if len(trials) > _MOST_TOLD:
        yield f"The transcripts show {plural(len(trials) - _MOST_TOLD, 'rarer warning')} about the agent."


def unseen_models(sweep: SweepResults) -> Iterator[str]:
    unseen = [cell.label for cell in sweep.cells if cell.trials["has_unseen_model"].any()]
    if unseen:
        yield (
            f"The model cost of {listed(unseen)} is unknown, because no model call came through evalcore "
            "and no cost was reported."
        )


def _crashes(cell: CellResults) -> int:
    return sum(1 for trial in cell.trials["trial"] if trial and f": {AGENT_FAILED}" in trial.error)
