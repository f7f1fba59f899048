"""Hydra's global state belongs to whoever called evalcore."""

import subprocess
import sys
from itertools import product
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalcore.config.composition import literal, put, resolve
from evalcore.config.expand import expand
from evalcore.config.presets import Presets

APP = """
import hydra
from hydra import version
from hydra.core.global_hydra import GlobalHydra
from hydra.core.utils import JobRuntime
from omegaconf import OmegaConf
from pathlib import Path
from evalcore.config.expand import expand

def state():
    instance = GlobalHydra.instance()
    job = JobRuntime().get("name")
    return instance, instance.hydra, version.getbase(), job, OmegaConf.has_resolver("now")

def use_evalcore(vendor):
    before = state()
    (draft,), _ = expand([f"vendor={vendor}", "vendor.params.year=${now:%Y}"])
    assert draft.config["vendor"]["params"]["year"].isdigit()
    assert state() == before, (state(), before)

use_evalcore("exa")
with hydra.initialize_config_dir(str(Path("theirs").absolute()), job_name="theirs", version_base="1.2"):
    use_evalcore("tavily")
    assert hydra.compose("config").greeting == "hello"
"""


def test_composing_leaves_the_users_own_hydra_as_it_was():
    Path("theirs").mkdir()
    Path("theirs/config.yaml").write_text("greeting: hello\n")
    app = subprocess.run([sys.executable, "-c", APP], capture_output=True, text=True)
    assert (app.returncode, app.stderr) == (0, "")


def test_a_vendor_may_choose_other_presets_as_in_any_hydra_app():
    Path("conf/extra").mkdir(parents=True)
    Path("conf/extra/exa_fast.yaml").write_text("seed: 7")
    defaults = "defaults:\n- vendor: null\n- optional extra@_global_: ${vendor}"
    Path("conf/evalcore.yaml").write_text(defaults)
    drafts, _ = expand(["vendor=exa_fast,tavily"])
    assert [draft.config.get("seed") for draft in drafts] == [7, None]


TEXT = st.text("ab${}\\?: '")


@given(TEXT, TEXT)
def test_setting_an_option_leaves_all_text_as_it_is(stored, new):
    config = {"vendor": {"params": {"stored": stored}}}
    put(config, "vendor.params.new", new)
    assert config == resolve(literal(config)) == {"vendor": {"params": {"stored": stored, "new": new}}}


@pytest.mark.parametrize(
    ("before", "value", "after"),
    [
        ({"a": 1}, {"b": 2}, {"a": 1, "b": 2}),
        ({"a": 1}, {}, {}),
        ({"a": 1}, [2], [2]),
        ([1], {"b": 2}, {"b": 2}),
        ("${oc.env:HOME}", {"b": 2}, {"b": 2}),
    ],
)
def test_a_mapping_is_merged_and_anything_else_replaces(before, value, after):
    config = {"vendor": {"params": before}}
    put(config, "vendor.params", value)
    assert config["vendor"]["params"] == after


def test_an_edit_to_the_users_conf_is_seen_by_the_next_command():
    Path("conf/budget").mkdir(parents=True)
    for hits in (3, 4):
        Path("conf/budget/search_only.yaml").write_text(f"hits: {hits}\n")
        (draft,), _ = expand(["vendor=exa"])
        assert draft.config["budget"]["hits"] == hits


def test_a_cell_of_a_grid_is_composed_as_it_would_be_alone():
    Path("conf/model").mkdir(parents=True)
    Path("conf/model/meddling.yaml").write_text("# @package _global_\nmodel: {name: m}\nvendor: {rps: 1}\n")
    grid = Presets()
    for values in product(["exa", "tavily"], ["gpt-4.1", "meddling"], ["rag", "command"], ["frames"]):
        choices = dict(zip(["vendor", "model", "solver", "dataset"], values, strict=True))
        assert grid.compose(choices) == Presets().compose(choices)


def test_a_listed_vendor_is_the_one_that_a_command_gets():
    Path("conf/vendor").mkdir(parents=True)
    Path("conf/vendor/mine.yaml").write_text("defaults: [exa, _self_]\nprice: {search: 0.5}\n")
    listed = Presets().vendors()
    for name in ("exa", "tavily", "mine"):
        assert listed[Presets().canonical("vendor", name)] == Presets().preset("vendor", name)
