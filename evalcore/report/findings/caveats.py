"""What a reader must know before trusting the tables."""

from collections.abc import Callable, Iterator

from evalcore.errors import suggest
from evalcore.inputs.task_groups import count_sentence
from evalcore.report.findings import agent_caveats, call_caveats
from evalcore.report.findings.flags import tasks_flagged
from evalcore.report.findings.judge_doubts import label_caveats
from evalcore.report.findings.reuse import reused_searches
from evalcore.report.findings.tables.breakdowns import metadata_columns
from evalcore.results.costs import ACCOUNTS
from evalcore.results.groups import ranking_groups
from evalcore.results.sweep import SweepResults
from evalcore.text import excerpt, listed, plural


def caveats(sweep: SweepResults) -> list[str]:
    return [sentence for caveat in _CAVEATS for sentence in caveat(sweep)]


def _untrusted_latency(sweep: SweepResults) -> Iterator[str]:
    untrusted = list(sweep.summary["cell"][~sweep.summary["latency_trusted"]])
    if untrusted:
        yield (
            f"Latency could not be trusted for {listed(untrusted)}: this machine was too busy to time the "
            "replies. Lower concurrency or max_lag_ms, or add workers, and run into a new folder."
        )


def _unknown_costs(sweep: SweepResults) -> Iterator[str]:
    for account in ACCOUNTS:
        unpriced = list(sweep.summary["cell"][sweep.summary[f"{account}_cost_usd"].isna()])
        if account == "model":  # these have a caveat of their own
            unseen = {cell.label for cell in sweep.cells if cell.has_unseen_model.any()}
            unpriced = [label for label in unpriced if label not in unseen]
        if unpriced:
            yield f"The {account} cost of {listed(unpriced)} is unknown, because some calls have no price."


def _different_tasks(sweep: SweepResults) -> Iterator[str]:
    task_lists = [{cell.entry.tasks for cell in group} for group in ranking_groups(sweep.cells)]
    if any(len(in_one_table) > 1 for in_one_table in task_lists):
        yield "Some cells in one table ran different tasks. Go by the gaps, which use the tasks they share."


def _tasks_that_count_as_one(sweep: SweepResults) -> Iterator[str]:
    by_file = {cell.entry.tasks: cell for cell in sweep.cells}
    for cell in by_file.values():
        if cell.index.group_count < len(cell.tasks):
            yield count_sentence(cell.entry.names["dataset"], cell.tasks)


def _leaked_benchmark(sweep: SweepResults) -> Iterator[str]:
    leaked = tasks_flagged(sweep.cells, "benchmark_in_hits")
    if leaked:
        yield (
            f"Search found the benchmark itself in {plural(len(leaked), 'task')}. That inflates scores. "
            "Find the site with evalcore show, and keep it out with filters.exclude_domains=SITE."
        )


def _trials_without_a_score(sweep: SweepResults) -> Iterator[str]:
    """A task with no gold has a score in no cell. Any other is missing for a reason of the cell's own."""
    for group in ranking_groups(sweep.cells):
        gradable: set[str] = set()
        for cell in group:
            gradable.update(cell.attempts["task_id"][cell.grades.frame["score"].notna()].tolist())
        for cell in group:
            has_no_score = cell.grades.scored & cell.grades.frame["score"].isna()
            left_out = has_no_score & cell.attempts["task_id"].isin(gradable)
            if not left_out.any():
                continue
            trials = plural(int(left_out.sum()), "trial")
            sentence = f"The score of {cell.label} leaves out {trials} that the judge could not grade."
            if cell.label not in sweep.withheld:
                sentence += f" {excerpt(cell.grades.frame['reason'][left_out].mode()[0], 300)}"
            yield sentence.strip()


def _judges_behind(sweep: SweepResults) -> Iterator[str]:
    behind = set()
    for cell in sweep.cells:
        for label, grades in cell.judges.items():
            if (cell.grades.scored & ~grades.scored).any():
                behind.add(label)
    for label in sorted(behind):
        yield f"The judge {label} has not graded every trial, so its columns cover fewer of them."


def _unknown_metadata_columns(sweep: SweepResults) -> Iterator[str]:
    if not sweep.settings.by:
        return
    known = metadata_columns(sweep.cells)
    for name in sweep.settings.by:
        if name not in known:
            yield f"No task has the metadata column '{name}'. {suggest(name, known)}"


def _private_text(sweep: SweepResults) -> Iterator[str]:
    if sweep.withheld:
        yield "A private dataset's text is left out of the reports. share_private=true puts it in."


_CAVEATS: tuple[Callable[[SweepResults], Iterator[str]], ...] = (
    call_caveats.over_the_ceiling,
    call_caveats.possibly_billed,
    call_caveats.first_failure_rates,
    call_caveats.replies_cut_short,
    call_caveats.vendor_warnings,
    call_caveats.mixed_servers,
    call_caveats.untimed_retries,
    reused_searches,
    _untrusted_latency,
    call_caveats.own_prices,
    _unknown_costs,
    agent_caveats.unseen_models,
    agent_caveats.uneven_crashes,
    agent_caveats.gateway_warnings,
    _different_tasks,
    _tasks_that_count_as_one,
    _leaked_benchmark,
    _trials_without_a_score,
    _judges_behind,
    label_caveats,
    _unknown_metadata_columns,
    _private_text,
)
"""In the order in which they are said."""
