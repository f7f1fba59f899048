"""The caveats about the tasks, and what the scores leave out."""

from collections.abc import Iterator

from evalcore.errors import suggest
from evalcore.inputs.task_groups import count_sentence
from evalcore.report.findings.flags import tasks_flagged
from evalcore.report.findings.tables.breakdowns import metadata_columns
from evalcore.results.rankings import ranking_groups
from evalcore.results.sweep import SweepResults
from evalcore.text import excerpt, plural


def different_tasks(sweep: SweepResults) -> Iterator[str]:
    task_lists = [{cell.entry.tasks for cell in group} for group in ranking_groups(sweep.cells)]
    if any(len(in_one_table) > 1 for in_one_table in task_lists):
        yield "Some cells in one table ran different tasks. Go by the gaps, which use the tasks they share."


def tasks_that_count_as_one(sweep: SweepResults) -> Iterator[str]:
    by_file = {cell.entry.tasks: cell for cell in sweep.cells}
    for cell in by_file.values():
        if cell.index.group_count < len(cell.tasks):
            yield count_sentence(cell.entry.names["dataset"], cell.tasks)


def leaked_benchmark(sweep: SweepResults) -> Iterator[str]:
    leaked = tasks_flagged(sweep.cells, "benchmark_in_hits")
    if leaked:
        yield (
            f"Search may have found the benchmark itself in {plural(len(leaked), 'task')}, which would "
            "inflate scores. Find the site with evalcore show, and keep it out with "
            "filters.exclude_domains=SITE."
        )


def trials_without_a_score(sweep: SweepResults) -> Iterator[str]:
    """A task with no gold has a score in no cell. Any other is missing for a reason of the cell's own."""
    for group in ranking_groups(sweep.cells):
        gradable: set[str] = set()
        for cell in group:
            gradable.update(cell.trials["task_id"][cell.trials["score"].notna()].tolist())
        for cell in group:
            has_no_score = cell.trials["scored"] & cell.trials["score"].isna()
            left_out = has_no_score & cell.trials["task_id"].isin(gradable)
            if not left_out.any():
                continue
            trials = plural(int(left_out.sum()), "trial")
            sentence = f"The score of {cell.label} leaves out {trials} that the judge could not grade."
            if cell.label not in sweep.withheld:
                sentence += f" {excerpt(cell.trials['reason'][left_out].mode()[0], 300)}"
            yield sentence.strip()


def judges_behind(sweep: SweepResults) -> Iterator[str]:
    behind = set()
    for cell in sweep.cells:
        for label, grades in cell.grades.items():
            if (cell.trials["scored"] & ~grades["scored"]).any():
                behind.add(label)
    for label in sorted(behind):
        yield f"The judge {label} has not graded every trial, so its columns cover fewer of them."


def unknown_metadata_columns(sweep: SweepResults) -> Iterator[str]:
    if not sweep.settings.by:
        return
    known = metadata_columns(sweep.cells)
    for name in sweep.settings.by:
        if name not in known:
            yield f"No task has the metadata column '{name}'. {suggest(name, known)}"


def private_text(sweep: SweepResults) -> Iterator[str]:
    if sweep.withheld:
        yield "A private dataset's text is left out of the reports. share_private=true puts it in."
