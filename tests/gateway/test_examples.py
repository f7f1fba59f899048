import os
import shlex
import sys
from pathlib import Path

import pytest

import evalcore
from tests.emulators.tavily import Tavily
from tests.gateway.market import Models, knowing

pytestmark = pytest.mark.usefixtures("no_reports")

EXAMPLES = Path(__file__).parents[2] / "examples"


def example(name):
    """The overrides of the command in an example's docstring."""
    docstring = (EXAMPLES / name).read_text().split('"""')[1].replace("\\\\\n", "")
    Path("examples").symlink_to(EXAMPLES)
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return shlex.split(docstring.partition("evalcore -m ")[2])


def test_the_one_with_no_key(questions):
    Path("pages").mkdir()
    Path("pages/widgets.md").write_text("# Widgets\n\nA widget holds at most 50 items.")
    overrides = [*example("no_key.py"), *questions(1), "vendor=local", "vendor.path=pages"]
    summary = evalcore.run(overrides).summary
    assert (summary["score"][0], summary["model_cost_usd"][0]) == (1, 0)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["openai_and_exa_format.py", "claude_over_mcp.py"])
def test_those_with_a_model(name, questions, serve):
    knowing(serve(Tavily()), tasks=1)
    models = Models(serve)
    models.openai.usd_per_million = {"input": 0.1, "cached": 0.01, "output": 0.5}  # gpt-6-luna's
    summary = evalcore.run([*example(name), *questions(1), "vendor=tavily", "judge=exact"]).summary
    assert (summary["score"][0], summary["model_cost_usd"][0]) == (1, models.bill)
