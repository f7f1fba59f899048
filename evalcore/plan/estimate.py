"""What one trial or verdict is likely to cost, from list prices."""

from dataclasses import dataclass, replace
from statistics import fmean

from evalcore.calls.models.clients import client_for
from evalcore.calls.models.prices import cost_at
from evalcore.calls.unpriced import Unpriced, unpriced_model, unpriced_vendor
from evalcore.contracts.budget import Effort
from evalcore.contracts.judge import Judge, ModelJudge
from evalcore.contracts.model import Model
from evalcore.contracts.options import lookup
from evalcore.contracts.pair_judge import PairJudge
from evalcore.plan.cells import Cell
from evalcore.records import Usage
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


@dataclass(frozen=True)
class Cost:
    """Dollars as a range. `unpriced` names what is missing from it."""

    low: float = 0
    expected: float = 0
    high: float = 0
    unpriced: tuple[Unpriced, ...] = ()
    needs_pilot: bool = False  # it lacks the model of a user's own agent, whose use only a run can show

    @property
    def is_partial(self) -> bool:
        return bool(self.unpriced) or self.needs_pilot

    def __add__(self, other: "Cost") -> "Cost":
        unpriced = tuple(dict.fromkeys(self.unpriced + other.unpriced))
        return Cost(
            self.low + other.low,
            self.expected + other.expected,
            self.high + other.high,
            unpriced,
            self.needs_pilot or other.needs_pilot,
        )

    def __mul__(self, times: float) -> "Cost":
        if not times:
            return Cost()
        return replace(self, low=self.low * times, expected=self.expected * times, high=self.high * times)


def trial_cost(cell: Cell) -> Cost:
    return _vendor_cost(cell, _solver_effort(cell)) + solver_model_cost(cell)


def solver_model_cost(cell: Cell) -> Cost:
    """What a trial costs if its searches are reused."""
    effort = _solver_effort(cell)
    if cell.model is None:
        return Cost(needs_pilot=cell.solver.has_own_model and lookup(cell.solver, "has_model") is not False)
    new_tokens = _prompt_tokens(cell, effort) + _tokens_read(cell, effort)
    # An agent sends its growing history again each turn.
    repeated_tokens = new_tokens * max(0, effort.turns / 2 - 1)
    return _model_cost(cell.model, "model", effort, new_tokens, repeated_tokens)


def verdict_cost(cell: Cell, judge: Judge) -> Cost:
    if not isinstance(judge, ModelJudge):
        return Cost()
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


def _vendor_cost(cell: Cell, effort: Effort) -> Cost:
    backend = cell.backend
    usual = {"search": effort.searches, "fetch": effort.fetches, "answer": effort.answers}
    most = {"search": cell.budget.searches, "fetch": cell.budget.fetches, "answer": effort.answers}
    fewest = {"search": 1, "fetch": 0, "answer": 0}
    cost = Cost()
    for kind, count in usual.items():
        price = backend.price.listed(kind, backend, backend.count(cell.budget.hits))
        if price is None:
            if count:
                cost += Cost(unpriced=(unpriced_vendor(backend, kind),))
        elif cell.solver.uses_tools:  # the model decides how many calls to make
            cost += Cost(min(count, fewest[kind]), count, max(count, most[kind])) * price
        else:
            cost += Cost(count, count, count) * price
    return cost


def _model_cost(model: Model, group: str, effort: Effort, new_tokens: float, repeated_tokens: float) -> Cost:
    if not effort.turns:
        return Cost()
    pays_to_cache = model.provider == "anthropic" and model.prompt_cache and repeated_tokens > 0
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
        return Cost(unpriced=(unpriced_model(model, group),))
    expected = turn_usd * effort.turns
    return Cost(_LOWEST_MODEL_COST * expected, expected, _HIGHEST_MODEL_COST * expected)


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
