"""The manual's commands are real."""

import os
import re
import shlex
from pathlib import Path

import pytest

import evalcore
from evalcore.cli.help import COMMANDS
from evalcore.config.expand import expand
from evalcore.config.overrides import GROUPS
from evalcore.plan.planning import make_plan
from tests.emulators.linkup import Linkup
from tests.emulators.tavily import Tavily

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    found = (re.fullmatch(r"(?:python -m )?evalcore\b(.*)", line) for line in lines)
    return [shlex.split(match[1], comments=True) for match in found if match]


def test_the_readmes_commands_run(cli, serve, exa, openai, monkeypatch):
    linkup = serve(Linkup())
    serve(Tavily())
    openai.reply = lambda messages, tools: "CORRECT" if "NOT_ATTEMPTED" in str(messages) else "50"
    Path("mine.csv").write_text("question,answer\nHow many items fit a widget?,50\n")
    Path("conf/dataset").mkdir(parents=True)  # SimpleQA itself would be downloaded
    Path("conf/dataset/simpleqa.yaml").write_text("loader: file\npath: mine.csv\n")
    results = [cli(*command) for command in commands(ROOT / "README.md")]
    assert [result.code for result in results] == [0] * 5
    assert evalcore.load("outputs/mine").summary.score.tolist() == [1, 1, 1]
    assert len(linkup.requests) == 1


def test_the_python_example_runs(capsys):
    (example,) = blocks(ROOT / "docs" / "reference" / "configuration.md", "python")
    exec(example, {})
    assert "local_titles" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_override_composes(page, monkeypatch):
    """As far as validation, but without the user's files, which the examples only name."""
    monkeypatch.setattr("evalcore.plan.planning.with_tasks", lambda cells, *_: cells)
    monkeypatch.setattr("evalcore.plan.keys.KeyMaker.of_plugin", lambda self, plugin: repr(plugin))
    for command in commands(page):
        assert not command or command[0] in COMMANDS or "=" in " ".join(command)
        overrides = [word for word in command if re.match(r"[\w.]+=", word)]
        if command[:1] and command[0] in COMMANDS and command[0] != "plan":
            overrides = ["vendor=exa", *overrides]
        make_plan(overrides or ["experiment=demo"])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_preset_named_in_the_text_exists(page):
    named = re.findall(rf"`((?:{'|'.join(GROUPS)})=[a-z0-9_.,-]+)`", page.read_text(encoding="utf-8"))
    for override in set(named) - {"vendor=a,b", "vendor=acme", "dataset=capitals", "solver=top_hit"}:
        assert expand([override])[0]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = Path(os.path.normpath(page.parent / path)) if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
