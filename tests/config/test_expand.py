import shutil
from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import evalcore
from evalcore.contracts.options import lookup
from tests.scenarios import QUICK, row


@pytest.fixture
def configs(cli):
    def compose(*overrides):
        result = cli("--cfg", "job", *overrides)
        assert result.code == 0, result.err
        return list(yaml.safe_load_all(result.out))

    return compose


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def test_a_glob_sweeps_presets_and_an_alias_is_its_target(configs):
    names = {config["vendor"]["name"] for config in configs("vendor=glob(exa*)")}
    assert {"exa_auto", "exa_deep", "exa_fast", "exa_instant"} <= names
    assert "exa" not in names


def test_the_command_line_wins_over_a_dataset_and_an_experiment(configs):
    assert [c["vendor"]["name"] for c in configs("experiment=demo")] == ["local", "local_titles", "none"]
    (config,) = configs("experiment=demo", "vendor=exa", "solver=agent", "judge=exact")
    assert [config[group]["name"] for group in ("vendor", "solver", "judge")] == [
        "exa_auto",
        "agent",
        "exact",
    ]


def test_the_users_conf_adds_and_overrides(configs):
    write("conf/vendor/mine.yaml", "defaults: [exa, _self_]\nparams: {category: news}\n")
    write("conf/budget/search_only.yaml", "hits: 3\n")
    write("conf/config.yaml", "unrelated: true\n")
    (config,) = configs("vendor=mine")
    assert (config["vendor"]["name"], config["budget"]["hits"]) == ("mine", 3)
    assert config["vendor"]["params"] == {
        "type": "auto",
        "contents": {"highlights": True},
        "category": "news",
    }


def test_labels_show_what_differs(exa, openai, questions):
    overrides = ["vendor=exa,exa_auto,none", "vendor.params.type=fast,auto", "budget.hits=1,2"]
    summary = evalcore.run([*questions(1), *QUICK, *overrides]).summary
    vendors = ("exa_auto type=fast", "exa_auto type=auto", "none")
    assert set(summary.cell) == {f"{vendor} budget.hits={hits}" for vendor in vendors for hits in (1, 2)}
    sent = {(request.json["type"], request.json["numResults"]) for request in exa.requests}
    assert sent == {("fast", 1), ("fast", 2), ("auto", 1), ("auto", 2)}


def test_several_judges_share_one_cell_and_the_first_gives_the_score(exa, openai, questions):
    openai.reply = lambda messages, tools: "CORRECT" if "NOT_ATTEMPTED" in str(messages) else "It is 50."
    judges = ["judge=exact,contains,simpleqa", "judge.model=gpt-4.1-mini", "judge.model.client=http"]
    evalcore.run([*questions(2), *QUICK, "vendor=exa", *judges])
    assert (row()["score"], len(exa.requests)) == (0, 2)
    assert [request.json["model"] for request in openai.requests].count("gpt-4.1-mini") == 2


@pytest.mark.parametrize(
    "name", ["My (1).jsonl", "café.jsonl", "a,b.jsonl", "it's #1 = {x}.jsonl", "${HOME}.jsonl", "a, b.jsonl"]
)
def test_an_ordinary_file_name_needs_no_quoting(cli, questions, name):
    questions(2)
    shutil.move("questions.jsonl", name)
    assert len(cli("tasks", "dataset=file", f"dataset.path={name}").out.splitlines()) == 2


@pytest.mark.parametrize("name", ["1.10", "007", "run (1)", "é=1", "true"])
def test_a_folder_name_stays_text(configs, name):
    assert configs(f"out={name}")[0]["out"] == name


@pytest.mark.parametrize(
    ("override", "expected"),
    [
        ("solver.run=node agent.js --mode=a,b", "node agent.js --mode=a,b"),
        ("solver.run='node agent.js'", "node agent.js"),
        ("solver.run=sh -c 'echo ${HOME}'", "sh -c 'echo ${HOME}'"),
        ("vendor.base_url=http://127.0.0.1/v1?a=1&b=2", "http://127.0.0.1/v1?a=1&b=2"),
        ("ids=1.10,1e3,é (2)", ["1.10", "1e3", "é (2)"]),
        ("ids=['a,b',c]", ["a,b", "c"]),
        ("withdraw=exa type=fast", ["exa type=fast"]),
        ("model.name=1.10", "1.10"),
        ("vendor.params.ratio=1.10", 1.1),
        ("~vendor.params.type", None),
    ],
)
def test_a_value_needs_only_the_shells_quoting(configs, override, expected):
    (config,) = configs("vendor=exa", "solver=command", override)
    assert lookup(config, override.partition("=")[0].lstrip("~")) == expected


