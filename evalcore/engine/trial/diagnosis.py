"""Why a trial was lost, and what makes a score suspect. Worked out while its text is in memory."""

from collections.abc import Iterable, Sequence

from evalcore.contracts.judge import Judge
from evalcore.plan.cells import Cell
from evalcore.records import Call, Cause, Flag, Grade, Hit, Status, Task, Trial

_SHORTEST_TELLING_QUESTION = 40  # a shorter one may stand on any page


def cause(
    cell: Cell, judge: Judge, task: Task, trial: Trial, calls: Sequence[Call], grade: Grade
) -> Cause | None:
    if grade.score is None or grade.score == 1:
        return None
    if trial.status == Status.VENDOR_ERROR:
        return "vendor_error"
    if not cell.backend.abilities():
        return None
    turns = sum(call.kind == "chat" for call in calls)
    if trial.out_of_budget and (not trial.answer or turns > task.budget.get("turns", cell.budget.turns)):
        return "out_of_budget"
    shown = judge.evidence(task, "\n".join(call.shown for call in calls if not call.fault))
    if shown is None:
        return "out_of_budget" if trial.out_of_budget else None
    if shown:
        return "misread" if judge.needs_answer else None
    if judge.evidence(task, "\n".join(_text(call.hits) + call.answer for call in calls)):
        return "cut_by_budget"
    return "never_retrieved"


def flags(cell: Cell, judge: Judge, task: Task, trial: Trial, calls: Sequence[Call]) -> tuple[Flag, ...]:
    found: list[Flag] = []
    searched = any(call.kind in ("search", "fetch", "answer") for call in calls)
    if trial.answer and not searched and cell.backend.abilities():
        found.append("no_search")
    if any(_is_benchmark(hit, cell, judge, task) for call in calls for hit in call.hits[: call.kept_hits]):
        found.append("benchmark_in_hits")
    return tuple(found)


def _is_benchmark(hit: Hit, cell: Cell, judge: Judge, task: Task) -> bool:
    """Whether a hit carries the dataset's marker, or the question word for word beside its answer."""
    text = _text([hit]).lower()
    if any(marker.lower() in text for marker in cell.loader.markers):
        return True
    quoted = len(task.question) >= _SHORTEST_TELLING_QUESTION and task.question.lower() in text
    return quoted and bool(judge.evidence(task, hit.text))


def _text(hits: Iterable[Hit]) -> str:
    return "".join(f"{hit.url}\n{hit.title}\n{hit.text}\n" for hit in hits)
