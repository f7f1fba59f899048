"""The manual's commands, names and arguments are real."""

import ast
import inspect
import os
import re
import shlex
from importlib import import_module
from itertools import zip_longest
from pathlib import Path

import pytest
import typer
import yaml

import evalcore
from evalcore.cli.app import app
from evalcore.config.expand import expand
from evalcore.config.overrides import GROUPS
from evalcore.plan.planning import make_plan
from evalcore.settings import Settings
from tests.emulators.linkup import Linkup
from tests.emulators.tavily import Tavily
from tests.folders import Cell, write_sweep

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md"))]
APP = typer.main.get_command(app)
COMMANDS = APP.commands
# Presets and plugins that a page has the user write.
OWN = {"vendor=acme", "vendor=tavily_imported", "judge=names_source"}
# The README's agent.py. It imports no SDK, so that it starts quickly.
AGENT = """\
import json, os, sys, urllib.request

def post(url, key, body):
    headers = {"Authorization": f"Bearer {os.environ[key]}", "Content-Type": "application/json"}
    return json.load(urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers)))

question = sys.stdin.read()
found = post(os.environ["TAVILY_BASE_URL"] + "/search", "TAVILY_API_KEY", {"query": question})
chat = {"model": "gpt-6-luna", "messages": [{"role": "user", "content": f"{found['results']} {question}"}]}
reply = post(os.environ["OPENAI_BASE_URL"] + "/chat/completions", "OPENAI_API_KEY", chat)
print(reply["choices"][0]["message"]["content"])
"""


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    found = (re.fullmatch(r"(?:python -m )?evalcore\b(.*)", line) for line in lines)
    return [shlex.split(match[1], comments=True) for match in found if match]


@pytest.mark.slow
def test_the_readmes_commands_run(cli, serve, exa, openai, monkeypatch):
    linkup = serve(Linkup())
    serve(Tavily())
    openai.reply = lambda messages, tools: "CORRECT" if "NOT_ATTEMPTED" in str(messages) else "50"
    Path("mine.csv").write_text("question,answer\nHow many items fit a widget?,50\n")
    Path("agent.py").write_text(AGENT)
    Path("conf/dataset").mkdir(parents=True)  # SimpleQA itself would be downloaded
    Path("conf/dataset/simpleqa.yaml").write_text("loader: file\npath: mine.csv\n")
    results = [cli(*command) for command in commands(ROOT / "README.md")]
    assert [result.code for result in results] == [0] * 6
    assert evalcore.load("outputs/mine").summary.score.tolist() == [1, 1, 1]
    assert len(linkup.requests) == 1


def test_the_python_example_runs(capsys):
    (example,) = blocks(ROOT / "docs" / "reference" / "configuration.md", "python")
    exec(example, {})
    assert "local_titles" in capsys.readouterr().out


@pytest.mark.slow  # it plans a sweep for each example
def test_every_override_composes(monkeypatch):
    """As far as validation, but without the user's files, which the examples only name."""
    monkeypatch.setattr("evalcore.plan.planning.with_tasks", lambda cells, *_: cells)
    monkeypatch.setattr("evalcore.plan.keys.KeyMaker.of_plugin", lambda self, plugin: repr(plugin))
    distinct = set()
    for command in (command for page in PAGES for command in commands(page)):
        assert not command or command[0] in COMMANDS or "=" in " ".join(command)
        overrides = [word for word in command if re.match(r"[\w.]+=", word)]
        if command[:1] and command[0] in COMMANDS and command[0] not in ("plan", "run"):
            overrides = ["vendor=exa", *overrides]
        distinct.add(tuple(overrides or ["experiment=demo"]))
    for overrides in sorted(distinct):
        make_plan(list(overrides))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_preset_named_in_the_text_exists(page):
    named = re.findall(rf"`((?:{'|'.join(GROUPS)})=[a-z0-9_.,-]+)`", page.read_text(encoding="utf-8"))
    for override in set(named) - OWN:
        assert expand([override])[0]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_and_flag_exists(page):
    quoted = re.findall(r"`(?:python -m )?evalcore ([^`]*)`", page.read_text(encoding="utf-8"))
    for words in [*commands(page), *map(str.split, quoted)]:
        is_named = bool(words) and re.fullmatch(r"[a-z][a-z-]*", words[0])
        takers = [COMMANDS[words[0]]] if is_named else [APP, COMMANDS["run"]]
        known = {flag for taker in takers for option in taker.params for flag in option.opts}
        flags = {word.partition("=")[0] for word in words if re.match(r"--?[a-z]", word)}
        assert flags <= {*known, "--help"}, words


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_name_and_argument_in_the_python_examples_exists(page):
    for example in blocks(page, "python"):
        nodes = list(ast.walk(ast.parse(example)))
        ours = {}
        for node in nodes:
            if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "evalcore":
                ours |= {alias.name: getattr(import_module(node.module), alias.name) for alias in node.names}
            elif isinstance(node, ast.Attribute) and ast.unparse(node.value) == "evalcore":
                ours[ast.unparse(node)] = getattr(evalcore, node.attr)
        for call in (node for node in nodes if isinstance(node, ast.Call)):
            if called := ours.get(ast.unparse(call.func)):
                keywords = {keyword.arg: None for keyword in call.keywords}
                inspect.signature(called).bind_partial(*call.args, **keywords)


def test_every_name_in_the_table_for_plugins_is_public():
    text = (ROOT / "docs" / "reference" / "plugins.md").read_text(encoding="utf-8")
    table = text.partition("| For | Names |")[2].partition("\n\n")[0]
    assert (
        {"Options", "fill", "run"}
        <= set(re.findall(r"`(?:await )?(?!tasks)(\w+)[`(]", table))
        <= set(evalcore.__all__)
    )


def test_every_attribute_in_the_table_for_sweeps_exists():
    text = (ROOT / "docs" / "reference" / "configuration.md").read_text(encoding="utf-8")
    names = re.findall(r"`(\w+)[`(]", text.partition("| Attribute | Holds |")[2].partition("\n\n")[0])
    assert {"summary", "judged"} <= set(names) <= set(dir(evalcore.load(write_sweep([Cell("a", [1])]))))


def test_the_table_of_settings_has_each_with_its_default():
    text = (ROOT / "docs" / "reference" / "configuration.md").read_text(encoding="utf-8")
    shown = {}
    for names, values in re.findall(r"(?m)^\|(.*?)\|(.*?)\|", text.split("| Setting |")[1].split("\n\n")[0]):
        shown |= dict(zip_longest(re.findall("`(.*?)`", names), re.findall("`(.*?)`", values)))
    defaults = Settings().model_dump(exclude={"slurm", "braintrust"})
    assert {name: value and yaml.safe_load(value) for name, value in shown.items()} == defaults


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = Path(os.path.normpath(page.parent / path)) if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
