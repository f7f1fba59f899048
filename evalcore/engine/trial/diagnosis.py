"""Why a trial was lost, and what makes a score suspect. Worked out while its text is in memory."""

from collections.abc import Sequence
from dataclasses import dataclass

from evalcore.calls import policy
from evalcore.contracts.judge import Judge
from evalcore.contracts.matching import final_answer
from evalcore.errors import Fault
from evalcore.plan.cells import Cell
from evalcore.records import VENDOR_CALLS, Call, Cause, Flag, Grade, Hit, Status, Task, Trial

_SHORTEST_TELLING_QUESTION = 40  # a shorter one may stand on any page


@dataclass(frozen=True)
class Diagnosis:
    cell: Cell
    judge: Judge
    task: Task
    trial: Trial
    calls: Sequence[Call]

    def cause(self, grade: Grade) -> Cause | None:
        """Why the trial fell short of full marks, if it did and the reason can be told."""
        if grade.score is None or grade.score == 1:
            return None
        if self.trial.status == Status.VENDOR_ERROR:
            return "vendor_error"
        if not self.cell.backend.abilities():
            return None

        was_shown = self.judge.evidence(self.task, "\n".join(map(_shown_text, self.calls)))
        failure = self._failure()
        if failure and not was_shown:
            return failure
        if self._was_cut_short():
            return "out_of_budget"
        if was_shown is None:
            return "out_of_budget" if self.trial.out_of_budget else None
        if was_shown:
            return "misread" if self.judge.needs_answer else None
        was_retrieved = self.judge.evidence(self.task, "\n".join(map(_uncut_text, self.calls)))
        return "cut_by_budget" if was_retrieved else "never_retrieved"

    def flags(self) -> tuple[Flag, ...]:
        found: list[Flag] = []
        has_searched = any(call.kind in VENDOR_CALLS for call in self.calls)
        if self.trial.answer and not has_searched and self.cell.backend.abilities():
            found.append("no_search")
        kept_hits = [hit for call in self.calls for hit in call.hits[: call.kept_hits]]
        if any(map(self._is_benchmark, kept_hits)):
            found.append("benchmark_in_hits")
        return tuple(found)

    def _failure(self) -> Cause | None:
        faults = {call.fault for call in self.calls if policy.is_vendor_failure(call.kind, call.fault)}
        if not faults:
            return None
        return "rejected_query" if faults == {Fault.REJECTED} else "failed_call"

    def _was_cut_short(self) -> bool:
        """Whether the budget left no answer, or forced one after the last turn with tools."""
        if not self.trial.out_of_budget:
            return False
        turns = sum(1 for call in self.calls if call.kind == "chat")
        allowed_turns = self.task.budget.get("turns", self.cell.budget.turns)
        return not final_answer(self.trial.answer) or turns > allowed_turns

    def _is_benchmark(self, hit: Hit) -> bool:
        """Whether a hit carries the dataset's marker, or the question word for word beside its answer."""
        text = _hit_text(hit).lower()
        if any(marker.lower() in text for marker in self.cell.loader.markers):
            return True
        question = self.task.question
        quotes_question = len(question) >= _SHORTEST_TELLING_QUESTION and question.lower() in text
        return quotes_question and bool(self.judge.evidence(self.task, hit.text))


def _shown_text(call: Call) -> str:
    if call.fault:
        return ""
    if call.kind == "answer":  # a vendor's own reasoning is no evidence
        _, _, answer = call.shown.partition("\n")
        return final_answer(answer)
    return call.shown


def _uncut_text(call: Call) -> str:
    return "".join(map(_hit_text, call.hits)) + final_answer(call.answer)


def _hit_text(hit: Hit) -> str:
    return f"{hit.url}\n{hit.title}\n{hit.text}\n"