def test_odd_values_run_and_resume(cli, exa, openai, questions):
    odd = ["out=~nobody9/x", "vendor.params.category=nan", "model.params.logit_bias={1:2,b:3}"]
    assert cli(*questions(1), *QUICK, "vendor=exa", *odd).code == cli("resume", "~nobody9/x").code == 0
    assert [request.json["category"] for request in exa.requests] == ["nan"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(st.text("ab ,'()é=#\\", min_size=1).filter(lambda text: text.strip() == text))
def test_the_quoting_that_a_refusal_shows_gives_back_the_name(cli, configs, text):
    name = f"x,{text}x"
    message = cli("--cfg", "job", "dataset=companies", f"dataset.company={name}").err
    assert configs("dataset=companies", message.split('"')[1])[0]["dataset"]["company"] == name


@pytest.mark.parametrize(
    ("override", "expected"),
    [
        ("vendr=exa", "Did you mean 'vendor'?"),
        ("vendor=tavliy", "Did you mean 'tavily'?"),
        ("vendor.rsp=1", "Did you mean 'rps'?"),
        ("budget.serches=1", "Did you mean 'searches'?"),
        ("vendor.price.serch=1", "Did you mean 'search'?"),
        ("repeats=0", "repeats=0 is not allowed"),
        ("repeats=1,2", "cannot be swept"),
        ("out=a,b", "\"out='a,b'\""),
        ("vendor.rps=1,2", "would change no result"),
        ("experiment=demo,simpleqa", "one experiment at a time"),
        ("hydra/launcher=joblib", "workers=N"),
        ("vendor=glob(zz*)", "matches nothing"),
        ("dataset.path=absent.csv", "absent.csv"),
        ("dataset.path=a,b.csv", "neither a file nor a list of files"),
        ("vendor.params.x=${nowhere}", "nowhere"),
        ("vendor.api_key_env=sk-a-real-key", "never the key itself"),
        ("vendor.base_url=example.com", "not a URL"),
        ("ids=t0,t9", "has no task 't9'"),
        ("start=7", "No task is selected"),
        ("solver=retrieve", "gives no answer for judge=exact"),
        ("solver.prompt=absent.md", "absent.md"),
        ("vendor=none solver=direct", "needs to answer"),
        ("vendor=brave solver=agent budget=search_fetch", "needs to fetch"),
        ("model=lexical model.client=lexical solver=agent", "cannot call tools"),
        ("model.name=nobody-knows model.client=litellm max_cost_usd=null", "Put the provider first"),
        ("budget.hits=range(1,3,0)", "must not be zero"),
        ("vendor=[]", "has no values"),
        ("backoff_s=inf", "finite"),
        ("dataset=mine.xlsx", "dataset=file dataset.path=mine.xlsx"),
        ("dataset.path=~nobody9/x.csv", "There is no file"),
        ("dataset.path=caf\udce9.csv", "not valid text"),
        (f"out={'x' * 300}", "too long"),
        ("model.params.api_key=sk-a-real-key", "api_key_env"),
        ("model.client=lexical", "Use model=lexical"),
        ("mine.csv", "is not an override"),
    ],
)
def test_bad_input_is_refused_before_any_spend(cli, exa, openai, questions, override, expected):
    result = cli(*questions(), *QUICK, "vendor=exa", *override.split())
    assert result.code == 2
    assert expected in result.err
    assert "sk-a-real-key" not in result.err
    assert not (exa.requests or openai.requests or Path("sweep").exists())


@pytest.mark.parametrize(
    "text", ["params: [", "- a list", "defaults: [absent]", "defaults: [broken]", "rps: 1"]
)
def test_a_broken_preset_is_named(cli, questions, text):
    write("conf/vendor/broken.yaml", text)
    result = cli(*questions(), "vendor=broken")
    assert (result.code, "broken" in result.err) == (2, True)


def test_all_missing_keys_are_named_before_any_download(cli, exa):
    result = cli("-m", "vendor=exa,tavily,linkup")
    assert result.code == 2
    assert all(
        name in result.err for name in ("TAVILY_API_KEY", "LINKUP_API_KEY", "OPENAI_API_KEY", "no key")
    )
    assert "EXA_API_KEY" not in result.err


def test_a_judge_that_needs_gold_is_refused_with_alternatives(cli, exa, openai, questions):
    result = cli(*questions([{"question": "Why?"}]), *QUICK, "vendor=exa")
    assert result.code == 2
    assert all(f"judge={name}" in result.err for name in ("relevance", "supported", "rubric"))


def test_a_sample_only_grows_with_its_limit(cli, questions):
    def ids(*overrides):
        return [line.split('"')[3] for line in cli("tasks", *questions(30), *overrides).out.splitlines()]

    assert set(ids("limit=5")) < set(ids("limit=6")) < set(ids("limit=null"))
    assert ids("limit=5") != ids("limit=5", "seed=1")
    assert ids("start=2", "end=4") == ids("ids=t3,t2") == ids("ids=[t2,'t3']") == ["t2", "t3"]
    assert (len(ids("dataset.sample=4")), len(ids("dataset.sample=4", "end=9"))) == (4, 9)


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ("repeats=10000000", "1,000,000 trials"),
        ("repeats=600000 budget.hits=1,2", "1,000,000 trials"),
        ("budget.hit_chars=range(1,1000000000)", "10,000 cells"),
        ("budget.hit_chars=shuffle(range(1,1000000000))", "10,000 cells"),
        ("vendor.params.x=range(0,1,1e-12)", "10,000 cells"),
        (
            "budget.hits=range(1,2000) budget.turns=range(1,2000) budget.searches=range(1,2000)",
            "10,000 cells",
        ),
    ],
)
def test_a_sweep_beyond_the_limits_is_refused_before_it_is_built(cli, questions, overrides, expected):
    result = cli("plan", *questions(), "vendor=exa", *overrides.split())
    assert (result.code, expected in result.err) == (2, True)


def test_the_printed_config_hides_secrets(cli, monkeypatch):
    monkeypatch.setenv("EXA_API_KEY", "exa-0123456789abcdef")
    secrets = ["vendor.base_url=http://me:hunter2hunter2@127.0.0.1", "vendor.params.x=${oc.env:EXA_API_KEY}"]
    out = cli("--cfg", "job", "vendor=exa", *secrets).out
    assert "127.0.0.1" in out
    assert "hunter2" not in out and "0123456789abcdef" not in out
