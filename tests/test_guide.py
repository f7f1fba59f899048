"""The commands of the guide and the README, run against invented vendors. It prints the guide's output."""

import csv
import re
import shlex
from pathlib import Path

import pytest

from tests.emulators.invented import InventedVendors, reader_and_judge, write_questions
from tests.test_docs import AGENT, ROOT, blocks, commands

GUIDE = ROOT / "docs" / "guide.md"
LATENCIES = re.compile(r"(?<=–\d\d\.\d) (\d+|untrusted)")  # they follow a leaderboard's interval
# Each sweep draws other tasks to label.
DRAWN = re.compile(r"\d+(?= answers to label)")


def steps():
    """Each command, with the passages of its output that the guide shows."""
    for block in blocks(GUIDE, "console"):
        for step in block.replace("\\\n", "").split("$ evalcore")[1:]:
            command, _, shown = step.partition("\n")
            yield shlex.split(command), shown.split("...\n")


def comparable(text):
    text = " ".join(text.split())
    for varying in (LATENCIES, DRAWN):
        text = varying.sub("", text)
    return text


def simulate_labels(path):
    rows = list(csv.DictReader(Path(path).read_text(encoding="utf-8-sig").splitlines()))
    labels = [f"{row['item']},{'y' if row['gold'] in row['answer'] else 'n'}" for row in rows]
    Path(path).write_text("\n".join(["item,label", *labels]))


@pytest.mark.opt_in  # it takes about a minute
def test_each_command_prints_what_the_guide_shows(cli, serve, openai, capsys):
    vendors = serve(InventedVendors())
    vendors.write_presets()
    openai.reply = reader_and_judge
    write_questions("mine.csv", 1000)
    agent, notebook = blocks(GUIDE, "python")
    Path("agent.py").write_text(agent)

    not_printed = []
    for command, passages in steps():
        if "--read" in command:
            simulate_labels(command[-1])
        if "out=sweeps/week-3" in command:
            vendors.offers["vendor_a"] = vendors.offers["vendor_a"]._replace(latency_s=1.5)
        result = cli(*command)
        with capsys.disabled():
            print("$ evalcore", *command, f"\n{result.err}{result.out}")
        assert result.code == (1 if "--fail-on" in command else 0)
        output = comparable(result.err + result.out)
        not_printed += [passage for passage in passages if comparable(passage) not in output]
    assert not not_printed

    exec(notebook, variables := {})
    assert variables["sweep"].decision.pick == "vendor_a"


@pytest.mark.opt_in  # it takes half a minute
def test_the_readmes_first_commands_print_what_it_shows(cli, serve, openai):
    serve(InventedVendors()).write_presets()
    openai.reply = reader_and_judge
    write_questions("mine.csv", 1000)
    Path("agent.py").write_text(AGENT)
    Path("conf/dataset").mkdir()
    Path("conf/dataset/simpleqa.yaml").write_text("loader: file\npath: mine.csv\nsample: 100\n")

    readme = ROOT / "README.md"
    for command, shown in zip(commands(readme)[:2], blocks(readme, "text"), strict=True):
        result = cli(*(word.replace("exa,tavily", "vendor_a,vendor_b") for word in command))
        assert comparable(shown) in comparable(result.out)
