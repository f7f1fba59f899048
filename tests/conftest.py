import contextlib
import gc
import json
import os
import re
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from tests.emulators.exa import Exa
from tests.emulators.openai import OpenAI
from tests.guard import sitecustomize as guard

ROOT = Path(__file__).parent.parent
PUBLIC_DATA = ROOT.parent / "shared" / "data"
CREDENTIALS = re.compile(r"_(KEY|KEY_AUTH|API|API_BASE|TOKEN|URL|PROXY)$|^(BRAINTRUST|DATASETS|SLURM)_", re.I)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

# For speed: the tests make many short-lived objects, and start many processes that load NumPy.
gc.set_threshold(30_000, 2, 50)
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def pytest_sessionfinish():
    gc.freeze()  # or each worker would spend ten seconds on its garbage before it exits


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test has an empty folder, no keys, an empty cache and only loopback."""
    before = dict(os.environ)
    for name in filter(CREDENTIALS.search, before):
        del os.environ[name]
    os.environ["PYTHONPATH"] = str(ROOT / "tests" / "guard")
    os.environ["EVALCORE_CACHE"] = str(tmp_path / ".cache")
    os.environ["COLUMNS"] = "100"
    monkeypatch.chdir(tmp_path)
    guard.attempts.clear()
    yield
    monkeypatch.undo()
    os.environ.clear()
    os.environ.update(before)
    assert not guard.attempts


@pytest.fixture
def serve():
    """Start an emulator, and point evalcore at it."""
    with contextlib.ExitStack() as stack:

        def start(emulator):
            os.environ.update(stack.enter_context(emulator).env())
            return emulator

        yield start


@pytest.fixture
def exa(serve):
    return serve(Exa())


@pytest.fixture
def openai(serve):
    return serve(OpenAI())


class Result(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run the command line in this process."""
    from evalcore.cli import main

    def run(*args):
        capsys.readouterr()
        code = main([str(arg) for arg in args])
        return Result(code, *capsys.readouterr())

    return run


@pytest.fixture
def no_reports(request, monkeypatch):
    """Reports take much of a small run's time. A test that reads them is marked `reports`, and has them."""
    if not request.node.get_closest_marker("reports"):
        monkeypatch.setattr("evalcore.report.render.files.write_reports", lambda sweep: None)
        monkeypatch.setattr("evalcore.report.render.terminal.print_results", lambda *_, **__: None)


@pytest.fixture
def questions(tmp_path):
    """Write tasks, or that many whose answer is 50, and give the overrides for a quick run over them."""

    def write(rows=3):
        if isinstance(rows, int):
            rows = [
                {"id": f"t{n}", "question": f"How many items fit widget {n}?", "answer": "50"}
                for n in range(rows)
            ]
        path = tmp_path / "questions.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
        short_waits = ["vendor.rps=null", "backoff_s=0.01", "max_outage_s=0.3"]
        return ["dataset=file", f"dataset.path={path}", *short_waits, "out=sweep"]

    return write


@pytest.fixture
def public_data():
    """The folder of public benchmark files, which is not part of the project."""
    if not PUBLIC_DATA.is_dir():
        pytest.skip("the public benchmark files are not beside the checkout")
    return PUBLIC_DATA
