"""The examples of docs/reference/plugins.md, taken from the page or from the files it links to, and run."""

import re
import runpy
import sys
import tomllib
from pathlib import Path

import pytest

import evalcore
from evalcore import Backend, registry
from evalcore.config.presets import Presets
from evalcore.testing import check_backend
from tests.conftest import ROOT
from tests.emulators.acme import Acme
from tests.emulators.market import ask
from tests.emulators.server import Raw
from tests.emulators.vendor import PAGES
from tests.folders import Cell, read_csv, write_sweep

pytestmark = pytest.mark.usefixtures("no_reports")

PAGE = (ROOT / "docs" / "reference" / "plugins.md").read_text(encoding="utf-8")
KEYLESS = ["model=lexical", "judge=contains"]


def example(holding):
    (block,) = [block for block in re.findall(r"```\w+\n(.*?)```", PAGE, re.DOTALL) if holding in block]
    return block


def copy_linked_example(name):
    assert f"(../../examples/plugins/{name})" in PAGE
    save(f"plugins/{name}", (ROOT / "examples" / "plugins" / name).read_text(encoding="utf-8"))


def save(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")


@pytest.fixture
def acme(serve):
    return serve(Acme())


def assert_scores(vendor, overrides):
    (row,) = evalcore.run([*overrides, f"vendor={vendor}", *KEYLESS]).summary.itertuples()
    assert (row.vendor, row.score, row.search_cost_usd) == (vendor, 1, pytest.approx(0.002))


def test_a_backend_as_a_file(acme, questions):
    save("plugins/acme.py", example("class Acme"))

    assert len(example("class Acme").splitlines()) <= 30
    assert_scores("acme", questions(1))


def test_a_variant_as_a_preset(acme, questions):
    save("plugins/acme.py", example("class Acme"))
    save("conf/vendor/acme_deep.yaml", "backend: acme\nparams: {depth: deep}")

    assert_scores("acme_deep", questions(1))
    assert acme.requests[0].json["depth"] == "deep"


def test_a_backend_as_an_installed_package(acme, questions, tmp_path, monkeypatch, cli):
    ((group, points),) = tomllib.loads(example("entry-points"))["project"]["entry-points"].items()
    save("site/acme_evalcore.py", example("class Acme"))
    save("site/acme_evalcore-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: acme-evalcore\nVersion: 1")
    save("site/acme_evalcore-1.dist-info/entry_points.txt", f"[{group}]\nacme = {points['acme']}")
    monkeypatch.syspath_prepend(tmp_path / "site")

    assert_scores("acme", questions(1))
    assert re.search(r"(?m)^acme +\$0.0040 +- +- +2026-12-01 +set", cli("list").out)


def test_a_vendor_as_yaml(acme, questions):
    save("conf/vendor/acme_yaml.yaml", example("backend: http").replace("https://api.acme.example", acme.url))

    assert_scores("acme_yaml", questions(1))


def test_a_yaml_vendor_can_fetch_and_answer(acme):
    save("conf/vendor/searches.yaml", example("backend: http"))
    save("conf/vendor/all.yaml", f"defaults: [searches, _self_]\nbase_url: {acme.url}\n{example('faults:')}")
    backend = registry.build(Backend, Presets().preset("vendor", "all") | {"rps": None}, "vendor")

    (page,) = ask(backend, "fetch", PAGES[0].url).value.hits
    assert (page.url, page.title, page.text) == PAGES[0][:3]
    assert ask(backend, "fetch", "https://example.com/gone").error.fault == "page"
    assert ask(backend, "answer", "How many?").value.answer == "50"
    acme.sabotage = lambda request: Raw(432, {})
    assert ask(backend, "search", "widget").error.fault == "credit"
    check_backend(
        backend,
        search={"data": {"results": [{"link": PAGES[0].url, "snippet": "Text."}]}},
        fetch={"page": {"markdown": "Text."}},
        answer={"data": {"text": "50"}},
    )


def test_the_conformance_example(monkeypatch):
    save("plugins/acme.py", example("class Acme"))
    save("test_acme.py", example("check_backend"))
    monkeypatch.setitem(sys.modules, "plugins.acme", sys.modules[registry.find(Backend, "acme").__module__])

    runpy.run_path("test_acme.py")["test_acme"]()


def test_a_judge_as_a_file(exa, questions):
    copy_linked_example("first_hit.py")
    exa.search = lambda query: PAGES if "widget 0" in query else PAGES[::-1]

    sweep = evalcore.run([*questions(2), "vendor=exa", "solver=retrieve", "judge=first_hit"])

    assert dict(zip(sweep.trials.task_id, sweep.trials.score, strict=True)) == {"t0": 1, "t1": 0}


def test_an_exporter_as_a_file(cli):
    save("plugins/scores.py", example("(Exporter)"))

    assert cli("export", write_sweep([Cell("a", [1])]), "--format", "scores").code == 0
    assert read_csv("sweep/export/scores.csv") == [{"task_id": "t0", "cell": "a", "score": "1.0"}]


def test_every_public_name_is_in_the_reference():
    named = set(re.findall(r"`(?:await )?(\w+)", PAGE))

    assert set(evalcore.__all__) - named == set()


def test_a_loader_and_a_solver_as_files(exa):
    copy_linked_example("capitals.py")
    copy_linked_example("top_hit.py")
    exa.search = lambda query: [PAGES[0]._replace(text="Paris.")]

    sweep = evalcore.run(["dataset=capitals", "solver=top_hit", "vendor=exa", "judge=exact"])

    assert sweep.summary.score.tolist() == [1]
