import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import evalcore
from evalcore.plan.planning import make_plan
from tests.emulators.tavily import Tavily

RETRIEVE = ["solver=retrieve", "judge=answer_recall"]


def imported(cli, config, *options):
    Path("config.json").write_text(
        config if isinstance(config, str) else json.dumps(config), encoding="utf-8"
    )
    return cli("import-config", "config.json", *options)


def backends(questions, *names):
    plan = make_plan(["-m", f"vendor={','.join(f'{name}_imported' for name in names)}", *questions(1)])
    return [cell.backend for cell in plan.cells]


def test_the_request_is_the_configs_and_the_price_follows_it(serve, exa, questions, cli):
    tavily = serve(Tavily())
    result = imported(
        cli, '{"tavily": {"country": "united states", "max_results": 3,}, "exa": {"type": "fast"},}'
    )
    assert "-m vendor=tavily_imported,exa_imported" in result.out

    sweep = evalcore.run(["-m", "vendor=tavily_imported,exa_imported", *RETRIEVE, *questions(1)])

    query = "How many items fit widget 0?"
    assert tavily.requests[0].json == {"query": query, "country": "united states", "max_results": 3}
    assert exa.requests[0].json == {"query": query, "type": "fast", "contents": {"highlights": True}}
    assert (
        sweep.summary.set_index("vendor").loc["tavily_imported", "search_cost_usd"] == 0.008
    )  # not advanced


def test_every_provider_is_imported_and_an_unlisted_tier_has_no_price(questions, cli):
    config = {name: {} for name in ("brave", "serper", "perplexity_search")}
    config |= {"tavily": {"search_depth": "new"}, "perplexity": {"model": "sonar-pro"}}
    config |= {"gptr": {"report_type": "research_report", "RETRIEVER": "exa"}}
    assert imported(cli, config).code == 0

    brave, serper, perplexity_search, tavily, sonar, gptr = backends(questions, *config)

    assert [backend.request() for backend in (brave, serper, perplexity_search)] == [{}, {}, {}]
    assert tavily.price.listed("search", tavily, 10) is None
    assert sonar.price.listed("answer", sonar, 10) is None
    assert (gptr.report_type, gptr.params["RETRIEVER"]) == ("research_report", "exa")


awkward = st.lists(
    st.sampled_from(
        ["${oc.env:HOME}", "${", "}", "\\", "no", "1e3", "007", "null", "'", '"', ": ", "#", "\n", "é😀"]
    )
).map("".join)


@settings(max_examples=3, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(texts=st.lists(awkward, min_size=20, max_size=20))
def test_values_stay_data(texts, questions, cli):
    params = {"gl": "no", "no": "1e3", "tbs": "${oc.env:HOME}", "n": 1e-5, "more": {"texts": texts}}
    assert imported(cli, {"serper": params}, "--force").code == 0
    assert backends(questions, "serper")[0].request() == params


def test_a_key_is_not_copied(cli):
    result = imported(cli, {"tavily": {"api_key": "tvly-0123456789"}})
    assert "left out" in " ".join(result.err.split())
    assert "0123456789" not in Path("conf/vendor/tavily_imported.yaml").read_text() + result.err


def test_a_preset_is_replaced_only_when_asked(cli):
    preset = Path("conf/vendor/brave_imported.yaml")
    assert imported(cli, {"brave": {"count": 5}}).code == imported(cli, {"brave": {"count": 5}}).code == 0

    assert imported(cli, {"exa": {}, "brave": {"count": 9}}).code == 2
    assert list(preset.parent.iterdir()) == [preset]
    assert "count: 5" in preset.read_text()

    assert imported(cli, {"brave": {"count": 9}}, "--force").code == 0
    assert "count: 9" in preset.read_text()


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ('{"exa": {}, "../bing": {}}', "not known: '../bing'"),
        ('{"exa": 10}', "as an object"),
        ('["exa"]', "should map providers"),
        ('{"exa": {"type": "???"}}', "Fill it in"),
        ('{"exa": {', "line 1"),
    ],
)
def test_a_bad_config_writes_nothing(config, message, cli):
    result = imported(cli, config)
    assert result.code == 2
    assert message in " ".join(result.err.split())
    assert not Path("conf").exists()
