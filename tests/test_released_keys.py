"""The trial and verdict keys that the first release made, for every preset that it shipped.

A key that changes makes users pay again for their stored results, so `released_keys.json` is never edited.
A new option must leave these keys alone while it is at its default.
"""

import json
from pathlib import Path

import pytest

from evalcore import Judge, Task, registry
from evalcore.config.composition import put
from evalcore.config.expand import expand
from evalcore.contracts.options import lookup
from evalcore.identity import digest, verdict_key
from evalcore.plan.building import CellBuilder
from evalcore.plan.planning import make_plan

RELEASED = json.loads(Path(__file__).with_name("released_keys.json").read_text())
TASK = Task(
    id="t1",
    question="How many items fit a widget?",
    inputs={"company": "Example"},
    gold=("50", "fifty"),
    urls=("https://example.com/widgets",),
    expected={"label": "high"},
)

# A preset may improve, since a stored cell keeps its config. These are the values that such a cell has.
AS_STORED = {
    "solver.tell_date": False,
    "vendor.fetch_by": "search",
    "vendor.params.STRATEGIC_LLM": "openai:gpt-4.1-mini",
}


@pytest.fixture(autouse=True)
def presets_as_released(monkeypatch):
    build = CellBuilder.build

    def build_as_stored(builder, draft):
        for option, value in AS_STORED.items():
            if lookup(draft.config, option) is not None:
                put(draft.config, option, value)
        return build(builder, draft)

    monkeypatch.setattr(CellBuilder, "build", build_as_stored)


@pytest.fixture(autouse=True)
def judges_at_their_released_version(monkeypatch):
    """A judge's version is raised on purpose, to grade stored answers again. Nothing else may move."""
    for name in registry.names(Judge):
        monkeypatch.setattr(registry.find(Judge, name), "version", 1)


def keys_of(overrides):
    """The keys of `TASK` in each cell, with no dataset read."""
    found = []
    for draft in expand(overrides.split())[0]:
        entry = CellBuilder().build(draft).entry
        trial = entry.trial_key(TASK, repeat=1)
        found.append({"trial": trial, "verdict": verdict_key(trial, entry.judges[0].key, TASK)})
    return found


def digest_of_trial_keys(dataset, *overrides):
    """Stands for the keys of all of a dataset's tasks, as its loader reads them."""
    command = [f"dataset={dataset}", "vendor=exa", "model=gpt-4.1", "limit=null", *overrides]
    (cell,) = make_plan(command).cells
    return digest([cell.entry.trial_key(task, 0) for task in cell.tasks])


@pytest.mark.parametrize("overrides", [each for each in RELEASED["presets"] if "sonar_legacy" not in each])
def test_a_preset_keeps_its_keys(overrides):
    # The default corpus of `local` is the running Python's documentation, which differs between machines.
    Path("corpus.txt").write_text("A widget holds at most 50 items.")
    assert keys_of(overrides) == RELEASED["presets"][overrides]


@pytest.mark.parametrize("dataset", RELEASED["bundled"])
def test_a_bundled_datasets_tasks_keep_their_keys(dataset):
    assert digest_of_trial_keys(dataset) == RELEASED["bundled"][dataset]


@pytest.mark.parametrize("dataset", RELEASED["public"])
def test_a_public_datasets_tasks_keep_their_keys(public_data, dataset):
    path, released = RELEASED["public"][dataset]
    assert digest_of_trial_keys(dataset, f"dataset.path={public_data / path}") == released
