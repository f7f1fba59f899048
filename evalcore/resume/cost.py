"""What a plan will cost, from list prices or from trials already made."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

from evalcore.calls.models.clients import client_for
from evalcore.calls.models.prices import cost_at
from evalcore.contracts.budget import Budget, Effort
from evalcore.contracts.judge import Judge, ModelJudge
from evalcore.contracts.model import Model
from evalcore.plan.cells import Cell
from evalcore.records import Usage
from evalcore.resume.jobs import Job
from evalcore.store.reader import Store
from evalcore.text import CHARS_PER_TOKEN

_UNCUT_HIT_CHARS = 2000
_ENOUGH_TRIALS = 3


@dataclass(frozen=True)
class Cost:
    """Dollars as a range. `unpriced` names what is missing from it."""

    low: float = 0
    expected: float = 0
    high: float = 0
    unpriced: tuple[str, ...] = ()

    def __add__(self, other: "Cost") -> "Cost":
        unpriced = tuple(dict.fromkeys(self.unpriced + other.unpriced))
        return Cost(self.low + other.low, self.expected + other.expected, self.high + other.high, unpriced)

    def __mul__(self, times: float) -> "Cost":
        return Cost(self.low * times, self.expected * times, self.high * times, self.unpriced)


class Estimator:
    """Uses the real costs in `history`, a pilot or the sweep's own folder, wherever it has them."""

    def __init__(self, cells: Sequence[Cell], history: Iterable[Store] = ()) -> None:
        seen = _Observed(history)
        self.measured = {cell.entry.id for cell in cells if seen.cost(cell)}
        self._solving: dict[str, Cost] = {}
        self._judging: dict[tuple[str, int], Cost] = {}
        self._requests: dict[str, float] = {}
        for cell in cells:
            effort = cell.solver.effort(cell.backend.abilities(), cell.budget)
            listed = _vendor(cell, effort) + _model(cell.model, cell, effort, effort)
            self._solving[cell.entry.id] = seen.cost(cell, unpriced=listed.unpriced) or listed
            self._requests[cell.entry.id] = (
                seen.requests(cell) or effort.searches + effort.fetches + effort.answers
            )
            for entry, judge in cell.judging():
                listed = _judge(judge, cell, effort)
                self._judging[cell.entry.id, id(judge)] = (
                    seen.cost(cell, entry.key, listed.unpriced) or listed
                )

    def total(self, jobs: Iterable[Job]) -> Cost:
        solving, judging = Counter[str](), Counter[tuple[str, int]]()
        for job in jobs:
            solving[job.cell.entry.id] += not job.stored
            judging.update((job.cell.entry.id, id(judge)) for judge, _ in job.verdicts.values())
        costs = [self._solving[cell] * count for cell, count in solving.items() if count]
        return sum((*costs, *(self._judging.get(key, Cost()) * n for key, n in judging.items())), Cost())

    def seconds_at_limit(self, jobs: Iterable[Job]) -> float:
        """The least time that the vendors' rate limits allow. An account's presets share its limit."""
        seconds: defaultdict[object, float] = defaultdict(float)
        for job in jobs:
            if (backend := job.cell.backend).rps and not job.stored:
                seconds[backend.account()] += self._requests[job.cell.entry.id] / backend.rps
        return max(seconds.values(), default=0)


class _Observed:
    """Each finished trial's cost and number of vendor requests, and each verdict's cost."""

    def __init__(self, history: Iterable[Store]) -> None:
        self._costs: defaultdict[object, list[float]] = defaultdict(list)
        self._requests: defaultdict[object, list[int]] = defaultdict(list)
        for store in history:
            for entry in store.manifest.cells:
                key = (entry.setup, str(entry.budget), entry.names["dataset"])
                for slot in store.slots(entry, store.tasks(entry)):
                    if slot.trial and slot.finished:
                        calls = [store.calls[call] for call in slot.trial.calls]
                        self._costs[*key, None].append(sum(call.cost_usd or 0 for call in calls))
                        self._requests[key].append(sum(call.kind not in ("chat", "tool") for call in calls))
                    for judge in entry.judges:
                        if (verdict := store.verdict(slot, judge)) and verdict.grade:
                            rows = filter(None, map(store.calls.get, verdict.calls))
                            self._costs[*key, judge.key].append(sum(row.cost_usd or 0 for row in rows))

    def cost(self, cell: Cell, judge: str | None = None, unpriced: tuple[str, ...] = ()) -> Cost | None:
        costs = self._costs.get((*self._key(cell), judge), [])
        if len(costs) < _ENOUGH_TRIALS:
            return None
        mean, error = fmean(costs), 2 * stdev(costs) / len(costs) ** 0.5
        return Cost(max(0, mean - error), mean, mean + error, unpriced)

    def requests(self, cell: Cell) -> float:
        return fmean(self._requests.get(self._key(cell), [0]))

    def _key(self, cell: Cell) -> tuple[str, str, str]:
        return cell.entry.setup, str(cell.entry.budget), cell.loader.name


def _vendor(cell: Cell, effort: Effort) -> Cost:
    backend, budget, cost = cell.backend, cell.budget, Cost()
    uses = {"search": effort.searches, "fetch": effort.fetches, "answer": effort.answers}
    most = {"search": budget.searches, "fetch": budget.fetches, "answer": effort.answers}
    for kind, count in uses.items():
        price = backend.price.listed(kind, backend, backend.count(budget.hits))
        if count and price is None:
            cost += Cost(unpriced=(backend.name,))
        elif price and cell.solver.uses_tools:
            cost += Cost(min(count, kind == "search"), count, max(count, most[kind])) * price
        elif price:
            cost += Cost(count, count, count) * price
    return cost


def _judge(judge: Judge, cell: Cell, solving: Effort) -> Cost:
    return (
        _model(judge.model, cell, judge.effort(cell.budget), solving)
        if isinstance(judge, ModelJudge)
        else Cost()
    )


def _model(model: Model | None, cell: Cell, effort: Effort, solving: Effort) -> Cost:
    if model is None or not effort.turns:
        return Cost()
    question = fmean(len(task.question) for task in cell.tasks[:1000]) / CHARS_PER_TOKEN
    retrieved = _retrieved_tokens(cell.budget, cell.backend.count(cell.budget.hits), solving)
    fresh = effort.prompt_tokens + question + effort.reads_hits * retrieved
    # An agent sends its growing history again each turn, which OpenAI bills as cached.
    again = fresh * max(0, effort.turns / 2 - 1) if effort is solving else 0
    if effort is not solving:  # each of a judge's calls has its own prompt
        fresh += (effort.turns - 1) * (effort.prompt_tokens + question)
    each = Usage(
        input_tokens=round((fresh + again) / effort.turns),
        cached_tokens=round(again / effort.turns) if model.provider == "openai" else 0,
        output_tokens=round(effort.output_tokens + 200 * bool(model.params.get("reasoning_effort"))),
    )
    if (usd := cost_at(client_for(model).price(each.input_tokens), each)) is None:
        return Cost(unpriced=(model.name,))
    return Cost(0.4, 1, 2) * (usd * effort.turns)


def _retrieved_tokens(budget: Budget, hits: int, effort: Effort) -> float:
    hit_chars = 0.7 * min(budget.hit_chars or _UNCUT_HIT_CHARS, _UNCUT_HIT_CHARS) + 120
    page_chars = 0.6 * (budget.page_chars or 30_000)
    return (
        effort.searches * hits * hit_chars + effort.fetches * page_chars + effort.answers * 1000
    ) / CHARS_PER_TOKEN
