"""A secret in an option is written nowhere, and the sweep still resumes."""

import json
import os
import sys
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZipFile

import pytest

import evalcore
from tests.emulators.braintrust import Braintrust
from tests.emulators.vendor import Page
from tests.pages import file_text
from tests.scenarios import QUICK, row, start, stored_text

pytestmark = pytest.mark.usefixtures("no_reports")

TOKEN = "tok-3f9a1c77e2"
PASSWORD = "pw9x@z"


def with_password(url, password=PASSWORD):
    return url.replace("://", f"://me:{password}@")


@pytest.mark.reports
@pytest.mark.parametrize("given_in", ["command", "preset"])
def test_a_token_in_params_is_sent_again_and_bought_once(cli, exa, openai, questions, given_in):
    os.environ["MY_TOKEN"] = TOKEN
    Path("conf/vendor").mkdir(parents=True)
    Path("conf/vendor/mine.yaml").write_text(
        "defaults: [exa, _self_]\nparams:\n  category: ${oc.env:MY_TOKEN}\n"
    )
    vendor = {
        "command": ["vendor=exa", "vendor.params.category=${oc.env:MY_TOKEN}"],
        "preset": ["vendor=mine"],
    }
    cli(*questions(2), *QUICK, *vendor[given_in])
    assert (cli("resume", "sweep").code, len(exa.requests)) == (0, 2)

    os.environ["MY_TOKEN"] = "tok-renewed-0001"
    assert cli("resume", "sweep", "repeats=2").code == 0
    assert [request.json["category"] for request in exa.requests] == [TOKEN] * 2 + ["tok-renewed-0001"] * 2
    assert row()["scored"] == 4
    assert "tok-" not in stored_text()


@pytest.mark.reports
def test_a_header_with_a_typed_key_reaches_its_vendor_and_no_file(cli, exa, openai, questions):
    Path("conf/vendor").mkdir(parents=True)
    search = {"url": f"{exa.url}/search", "request": {"query": "$query"}, "hits": "results"}
    preset = {"backend": "http", "request_headers": {"x-api-key": exa.key}, "endpoints": {"search": search}}
    Path("conf/vendor/mine.yaml").write_text(json.dumps(preset))
    del os.environ["EXA_API_KEY"]
    cli(*questions(1), *QUICK, "vendor=mine", "max_cost_usd=null")
    assert (cli("resume", "sweep", "repeats=2").code, row()["scored"]) == (0, 2)
    assert exa.key not in stored_text()


def test_a_missing_token_is_asked_for_only_when_a_call_needs_it(cli, exa, openai, questions):
    os.environ["MY_TOKEN"] = TOKEN
    cli(*questions(2), *QUICK, "vendor=exa", "vendor.params.category=${oc.env:MY_TOKEN}")
    del os.environ["MY_TOKEN"]
    assert cli("rejudge", "sweep", "judge=contains").code == cli("plan", "sweep", "repeats=2").code == 0
    result = cli("resume", "sweep", "repeats=2")
    assert (result.code, "Set MY_TOKEN" in result.err, len(exa.requests)) == (2, True, 2)


@pytest.mark.reports
@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_a_typed_password_is_written_nowhere_and_is_asked_for_again(cli, exa, openai, questions, workers):
    url = f"vendor.base_url={with_password(exa.url)}"
    first = cli(*questions(2), *QUICK, "vendor=exa", url, f"workers={workers}")
    assert first.code == cli("resume", "sweep", "workers=1").code == 0
    refused = cli("resume", "sweep", "repeats=2")
    assert (refused.code, "Give it again, as vendor.base_url=" in refused.err) == (2, True)

    assert cli("resume", "sweep", "repeats=2", url).code == 0
    assert (len(exa.requests), row()["scored"]) == (4, 4)
    assert len({request.headers["Authorization"] for request in exa.requests}) == 1
    assert "pw9x" not in stored_text() + first.out + first.err


@pytest.mark.reports
def test_a_password_from_a_variable_is_found_again(cli, exa, openai, questions):
    os.environ["GATEWAY"] = with_password(exa.url)
    cli(*questions(2), *QUICK, "vendor=exa", "vendor.base_url=${oc.env:GATEWAY}")
    assert (cli("resume", "sweep", "repeats=2").code, len(exa.requests)) == (0, 4)
    assert "pw9x" not in stored_text()

    os.environ["GATEWAY"] = with_password(openai.url, "for-another-host")
    assert (cli("resume", "sweep", "repeats=3").code, len(exa.requests)) == (2, 4)


