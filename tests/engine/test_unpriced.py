"""Under a ceiling, nothing is called whose cost cannot be counted."""

from pathlib import Path

import pytest

import evalcore
from evalcore.config.presets import Presets
from evalcore.plan.planning import make_plan
from evalcore.plan.remaining import remaining_work
from tests.calls.models.asking import chat_reply
from tests.emulators.anthropic import COMPACTED, Anthropic
from tests.emulators.model_search import ModelSearch
from tests.emulators.ollama import Ollama
from tests.emulators.server import Raw
from tests.scenarios import QUICK

pytestmark = pytest.mark.usefixtures("no_reports")

PRICED = [*QUICK, "model=gpt-4.1", "vendor=exa"]
UNPRICED = {
    "model": (["model.name=openai/my-finetune"], ["model.price.input=2", "model.price.output=8"]),
    "judge": (
        ["judge=simpleqa", "judge.model=openai/my-finetune", "judge.model.client=http"],
        ["judge.model.price.input=0", "judge.model.price.output=0"],
    ),
    "vendor": (["vendor=ollama"], ["vendor.ollama.price.search=0"]),
}


@pytest.fixture
def services(serve, exa, openai):
    openai.reply = lambda messages, tools: "CORRECT"
    return [exa, openai, serve(Ollama())]


def requests(services):
    return sum(len(service.requests) for service in services)


def command(questions, overrides, tasks=2):
    named = {text.partition("=")[0] for text in overrides}
    return [*questions(tasks), *(text for text in PRICED if text.partition("=")[0] not in named), *overrides]


@pytest.mark.parametrize(("overrides", "prices"), UNPRICED.values(), ids=UNPRICED)
def test_what_has_no_price_is_refused_with_the_price_to_set(cli, services, questions, overrides, prices):
    run = command(questions, overrides)
    planned, refused = cli("plan", *run), cli(*run)

    assert (planned.code, refused.code, requests(services), Path("sweep").exists()) == (0, 2, 0, False)
    assert "A run would be refused" in planned.out
    for text in (planned.out, refused.err):
        assert all(f" {price.partition('=')[0]}=USD" in text for price in prices)
        assert "max_cost_usd=null" in text
    assert cli(*run, *prices).code == 0


@pytest.mark.parametrize("overrides", [overrides for overrides, _ in UNPRICED.values()], ids=UNPRICED)
def test_only_the_jobs_that_are_left_need_a_price(cli, services, questions, overrides):
    assert cli(*command(questions, overrides), "max_cost_usd=null").code == 0
    made = requests(services)

    assert cli("resume", "sweep", "max_cost_usd=25").code == 0
    assert cli("resume", "sweep", "max_cost_usd=25", "repeats=2").code == 2
    assert requests(services) == made


def test_the_refusal_does_not_lead_to_one_price_for_every_vendor(cli, services, questions):
    both = command(questions, ["vendor=exa,ollama"])
    assert "vendor.ollama.price.search=USD" in cli(*both).err
    assert cli(*both, "vendor.ollama.price.search=0").code == 0
    assert cli("report", "sweep", "vendor.exa.price.search=0.001").code == 0
    assert sorted(evalcore.load("sweep").summary["search_cost_usd"]) == pytest.approx([0, 0.014])


@pytest.mark.slow
@pytest.mark.parametrize("experiment", Presets().options("experiment"))
def test_every_shipped_experiment_can_be_counted(questions, experiment):
    Path("companies.csv").write_text("name,domain\nExample,example.com\n")
    data = {  # in place of what must be downloaded or supplied
        "coding_search_fetch": ["dataset=stdlib_tickets"],
        "coding_search_only": ["dataset=stdlib_tickets"],
        "company_research": ["dataset.path=companies.csv"],
    }.get(experiment, questions(1)[:2])
    plan = make_plan([f"experiment={experiment}", *data, "limit=1"])
    assert remaining_work(plan, Path("sweep"), to_run=False).refusals() == []


def test_a_model_that_searches_needs_a_price_too(cli, serve, questions):
    provider = serve(ModelSearch())
    overrides = ["vendor=model_search", "vendor.model=openai/my-finetune", "solver=direct", "judge=exact"]
    refused = cli(*questions(1), *overrides)
    assert (refused.code, provider.requests) == (2, [])
    assert "vendor.model_search.price.answer=USD" in refused.err


def test_a_call_that_no_plan_foresaw_is_not_made(cli, services, questions):
    Path("plugins").mkdir()
    Path("plugins/fetching.py").write_text(
        "from evalcore import Solver\n"
        "class Fetching(Solver):\n"
        "    uses_model = False\n"
        "    async def solve(self, episode):\n"
        "        return (await episode.fetch('https://example.com/')).shown\n"
    )
    overrides = ["vendor=ollama", "vendor.price.search=0", "solver=fetching", "budget=search_fetch"]
    result = cli(*questions(3), *overrides, "judge=exact")
    assert (result.code, requests(services)) == (1, 0)
    assert "vendor.ollama.price.fetch=USD" in result.err


def test_a_vendor_that_should_report_its_cost_is_stopped_when_it_does_not(cli, exa, questions):
    exa.sabotage = lambda request: {"results": [{"url": "https://example.com"}]}
    overrides = ["vendor=exa", "vendor.price.search=null", "model=lexical", "judge=exact", "concurrency=1"]
    result = cli(*questions(20), *overrides)
    assert (result.code, len(exa.requests)) == (1, 1)
    assert "vendor.exa_auto.price.search=USD" in result.err


def bill_without_usage(openai, answer):
    """Have the model give no usage, and bill four characters as a token. Returns the list of its bills."""
    bill = []

    def reply(request):
        prompt = "".join(message["content"] for message in request.json["messages"])
        bill.append((2 * len(prompt) + 8 * len(answer)) / 4 / 1e6)
        return Raw(200, chat_reply(answer, usage=None))

    openai.sabotage = reply
    return bill


@pytest.mark.parametrize("client", ["http", "litellm"])
def test_a_reply_without_usage_counts_at_an_estimate_in_this_run_and_the_next(
    cli, exa, openai, questions, client
):
    bill = bill_without_usage(openai, "It is fifty. " * 600)
    result = cli(*command(questions, [f"model.client={client}", "max_cost_usd=0.25"], tasks=40))
    assert result.code == cli("resume", "sweep").code == 1

    assert 0.2 <= sum(bill) + 0.007 * len(exa.requests) <= 0.25
    sweep = evalcore.load("sweep")
    assert sweep.calls["possibly_billed_usd"].sum() == pytest.approx(sum(bill), rel=0.02)
    assert sweep.summary["model_cost_usd"].isna().all()


def test_a_try_with_a_known_cost_counts_although_a_later_one_has_none(cli, exa, openai, questions):
    usage = {"prompt_tokens": 500_000, "completion_tokens": 0}
    replies = [chat_reply("", usage=usage), chat_reply("50", usage=None)]
    openai.sabotage = lambda request: Raw(200, replies.pop(0))
    assert cli(*command(questions, [], tasks=1)).code == 0
    assert evalcore.load("sweep").calls["possibly_billed_usd"].sum() == pytest.approx(1, abs=0.01)


def test_every_iteration_of_a_reply_is_priced(serve, exa, questions):
    anthropic = serve(Anthropic())
    anthropic.usage = COMPACTED
    sweep = evalcore.run([*questions(1), "vendor=exa", "judge=exact", "model=claude-sonnet-4-6"])
    assert sweep.summary["model_cost_usd"][0] == pytest.approx(anthropic.billed_usd)
    assert anthropic.billed_usd == pytest.approx(0.2175)
