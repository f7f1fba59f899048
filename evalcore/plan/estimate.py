"""What trials and verdicts are likely to cost: from those already made, or else from list prices."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from statistics import fmean, stdev

from evalcore.calls.models.clients import client_for
from evalcore.calls.models.prices import cost_at
from evalcore.calls.unpriced import UNSEEN_MODEL, Unpriced, unpriced_model, unpriced_vendor
from evalcore.config.setups import asked
from evalcore.contracts.budget import Effort
from evalcore.contracts.judge import Judge, ModelJudge, PairJudge
from evalcore.contracts.model import Model
from evalcore.contracts.options import lookup
from evalcore.plan.cells import Cell
from evalcore.plan.jobs import Job
from evalcore.records import Usage, Verdict
from evalcore.results.frames import grades_of, read_frames, trial_sums
from evalcore.store.cells import PlannedCell
from evalcore.store.manifest import CellEntry, JudgeEntry
from evalcore.store.reader import Store
from evalcore.text import CHARS_PER_TOKEN

# Rough figures for what a model reads and writes.
_UNCUT_HIT_CHARS = 2000
_UNCUT_PAGE_CHARS = 30_000
_USED_SHARE_OF_A_HIT = 0.7
_USED_SHARE_OF_A_PAGE = 0.6
_TITLE_AND_URL_CHARS = 120
_VENDOR_ANSWER_CHARS = 1000
_REASONING_TOKENS = 200
_QUESTIONS_SAMPLED = 1000
_LOWEST_MODEL_COST = 0.4  # as a multiple of the expected one
_HIGHEST_MODEL_COST = 2

_FALLBACK_SHARE = 0.1  # of calls
_ENOUGH_TRIALS = 3


@dataclass(frozen=True)
class CostRange:
    """Dollars as a range. `unpriced` names what is missing from it."""

    low: float = 0
    expected: float = 0
    high: float = 0
    unpriced: tuple[Unpriced, ...] = ()
    needs_pilot: bool = False  # it lacks the model of a user's own agent, whose use only a run can show

    @property
    def is_partial(self) -> bool:
        return bool(self.unpriced) or self.needs_pilot

    def __add__(self, other: "CostRange") -> "CostRange":
        unpriced = tuple(dict.fromkeys(self.unpriced + other.unpriced))
        return CostRange(
            self.low + other.low,
            self.expected + other.expected,
            self.high + other.high,
            unpriced,
            self.needs_pilot or other.needs_pilot,
        )

    def __mul__(self, times: float) -> "CostRange":
        if not times:
            return CostRange()
        return replace(self, low=self.low * times, expected=self.expected * times, high=self.high * times)


def trial_cost(cell: Cell) -> CostRange:
    return _vendor_cost(cell, _solver_effort(cell)) + solver_model_cost(cell)


def solver_model_cost(cell: Cell) -> CostRange:
    """What a trial costs if its searches are reused."""
    effort = _solver_effort(cell)
    if cell.model is None:
        return CostRange(
            needs_pilot=cell.solver.has_own_model and lookup(cell.solver, "has_model") is not False
        )
    new_tokens = _prompt_tokens(cell, effort) + _tokens_read(cell, effort)
    # An agent sends its growing history again each turn.
    repeated_tokens = new_tokens * max(0, effort.turns / 2 - 1)
    return _model_cost(cell.model, "model", effort, new_tokens, repeated_tokens)


def verdict_cost(cell: Cell, judge: Judge) -> CostRange:
    if not isinstance(judge, ModelJudge):
        return CostRange()
    effort = judge.effort(cell.budget)
    # Each of a judge's calls has its own prompt, and between them they read the hits once.
    new_tokens = effort.turns * _prompt_tokens(cell, effort) + _tokens_read(cell, effort)
    if isinstance(judge, PairJudge):  # this is the cost of one order of one pair
        new_tokens = effort.turns * (_prompt_tokens(cell, effort) + 2 * _tokens_of_a_side(cell, effort))
    return _model_cost(judge.model, "judge.model", effort, new_tokens, repeated_tokens=0)


def _tokens_of_a_side(cell: Cell, judge: Effort) -> float:
    if not cell.solver.gives_answer:
        return _tokens_read(cell, judge._replace(reads_hits=True))
    return _VENDOR_ANSWER_CHARS / CHARS_PER_TOKEN + _tokens_read(cell, judge)


def vendor_requests(cell: Cell) -> float:
    """How many a trial is likely to make."""
    effort = _solver_effort(cell)
    return effort.searches + effort.fetches + effort.answers


def _solver_effort(cell: Cell) -> Effort:
    return cell.solver.effort(cell.backend.abilities(), cell.budget)


def _vendor_cost(cell: Cell, effort: Effort) -> CostRange:
    usual = {"search": effort.searches, "fetch": effort.fetches, "answer": effort.answers}
    most = {"search": cell.budget.searches, "fetch": cell.budget.fetches, "answer": effort.answers}
    fewest = {"search": 1, "fetch": 0, "answer": 0}
    cost = CostRange()
    for kind, count in usual.items():
        calls = CostRange(count, count, count)
        if cell.solver.uses_tools:  # the model decides how many calls to make
            calls = CostRange(min(count, fewest[kind]), count, max(count, most[kind]))
        as_a_fallback = CostRange(0, _FALLBACK_SHARE * count, calls.high)
        for backend, is_sure in asked(cell.backend, kind):
            price = backend.price.listed(kind, backend, backend.count(cell.budget.hits))
            if price is not None:
                cost += (calls if is_sure else as_a_fallback) * price
            elif count:
                cost += CostRange(unpriced=(unpriced_vendor(backend, kind),))
    return cost


def _model_cost(
    model: Model, group: str, effort: Effort, new_tokens: float, repeated_tokens: float
) -> CostRange:
    if not effort.turns:
        return CostRange()
    pays_to_cache = model.provider in ("anthropic", "openai") and model.prompt_cache and repeated_tokens > 0
    cached_tokens = repeated_tokens if model.provider == "openai" or pays_to_cache else 0
    cache_write_tokens = new_tokens if pays_to_cache else 0
    reasoning_tokens = _REASONING_TOKENS if model.params.get("reasoning_effort") else 0
    turn = Usage(
        input_tokens=round((new_tokens + repeated_tokens) / effort.turns),
        cached_tokens=round(cached_tokens / effort.turns),
        cache_write_tokens=round(cache_write_tokens / effort.turns),
        output_tokens=round(effort.output_tokens + reasoning_tokens),
    )
    turn_usd = cost_at(client_for(model).price(turn.input_tokens), turn)
    if turn_usd is None:
        return CostRange(unpriced=(unpriced_model(model, group),))
    expected = turn_usd * effort.turns
    return CostRange(_LOWEST_MODEL_COST * expected, expected, _HIGHEST_MODEL_COST * expected)


def _prompt_tokens(cell: Cell, effort: Effort) -> float:
    question_chars = fmean(len(task.question) for task in cell.tasks[:_QUESTIONS_SAMPLED])
    return effort.prompt_tokens + question_chars / CHARS_PER_TOKEN


def _tokens_read(cell: Cell, reader: Effort) -> float:
    """How much of what the solver retrieves goes into the prompts of the solver or a judge."""
    if not reader.reads_hits:
        return 0
    budget = cell.budget
    effort = _solver_effort(cell)
    hit_limit = min(budget.hit_chars or _UNCUT_HIT_CHARS, _UNCUT_HIT_CHARS)
    hit_chars = _USED_SHARE_OF_A_HIT * hit_limit + _TITLE_AND_URL_CHARS
    page_chars = _USED_SHARE_OF_A_PAGE * (budget.page_chars or _UNCUT_PAGE_CHARS)
    chars = (
        effort.searches * cell.backend.count(budget.hits) * hit_chars
        + effort.fetches * page_chars
        + effort.answers * _VENDOR_ANSWER_CHARS
    )
    return chars / CHARS_PER_TOKEN


class Estimator:
    """Uses the real costs in `history`, a pilot or the sweep's own folder, wherever it has them."""

    def __init__(self, cells: Sequence[Cell], history: Iterable[Store] = ()) -> None:
        self.measured: set[str] = set()  # the ids of the cells whose trials are priced from real costs
        self._trial: dict[str, CostRange] = {}  # by cell id
        self._trial_with_reuse: dict[str, CostRange] = {}
        self._requests: dict[str, float] = {}
        self._verdict: dict[tuple[str, str], CostRange] = {}  # by cell id and judge key
        observed = _observe(history, cells)
        for cell in cells:
            cell_id = cell.entry.id
            seen = observed[_kind_of_trial(cell.entry)]
            if len(seen.trial_usd) >= _ENOUGH_TRIALS:
                self.measured.add(cell_id)
            listed = trial_cost(cell)
            if listed.needs_pilot and cell_id in self.measured and not seen.has_model_call:
                listed += CostRange(unpriced=(UNSEEN_MODEL,))
            self._trial[cell_id] = _best_estimate(seen.trial_usd, listed)
            self._trial_with_reuse[cell_id] = _best_estimate(seen.model_usd, solver_model_cost(cell))
            self._requests[cell_id] = fmean(seen.requests or [0]) or vendor_requests(cell)
            for key, judge in cell.judges_by_key.items():
                self._verdict[cell_id, key] = _best_estimate(seen.verdict_usd[key], verdict_cost(cell, judge))

    def total(self, jobs: Sequence[Job]) -> CostRange:
        trials = Counter((job.cell.entry.id, job.reuses_search) for job in jobs if not job.stored)
        verdicts: defaultdict[tuple[str, str], int] = defaultdict(int)
        for job in jobs:
            for grading in job.gradings:
                verdicts[grading.cell.entry.id, grading.entry.key] += grading.times_to_pay
        total = CostRange()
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
            for backend, is_sure in asked(job.cell.backend, "search"):
                if is_sure and backend.rps and not (job.stored or job.reuses_search):
                    seconds[backend.account()] += self._requests[job.cell.entry.id] / backend.rps
        return max(seconds.values(), default=0)