@pytest.mark.reports
def test_a_password_is_in_no_label_and_no_recorded_address(cli, exa, openai, questions):
    os.environ["EXA_BASE_URL"] = with_password(exa.url)
    assert (
        cli(*questions(1), *QUICK, "vendor=exa", f"vendor.base_url=null,'{with_password(exa.url)}'").code == 0
    )
    assert (
        f"exa_auto base_url={with_password(exa.url, '***')}" in evalcore.load("sweep").summary.cell.tolist()
    )
    assert "pw9x" not in stored_text()


@contextmanager
def storing_secrets():
    """As the releases did, for the secrets that they did not know."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("evalcore.secrets.Secrets.hide", lambda self, data: data)
        yield
    manifest = json.loads(Path("sweep/sweep.json").read_text())
    for cell in manifest["cells"]:
        for entry in (cell, *cell["judges"]):
            del entry["content_key"]
    Path("sweep/sweep.json").write_text(json.dumps(manifest))


@pytest.mark.reports
def test_a_folder_that_stored_a_password_resumes_free_and_loses_it(cli, exa, openai, questions):
    with storing_secrets():
        cli(*questions(2), *QUICK, "vendor=exa", f"vendor.base_url={with_password(exa.url)}")
    manifest = json.loads(Path("sweep/sweep.json").read_text())
    assert "pw9x" in str(manifest)
    Path("sweep/sweep.json").write_text(json.dumps(manifest | {"format": 1}))
    assert "pw9x" not in repr(evalcore.load("sweep").manifest)

    assert cli("resume", "sweep", "repeats=2").code == cli("resume", "sweep").code == 0
    assert (len(exa.requests), row()["scored"]) == (4, 4)
    assert "pw9x" not in stored_text()


AGENT = """
import os, sys
names = ["PINECONE_API_KEY", "MY_TOKEN", "AWS_SECRET_ACCESS_KEY", "AZURE_OPENAI_NEXTGEN_DEPLOYMENT_KEY"]
values = " ".join(os.environ.get(name, "-") for name in names)
print(values, file=open("runs.txt", "a"))
question = input()
if "search" in sys.argv:
    import urllib.request
    urllib.request.urlopen(os.environ["EXA_BASE_URL"] + "/search", b'{"query": "q"}')
if "widget 0" in question and "crash" in sys.argv:
    raise RuntimeError(values)
