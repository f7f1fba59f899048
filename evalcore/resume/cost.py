"""What the jobs that are left will cost: from trials already made, or else from list prices."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean, stdev

from evalcore.calls.policy import is_vendor_failure
from evalcore.calls.unpriced import UNSEEN_MODEL
from evalcore.plan.cells import Cell
from evalcore.plan.estimate import Cost, solver_model_cost, trial_cost, vendor_requests, verdict_cost
from evalcore.records import VENDOR_CALLS, Status
from evalcore.resume.jobs import Job
from evalcore.store.manifest import CellEntry, JudgeEntry
from evalcore.store.reader import CallRow, Store
from evalcore.store.schema import VerdictRow

_ENOUGH_TRIALS = 3


class Estimator:
    """Uses the real costs in `history`, a pilot or the sweep's own folder, wherever it has them."""

    def __init__(self, cells: Sequence[Cell], history: Iterable[Store] = ()) -> None:
        self.measured: set[str] = set()  # the ids of the cells whose trials are priced from real costs
        self._trial: dict[str, Cost] = {}  # by cell id
        self._trial_with_reuse: dict[str, Cost] = {}
        self._requests: dict[str, float] = {}
        self._verdict: dict[tuple[str, str], Cost] = {}  # by cell id and judge key
        observed = _observe(history, {_kind_of_trial(cell.entry): cell for cell in cells})
        for cell in cells:
            cell_id = cell.entry.id
            seen = observed[_kind_of_trial(cell.entry)]
            if len(seen.trial_usd) >= _ENOUGH_TRIALS:
                self.measured.add(cell_id)
            listed = trial_cost(cell)
            if listed.needs_pilot and cell_id in self.measured and not seen.has_model_call:
                listed += Cost(unpriced=(UNSEEN_MODEL,))
            self._trial[cell_id] = _best_estimate(seen.trial_usd, listed)
            self._trial_with_reuse[cell_id] = _best_estimate(seen.model_usd, solver_model_cost(cell))
            self._requests[cell_id] = fmean(seen.requests or [0]) or vendor_requests(cell)
            for key, judge in cell.judges_by_key.items():
                self._verdict[cell_id, key] = _best_estimate(seen.verdict_usd[key], verdict_cost(cell, judge))

    def total(self, jobs: Iterable[Job]) -> Cost:
        trials: Counter[tuple[str, bool]] = Counter()
        verdicts: Counter[tuple[str, str]] = Counter()
        for job in jobs:
            if not job.stored:
                trials[job.cell.entry.id, job.reuses_search] += 1
            for verdict_key, (judge, _) in job.verdicts.items():
                for key, own_judge in job.cell.judges_by_key.items():
                    if own_judge is judge:
                        verdicts[job.cell.entry.id, key] += job.gradings_to_pay(verdict_key)
        total = Cost()
        for (cell_id, reuses_search), count in trials.items():
            costs = self._trial_with_reuse if reuses_search else self._trial
            total += costs[cell_id] * count
        for cell_and_judge, count in verdicts.items():
            total += self._verdict[cell_and_judge] * count
        return total

    def seconds_at_limit(self, jobs: Iterable[Job]) -> float:
        """The least time that the vendors' rate limits allow. An account's presets share its limit."""
        seconds: defaultdict[tuple[str, ...], float] = defaultdict(float)
        for job in jobs:
            backend = job.cell.backend
            if backend.rps and not (job.stored or job.reuses_search):
                seconds[backend.account()] += self._requests[job.cell.entry.id] / backend.rps
        return max(seconds.values(), default=0)


@dataclass
class _Observed:
    """A figure for each finished trial of one kind, and for each verdict on them by the judge's key."""

    planned: Cell | None = None  # the cell that is to make more of them
    trial_usd: list[float] = field(default_factory=list)
    model_usd: list[float] = field(default_factory=list)
    has_model_call: bool = False
    requests: list[int] = field(default_factory=list)
    verdict_usd: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))

    def add_trial(self, calls: list[CallRow]) -> None:
        vendor_calls = [call for call in calls if call.kind in VENDOR_CALLS]
        other_calls = [call for call in calls if call.kind not in VENDOR_CALLS]
        vendor_usd = sum(map(self._vendor_usd, vendor_calls))
        model_usd = sum(map(_counted_usd, other_calls))
        self.trial_usd.append(vendor_usd + model_usd)
        self.model_usd.append(model_usd)
        self.requests.append(len(vendor_calls))
        if any(call.kind == "chat" for call in other_calls):
            self.has_model_call = True

    def _vendor_usd(self, call: CallRow) -> float:
        """A reused search counts at its original cost, since the next trial may have to buy its own."""
        if self.planned and call.fault is None:
            backend = self.planned.backend
            hits = call.hits_asked or backend.count(self.planned.budget.hits)
            own_usd = backend.price.own_cost(
                call.kind, backend, hits, credits=call.credits, is_empty=not call.found_hits
            )
            if own_usd is not None:
                return own_usd
        return call.cost_usd or call.original_cost_usd or 0


def _kind_of_trial(cell: CellEntry) -> tuple[str, ...]:
    """Cells that agree in this cost about the same, whichever tasks and judges they have."""
    return cell.setup, str(cell.budget), str(cell.filters), cell.names["dataset"]


def _observe(
    history: Iterable[Store], planned: Mapping[tuple[str, ...], Cell]
) -> defaultdict[tuple[str, ...], _Observed]:
    observed: defaultdict[tuple[str, ...], _Observed] = defaultdict(_Observed)
    for kind, planned_cell in planned.items():
        observed[kind].planned = planned_cell
    for store in history:
        for cell in store.manifest.cells:
            _observe_cell(store, cell, observed[_kind_of_trial(cell)])
    return observed


def _observe_cell(store: Store, cell: CellEntry, seen: _Observed) -> None:
    for repeat in range(cell.repeats):
        for task in store.tasks(cell):
            trial = store.trial_rows.get(cell.trial_key(task, repeat))
            if trial is None or trial.status == Status.UNSCORED:
                continue
            calls = [store.calls[call] for call in trial.calls]
            if any(is_vendor_failure(call.kind, call.fault) for call in calls):
                continue  # it cost less than a trial that works
            seen.add_trial(calls)
            for judge in cell.judges:
                verdict = store.verdict_row(trial, task, judge)
                if verdict and verdict.grade and (gradings := _gradings(verdict, judge)):
                    seen.verdict_usd[judge.key].append(_known_usd(store, verdict.calls) / gradings)


def _gradings(verdict: VerdictRow, judge: JudgeEntry) -> int:
    """How many a verdict paid for. A judge of pairs is priced by the order."""
    if judge.pairing is None:
        return 1
    return len(verdict.opponents or ()) * judge.pairing.orders_per_opponent


def _known_usd(store: Store, call_ids: Iterable[str]) -> float:
    return sum(_counted_usd(store.calls[call_id]) for call_id in call_ids if call_id in store.calls)


def _counted_usd(call: CallRow) -> float:
    """A reply whose cost is unknown counts at its estimate."""
    return (call.possibly_billed_usd or 0) if call.cost_usd is None else call.cost_usd


def _best_estimate(observed_usd: list[float], listed: Cost) -> Cost:
    """The observed mean, give or take two standard errors, once there are enough observations."""
    if len(observed_usd) < _ENOUGH_TRIALS:
        return listed
    mean = fmean(observed_usd)
    error = 2 * stdev(observed_usd) / len(observed_usd) ** 0.5
    return Cost(max(0, mean - error), mean, mean + error, listed.unpriced)
