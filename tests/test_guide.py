"""The guide's commands, run in order against invented vendors. It prints their whole output."""

import csv
import re
import shlex
from pathlib import Path

import pytest

from tests.emulators.invented import InventedVendors, reader_and_judge, write_questions
from tests.test_docs import ROOT, blocks

GUIDE = ROOT / "docs" / "guide.md"
LATENCIES = re.compile(r"(?<=–\d\d\.\d) \d+")  # they follow a leaderboard's interval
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
    (agent,) = blocks(GUIDE, "python")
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