print(50)
"""


@pytest.fixture
def agent(exa, questions):
    Path("agent.py").write_text(AGENT)
    options = ["solver=command", "solver.must_search=false", "max_cost_usd=null"]
    return [*questions(2), "vendor=exa", "judge=exact", *options]


def secret_options(secret, *arguments):
    run = " ".join([f"MY_TOKEN=run-{secret}", sys.executable, "-S", "agent.py", *arguments])
    return [f"solver.env.PINECONE_API_KEY=env-{secret}", f"solver.run={run}"]


def runs():
    return Path("runs.txt").read_text().splitlines()


def everything_shown(cli):
    commands = [["report"], ["show", "t0"], ["plan"], ["export", "--format", "evidence"]]
    results = [cli(name, "sweep", *rest) for name, *rest in commands]
    assert [result.code for result in results] == [0] * len(commands)
    zips = [ZipFile(path) for path in Path().rglob("*.zip")]
    members = [archive.read(name).decode() for archive in zips for name in archive.namelist()]
    assert members
    return "\n".join([*members, *(result.out + result.err for result in results)])


@pytest.mark.reports
@pytest.mark.slow
@pytest.mark.parametrize("workers", [1, 2])
def test_no_secret_is_stored_shown_or_sent(cli, serve, exa, agent, workers):
    braintrust = serve(Braintrust())
    exa.search = lambda query: [Page("https://example.com", "Other", "Nothing of use.")]
    secret = f"hush-hush-{workers}"
    os.environ["AWS_SECRET_ACCESS_KEY"] = f"aws/{secret}"
    os.environ["AZURE_OPENAI_NEXTGEN_DEPLOYMENT_KEY"] = f"azure-{secret}"
    url = exa.url.replace("://", f"://url-{secret}@")
    command = [
        *agent,
        *secret_options(secret, "search", "crash"),
        f"vendor.base_url={url}",
        f"workers={workers}",
    ]

    printed = [start(*command, *flags).communicate() for flags in (["--cfg", "job"], [])]

    assert {run.split()[0] + run.split()[1] for run in runs()} == {f"env-{secret}run-{secret}"}
    uploaded = str([request.json for request in braintrust.requests])
    assert "PINECONE_API_KEY" in uploaded
    assert "RuntimeError: [key] [key]" in stored_text()
    assert "hush" not in str(printed) + uploaded + everything_shown(cli) + stored_text()


@pytest.mark.reports
def test_reports_on_a_folder_that_stored_secrets_do_not_show_them(cli, agent):
    with storing_secrets():
        cli(*agent, *secret_options("stored-once-1"))
    shown = everything_shown(cli)
    Path("sweep/sweep.json").unlink()
    assert "stored-once" not in shown + "".join(map(file_text, Path("sweep").glob("[!.]*.*")))


@pytest.mark.reports
@pytest.mark.slow
@pytest.mark.parametrize("first", [["resume"], ["rejudge"], ["resume", "vendor=none"]])
def test_stored_keys_outlast_the_secrets_that_they_were_made_from(cli, agent, first):
    with storing_secrets():
        cli(*agent, *secret_options("stored-once-2"))
    assert cli(first[0], "sweep", *first[1:]).code == 0
    assert "stored-once" not in stored_text()
    paid = len(runs())
    assert paid == (4 if "vendor=none" in first else 2)

    renewed = secret_options("renewed-later-2")
    assert cli("resume", "sweep").code == cli(*agent, *renewed).code == 0
    assert len(runs()) == paid
    assert cli(*agent, *renewed, "repeats=2").code == 0
    assert (len(runs()), row("exa_auto")["scored"]) == (paid + 2, 4)


@pytest.mark.parametrize("resumed_first", [False, True])
def test_an_edited_agent_is_noticed(cli, agent, resumed_first):
    command = [*agent, *secret_options("stored-once-3")]
    with storing_secrets():
        cli(*command)
    if resumed_first:
        cli("resume", "sweep")
    Path("agent.py").write_text(AGENT + "# edited")
    assert (cli(*command).code, cli(*command, "redo=stale").code) == (2, 0)
    assert len(runs()) == 4


def test_a_judge_keeps_the_key_that_was_made_from_its_secret(cli, exa, openai, questions):
    openai.reply = lambda messages, tools: "CORRECT"
    judge = ["judge=simpleqa", "judge.model.client=http", "judge.model.params.user_token=judges-own-4"]
    with storing_secrets():
        cli(*questions(2), *QUICK, "vendor=exa", *judge)
    assert cli("resume", "sweep", "vendor=none").code == cli("resume", "sweep").code == 0
    assert len(openai.requests) == 8
    assert len({judge.key for cell in evalcore.load("sweep").manifest.cells for judge in cell.judges}) == 1


def test_cells_that_differ_only_in_a_secret_are_refused(cli, agent):
    swept = "solver.env.PINECONE_API_KEY=first-account,second-account"
    result = cli(*agent, f"solver.run={sys.executable} -S agent.py", swept, "solver.version=1,2")
    assert (result.code, "only in the secret in solver.env.PINECONE_API_KEY" in result.err) == (2, True)
    assert "-account" not in result.err


@pytest.mark.reports
def test_stored_cells_that_differ_only_in_a_secret_stay_apart(cli, agent):
    swept = "solver.env.PINECONE_API_KEY=third-account,fourth-account"
    with storing_secrets():
        cli(*agent, f"solver.run={sys.executable} -S agent.py", swept)
    assert evalcore.load("sweep").summary.cell.nunique() == 2
    assert cli("resume", "sweep", "repeats=2").code == cli("resume", "sweep").code == 0
    assert Counter(run.split()[0] for run in runs()) == {"third-account": 4, "fourth-account": 4}
    assert evalcore.load("sweep").summary.scored.tolist() == [4, 4]
    assert "-account" not in stored_text()