@dataclass
class _Observed:
    """A figure for each finished trial of one kind, and for each verdict on them by the judge's key."""

    trial_usd: list[float] = field(default_factory=list)
    model_usd: list[float] = field(default_factory=list)
    has_model_call: bool = False
    requests: list[float] = field(default_factory=list)
    verdict_usd: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))


def _kind_of_trial(cell: CellEntry) -> tuple[str, ...]:
    """Cells that agree in this cost about the same, whichever tasks and judges they have."""
    return cell.setup, str(cell.budget), str(cell.filters), cell.names["dataset"]


def _observe(history: Iterable[Store], cells: Sequence[Cell]) -> defaultdict[tuple[str, ...], _Observed]:
    """Stored trials count at the planned cell's prices. So does a reused search."""
    configs = {_kind_of_trial(cell.entry): cell.entry.config for cell in cells}
    observed: defaultdict[tuple[str, ...], _Observed] = defaultdict(_Observed)
    for store in history:
        alike = [
            PlannedCell(
                old.entry.model_copy(update={"config": configs[_kind_of_trial(old.entry)]}), old.tasks
            )
            for old in store.cells
            if _kind_of_trial(old.entry) in configs
        ]
        if not alike:
            continue
        trials, calls = read_frames(store, alike)
        # A reply whose cost is unknown counts at its estimate.
        usd = calls["price_usd"].fillna(calls["possibly_billed_usd"]).fillna(0)
        usd_by_call = dict(zip(calls["id"].tolist(), usd, strict=True))
        total = partial(trial_sums, trials, calls)
        trials = trials.assign(
            trial_usd=total(True, usd),
            model_usd=total(calls["account"] == "model", usd),
            chats=total(calls["kind"] == "chat"),
        )
        worked = trials[trials["finished"] & (total(calls["is_failed"]) == 0)]  # the others cost less
        for old in alike:
            own = worked[worked["cell"] == old.label]
            seen = observed[_kind_of_trial(old.entry)]
            seen.trial_usd += own["trial_usd"].tolist()
            seen.model_usd += own["model_usd"].tolist()
            seen.requests += own["vendor_calls"].tolist()
            seen.has_model_call |= bool(own["chats"].any())
            for judge in old.entry.judges:
                for verdict in grades_of(store, own, [judge] * len(own))["verdict"]:
                    if verdict and verdict.grade and (gradings := _gradings(verdict, judge)):
                        verdict_usd = sum(usd_by_call.get(call_id, 0) for call_id in verdict.calls)
                        seen.verdict_usd[judge.key].append(verdict_usd / gradings)
    return observed


def _gradings(verdict: Verdict, judge: JudgeEntry) -> int:
    """How many a verdict paid for. A judge of pairs is priced by the order."""
    if judge.pairing is None:
        return 1
    return len(verdict.opponents or ()) * judge.pairing.orders_per_opponent


def _best_estimate(observed_usd: list[float], listed: CostRange) -> CostRange:
    """The observed mean, give or take two standard errors, once there are enough observations."""
    if len(observed_usd) < _ENOUGH_TRIALS:
        return listed
    mean = fmean(observed_usd)
    error = 2 * stdev(observed_usd) / len(observed_usd) ** 0.5
    return CostRange(max(0, mean - error), mean, mean + error, listed.unpriced)
