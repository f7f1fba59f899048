"""The caveats, in the order in which they are said. Each yields nothing where it does not apply."""

from collections.abc import Callable, Iterator

from evalcore.report.findings.caveats import calls, costs, labels, latency, own_agent, reuse, scores
from evalcore.results.sweep import SweepResults

_CAVEATS: tuple[Callable[[SweepResults], Iterator[str]], ...] = (
    costs.over_the_ceiling,
    costs.possibly_billed,
    calls.first_failure_rates,
    calls.replies_cut_short,
    calls.vendor_warnings,
    calls.mixed_servers,
    latency.untimed_retries,
    reuse.reused_searches,
    latency.untrusted_latency,
    costs.own_prices,
    costs.unknown_costs,
    own_agent.unseen_models,
    own_agent.uneven_crashes,
    own_agent.gateway_warnings,
    scores.different_tasks,
    scores.tasks_that_count_as_one,
    scores.leaked_benchmark,
    scores.trials_without_a_score,
    scores.judges_behind,
    labels.label_caveats,
    scores.unknown_metadata_columns,
    scores.private_text,
)


def caveats(sweep: SweepResults) -> list[str]:
    return [sentence for caveat in _CAVEATS for sentence in caveat(sweep)]
