"""The real GPT Researcher, with its retriever, model, embeddings and pages all on loopback.

Set GPTR_PYTHON to the Python of an environment that has gpt-researcher, and run with `-m opt_in`.
Versions 0.15.1 and 0.16.1 pass.
"""

import json
import os
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pytest

import evalcore
from evalcore import Backend, Refusal, registry
from evalcore.config.presets import Presets
from tests.emulators.gptr import ARTICLE, FACT, ResearchModel, Site
from tests.emulators.market import ask
from tests.emulators.searxng import Searxng
from tests.emulators.vendor import Page
from tests.guard import sitecustomize as guard
from tests.scenarios import stored_text

pytestmark = pytest.mark.opt_in

QUESTION = "How many items fit a widget?"
SETTINGS = {
    "LANGSMITH_TRACING": "false",  # the only telemetry among its imports
    "LANGCHAIN_TRACING_V2": "false",
    "ALLOW_PRIVATE_URLS": "true",  # its setting for reading one's own sites, which 0.16 otherwise skips
}
OPTIONS = {"required_keys": ["OPENAI_API_KEY"], "pass_env": ["SEARX_URL", *SETTINGS], "timeout_s": 300}
DESCRIBE = """
import importlib.metadata, json, sysconfig
print(json.dumps([importlib.metadata.version("gpt-researcher"), sysconfig.get_path("purelib")]))
"""
REPORT_ATTEMPTS = """
import atexit, json, pathlib
atexit.register(lambda: pathlib.Path.home().joinpath("attempts.json").write_text(json.dumps(attempts)))
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Its version, and a Python that has its packages and the guard. It ignores PYTHONPATH."""
    python = os.environ.get("GPTR_PYTHON")
    if not python:
        pytest.skip("GPTR_PYTHON is not set")
    version, packages = json.loads(subprocess.check_output([python, "-I", "-c", DESCRIBE]))
    home = tmp_path_factory.mktemp("guarded")
    subprocess.run([python, "-I", "-m", "venv", "--without-pip", home], check=True)
    site = next(home.glob("lib/python*/site-packages"))
    (site / "loopback_guard.py").write_text(Path(guard.__file__).read_text() + REPORT_ATTEMPTS)
    (site / "guarded.pth").write_text(f"import loopback_guard\n{packages}\n")
    return version, home / "bin" / "python"


@pytest.fixture(autouse=True)
def environment(isolated, installed, tmp_path):
    _, python = installed
    # tiktoken would download its encodings, and litellm ships them.
    encodings = Path(find_spec("litellm").origin).parent / "litellm_core_utils" / "tokenizers"
    shutil.copytree(encodings, tmp_path / "encodings")
    os.environ.update(SETTINGS, GPTR_PYTHON=str(python), HOME=str(tmp_path))
    os.environ["TIKTOKEN_CACHE_DIR"] = str(tmp_path / "encodings")
    yield
    assert json.loads((tmp_path / "attempts.json").read_text()) == []


@pytest.fixture(autouse=True)
def model(serve):
    return serve(ResearchModel())


@pytest.fixture
def site(serve):
    return serve(Site())


@pytest.fixture(autouse=True)
def retriever(serve, site):
    searxng = serve(Searxng())
    # 0.15.1 takes a snippet as long as this one for the page, and 0.16 reads the page.
    searxng.search = lambda query: [Page(f"{site.url}/widgets", "Widgets", ARTICLE)]
    os.environ["SEARX_URL"] = searxng.url
    return searxng


def gptr(name="gptr", **params):
    preset = Presets().preset("vendor", name)
    params = {**preset.get("params", {}), "RETRIEVER": "searx", **params}
    return registry.build(Backend, {**preset, **OPTIONS, "rps": None, "params": params}, "vendor")


def test_a_trial_is_scored_and_its_version_is_stored(installed, questions):
    version, _ = installed
    Path("conf/vendor").mkdir(parents=True)
    preset = {"defaults": ["gptr", "_self_"], "params": {"RETRIEVER": "searx"}, **OPTIONS}
    Path("conf/vendor/researcher.yaml").write_text(json.dumps(preset))

    sweep = evalcore.run([*questions(1), "vendor=researcher", "solver=direct", "judge=exact", "retries=0"])

    assert list(sweep.trials.score) == [1]
    assert f"GPT Researcher {version}" in stored_text()


def test_a_page_that_it_reads_comes_back_with_its_text(retriever, site):
    retriever.search = lambda query: [Page(f"{site.url}/widgets", "Widgets", "About widgets.")]

    reply = ask(gptr(), "answer", QUESTION).value

    (source,) = reply.hits
    assert (reply.answer, source.url, source.title) == ("50", f"{site.url}/widgets", "Widgets")
    assert FACT in source.text


def test_deep_research_answers_with_its_notes(site):
    backend = gptr("gptr_evals", DEEP_RESEARCH_BREADTH=1, DEEP_RESEARCH_DEPTH=1)

    reply = ask(backend, "answer", QUESTION).value

    assert FACT in reply.answer
    assert [hit.url for hit in reply.hits] == [f"{site.url}/widgets"]


def test_no_sources_is_a_failure(retriever):
    retriever.search = lambda query: []
    assert "it found no sources" in str(ask(gptr(), "answer", QUESTION).error)


def test_pages_that_cannot_be_read_are_no_sources(retriever, site):
    retriever.search = lambda query: [Page(f"{site.url}/gone", "Gone", "About widgets.")]
    assert "it found no sources" in str(ask(gptr(), "answer", QUESTION).error)


def test_an_unknown_retriever_is_refused_before_any_request(model):
    with pytest.raises(Refusal, match="no retriever 'searks'"):
        gptr(RETRIEVER="searks").open()
    assert model.requests == []
