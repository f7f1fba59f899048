"""Running counts for the progress display, fed with records as they are written."""

from dataclasses import dataclass

from evalcore.identity import verdict_key
from evalcore.plan.planning import Plan
from evalcore.records import Call, Status, Trial, Verdict
from evalcore.store.reader import CallRow, Records


@dataclass
class CellProgress:
    label: str
    planned: int
    done: int = 0
    scored: int = 0
    score_sum: float = 0
    errors: int = 0
    spent_usd: float = 0
    unpriced: bool = False


class RunProgress:
    def __init__(self, plan: Plan, records: Records) -> None:
        self.folder, self.ended = records.folder, False
        self.counts = [
            CellProgress(cell.entry.label, len(cell.tasks) * cell.entry.repeats) for cell in plan.cells
        ]
        self._by_key: dict[str, list[CellProgress]] = {}  # of a trial, or of its first judge's verdict
        earlier: list[Trial | Verdict] = []
        for cell, count in zip(plan.cells, self.counts, strict=True):
            judge = cell.entry.judges[0]
            for slot in records.slots(cell.entry, cell.tasks):
                for key in (slot.key, verdict_key(slot.key, judge.key, slot.task)):
                    self._by_key.setdefault(key, []).append(count)
                verdict = records.verdict(slot, judge)
                if slot.trial and slot.finished:
                    earlier += [slot.trial, verdict] if verdict and verdict.grade else [slot.trial]
        for record in (*records.calls.values(), *{record.id: record for record in earlier}.values()):
            self.see(record)

    def see(self, record: Call | CallRow | Trial | Verdict) -> None:
        key = record.key if isinstance(record, Trial | Verdict) else record.trial
        for count in self._by_key.get(key, ()):
            if isinstance(record, Trial):
                count.errors += record.status != Status.OK
                count.done += record.status == Status.UNSCORED
            elif isinstance(record, Verdict):
                count.done += 1
                count.errors += record.grade is None
                if record.grade and record.grade.score is not None:
                    count.scored += 1
                    count.score_sum += record.grade.score
            else:
                count.spent_usd += record.cost_usd or 0
                count.unpriced |= record.cost_usd is None
