import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from evalcore.config.overrides import GROUPS
from evalcore.config.presets import Presets
from tests.conftest import ROOT


def row(out, name):
    return re.split(r" {2,}", re.search(rf"(?m)^{name} .*", out)[0].strip())[1:]


def test_a_vendor_shows_its_abilities_prices_and_key(cli):
    Path(".env").write_text("YOU_KEY=you-key-0123456789")

    code, out, _ = cli("list")

    assert code == 0
    assert row(out, "you_highlights") == ["$0.0050", "$0.0010", "unknown", "2026-11-23", "set"]
    assert row(out, "brave") == ["$0.0050", "-", "-", "2026-11-23", "needs BRAVE_SEARCH_API_KEY"]
    assert row(out, "searxng") == ["free", "-", "-", "2026-08-22", "none needed"]
    assert "exa=exa_auto" in out
    filters = out.partition("\nFilters\n")[2]
    assert row(filters, "ollama") == ["-", "here", "-", "-", "-"]
    assert row(filters, "perplexity_high")[:3] == ["up to 20", "up to 20, one list", "yes"]
    assert "you-key" not in out
    assert "broken" not in out
    assert max(map(len, out.splitlines())) <= 100
    assert {name for group in GROUPS for name in Presets().options(group)} <= set(re.findall(r"[\w.-]+", out))


@pytest.mark.parametrize(
    ("group", "name", "about"),
    [
        ("dataset", "simpleqa", "4,326"),
        ("budgets", "search_fetch", "fetches=5"),
        ("plugins", "backends", "http"),
    ],
)
def test_one_group(group, name, about, cli):
    assert about in row(cli("list", group).out, name)[0]


@pytest.mark.slow
@pytest.mark.parametrize("group", GROUPS)
def test_no_built_in_preset_is_called_broken(group, cli):
    assert "is broken" not in cli("list", group).out


def test_an_unknown_group_is_refused(cli):
    code, _, err = cli("list", "vendr")
    assert (code, "Did you mean 'vendor'?" in err) == (2, True)


def test_what_is_broken_is_a_line(cli):
    Path("plugins").mkdir()
    Path("plugins/mine.py").write_text("from evalcore import Backend\nimport absent\nclass M(Backend): pass")
    Path("conf/vendor").mkdir(parents=True)
    Path("conf/vendor/torn.yaml").write_text("backend: [exa")
    Path("conf/vendor/typo.yaml").write_text("backend: exa\nrsp: 1")

    code, out, _ = cli("list", "vendor")

    assert code == 0
    assert sorted(re.findall(r"(?m)^(\w+) is broken", out)) == ["mine", "torn", "typo"]
    assert row(out, "exa_auto")


def test_it_loads_no_heavy_library():
    script = "import sys; from evalcore.cli import main; main(['list']); print(*sys.modules, file=sys.stderr)"
    listed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=os.environ)

    assert "exa_auto" in listed.stdout
    assert not {"pandas", "litellm", "httpx", "aiohttp", "scipy", "braintrust"} & set(listed.stderr.split())


def test_sweeps_are_listed_without_their_records(cli):
    for name in ("2-race", "2", "3"):
        ignored = shutil.ignore_patterns("records")
        shutil.copytree(ROOT / "tests/store/formats" / name, f"outputs/{name}", ignore=ignored)
    decision = {"text": "Use [b]exa[/b].\nforged \x1b[2J", "spent_usd": 1.5}
    Path("outputs/2/decision.json").write_text(json.dumps(decision))
    Path("outputs/3/sweep.json").write_text("{")
    result = cli("list", "sweeps")
    assert (result.code, result.out.count("vendor=")) == (0, 2)
    assert all(text in result.out for text in ("$1.50", "Use [b]exa[/b]. forged", "Top score", "is damaged"))
    assert "\x1b" not in result.out


@pytest.mark.parametrize(("name", "stem"), [("pricing-q1", "pricing-q1"), ("../é: a/b.", "é-a-b")])
def test_a_name_makes_a_new_folder_each_time(cli, exa, questions, no_reports, name, stem):
    command = [*questions(1)[:-1], "vendor=exa", "solver=retrieve", "judge=answer_recall", f"name={name}"]
    assert cli(*command).code == cli(*command).code == 0
    assert sorted(path.name[len("2027-01-02-") :] for path in Path("outputs").iterdir()) == [
        stem,
        f"{stem}-2",
    ]
    assert cli("list", "sweeps").out.count(f"{name}  20") == 2
