"""What a user of Hydra would try: it works, or is refused with its equivalent."""

import os
import time
from pathlib import Path

import pytest
import yaml

from evalcore.config import composition, presets
from evalcore.config.expand import expand
from evalcore.errors import Refusal
from evalcore.plan.planning import make_plan, resume_plan
from tests.config.test_expand import write
from tests.scenarios import QUICK


def configs(*texts):
    return [draft.config for draft in expand(texts)[0]]


def experiment(text):
    write("conf/experiment/mine.yaml", f"# @package _global_\n{text}")
    return "experiment=mine"


@pytest.mark.parametrize("flag", [["--config-dir", "team"], ["--config-dir=team"], ["-cd", "team"]])
def test_a_config_dir_adds_presets_and_wins(cli, flag):
    write("team/vendor/ours.yaml", "defaults: [exa, _self_]\nprice: {search: 0.001}")
    write("team/budget/search_only.yaml", "hits: 3")
    write("conf/budget/search_only.yaml", "hits: 4")
    config = yaml.safe_load(cli("vendor=ours", *flag, "--cfg", "job").out)
    assert (config["vendor"]["price"]["own"], config["budget"]["hits"]) == (["search"], 3)
    assert "hits=3" in cli(*flag, "list", "budget").out
    assert "EVALCORE_CONFIG_DIR" not in os.environ


@pytest.mark.parametrize("setting", ["run", "sweep"])
def test_hydras_folder_is_the_sweeps(setting):
    assert configs(f"hydra.{setting}.dir=runs/${{now:%Y}}")[0]["out"] == time.strftime("runs/%Y")
    mine = experiment(f"hydra: {{{setting}: {{dir: there}}}}")
    assert [configs(mine, *more)[0]["out"] for more in ([], ["out=here"])] == ["there", "here"]


def test_all_cells_have_one_now():
    assert len({config["out"] for config in configs("vendor=exa,brave", "out=${now:%f}")}) == 1


@pytest.mark.parametrize(
    "texts",
    [
        ["+hydra.sweeper.params.budget.hits=1,2"],
        ["hydra.sweeper.params.budget.hits='range(1,3)'"],
        ["hydra.sweeper.params={budget.hits:'1,2'}"],
        ["budget.hits=1,2", "hydra.sweeper.params={budget.hits:'3,4'}"],
    ],
)
def test_a_sweep_may_be_listed_on_the_command_line(texts):
    assert [config["budget"]["hits"] for config in configs(*texts)] == [1, 2]


def test_a_sweep_may_be_listed_outside_an_experiment():
    write(
        "conf/evalcore.yaml", "defaults: [vendor: null]\nhydra: {sweeper: {params: {vendor: 'none,brave'}}}"
    )
    assert [config["vendor"]["name"] for config in configs()] == ["none", "brave"]


def test_a_tilde_deletes():
    exa, none = configs("vendor=exa,none", "~vendor.timeout_s", "~vendor.exa.rps", "~max_cost_usd")
    assert not {"timeout_s", "rps"} & {*exa["vendor"], *none["vendor"]}
    assert "max_cost_usd" not in exa


def test_a_deletion_holds_in_its_folder(cli, exa, openai, questions, no_reports):
    command = [*questions(1), *QUICK, "vendor=exa", "~vendor.timeout_s"]
    assert (cli(*command).code, cli(*command).code, len(exa.requests)) == (0, 0, 1)
    assert resume_plan(Path("sweep"), ["vendor=exa_auto"]).cells[0].backend.timeout_s == 60


def test_a_model_preset_may_be_placed_under_the_judge():
    assert configs("model@judge.model=local") == configs("judge.model=local")
    (config,) = configs(experiment("defaults:\n- /model@judge.model: local"))
    assert config["judge"]["model"] == configs("model=local")[0]["model"]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("hydra.job.name=x", "name=NAME"),
        ("hydra.job.chdir=true", "out=DIR"),
        ("hydra.searchpath=[x]", "--config-dir"),
        ("hydra/sweeper=optuna", "race=best"),
        ("hydra.verbose=true", "logger"),
        ("hydra.sweeper.params=3", "takes keys"),
        ("--config-name mine", "experiment=NAME"),
        ("plan -cp there", "--config-dir"),
        ("--info", "--cfg job"),
        ("--config-dir absent vendor=exa", "no folder absent"),
        ("vendor=exa --config-dir", "needs a folder"),
        ("vendor=exa ~vendor.timeot_s", "Did you mean 'vendor.timeout_s'?"),
        ("~judge", "judge=NAME"),
        ("model@judge.model=locl", "Did you mean 'local'?"),
        ("budget@judge.model=company", "model@judge.model"),
    ],
)
def test_all_else_is_refused_with_its_equivalent(cli, arguments, expected):
    result = cli(*arguments.split())
    assert (result.code, expected in result.err) == (2, True), result.err


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("defaults:\n- override /hydra/launcher: joblib", "workers=N"),
        ("defaults:\n- override /hydra/launcher: basic", "workers=N"),
        ("hydra: {launcher: {n_jobs: 4}}", "workers=N"),
        ("hydra: {job: {name: x}}", "name=NAME"),
        ("hydra: {sweep: {subdir: x}}", "out=DIR"),
        ("hydra: {searchpath: [x]}", "--config-dir"),
    ],
)
def test_a_setting_in_yaml_is_not_ignored(text, expected):
    with pytest.raises(Refusal, match=expected):
        configs(experiment(text))


def test_a_folder_is_continued_without_composing_its_cells(
    cli, exa, openai, questions, no_reports, monkeypatch
):
    Path("conf").mkdir()  # so that nothing is remembered between commands
    command = [*questions(1), *QUICK, "vendor=exa,exa_fast,none"]
    assert cli(*command).code == 0
    composed = []
    monkeypatch.setattr(
        presets, "compose_cell", lambda *given: composed.append(given) or composition.compose_cell(*given)
    )
    assert (len(resume_plan(Path("sweep"), []).cells), len(composed)) == (3, 0)
    assert (len(make_plan(command).cells), len(composed)) == (3, 1)
