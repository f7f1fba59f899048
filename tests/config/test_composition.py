"""Hydra's global state belongs to whoever called evalcore."""

import subprocess
import sys
from pathlib import Path

import pytest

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


def test_presets_composed_together_are_those_composed_one_by_one():
    presets = Presets()
    together = presets.plain_presets("vendor")
    for name in ("exa_auto", "exa_deep", "tavily_evals"):
        assert together[name] == presets.preset("vendor", name)


@pytest.mark.parametrize(
    "files",
    [
        {"experiment/mine": "# @package _global_\nrepeats: 2"},
        {"experiment/mine": "# @package _global_\nvendor: {rps: 3}"},
        {"experiment/mine": "{}", "vendor/exa_auto": "# @package _global_\nvendor: {backend: exa}\nseed: 7"},
        {
            "evalcore": "defaults:\n- vendor: null\n- experiment: null\n- optional extra@_global_: ${vendor}",
            "experiment/mine": "{}",
            "extra/exa_fast": "seed: 7",
        },
    ],
    ids=["apart", "an experiment sets the vendor", "a vendor sets the seed", "chosen by vendor"],
)
def test_a_sweep_of_vendors_composes_as_each_would_alone(files):
    for name, text in files.items():
        Path("conf", name).parent.mkdir(parents=True, exist_ok=True)
        Path("conf", f"{name}.yaml").write_text(text)
    combinations = [{"experiment": "mine", "vendor": name} for name in ("exa_fast", "tavily")]
    assert Presets().compose_all(combinations) == [Presets().compose(choices) for choices in combinations]


def test_an_edit_to_the_users_conf_is_seen_by_the_next_command():
    Path("conf/budget").mkdir(parents=True)
    for hits in (3, 4):
        Path("conf/budget/search_only.yaml").write_text(f"hits: {hits}\n")
        (draft,), _ = expand(["vendor=exa"])
        assert draft.config["budget"]["hits"] == hits
