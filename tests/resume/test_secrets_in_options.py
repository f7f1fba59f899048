"""A secret in an option is written nowhere, and the sweep still resumes."""

import json
import os
from pathlib import Path

import pytest

import evalcore
from tests.scenarios import QUICK, row, stored_text

TOKEN = "tok-3f9a1c77e2"
PASSWORD = "pw9x@z"


def with_password(url, password=PASSWORD):
    return url.replace("://", f"://me:{password}@")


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


def test_a_missing_token_is_asked_for_only_when_a_call_needs_it(cli, exa, openai, questions):
    os.environ["MY_TOKEN"] = TOKEN
    cli(*questions(2), *QUICK, "vendor=exa", "vendor.params.category=${oc.env:MY_TOKEN}")
    del os.environ["MY_TOKEN"]
    assert cli("rejudge", "sweep", "judge=contains").code == cli("plan", "sweep", "repeats=2").code == 0
    result = cli("resume", "sweep", "repeats=2")
    assert (result.code, "Set MY_TOKEN" in result.err, len(exa.requests)) == (2, True, 2)


@pytest.mark.parametrize("workers", [1, 2])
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


def test_a_password_from_a_variable_is_found_again(cli, exa, openai, questions):
    os.environ["GATEWAY"] = with_password(exa.url)
    cli(*questions(2), *QUICK, "vendor=exa", "vendor.base_url=${oc.env:GATEWAY}")
    assert (cli("resume", "sweep", "repeats=2").code, len(exa.requests)) == (0, 4)
    assert "pw9x" not in stored_text()

    os.environ["GATEWAY"] = with_password(openai.url, "for-another-host")
    assert (cli("resume", "sweep", "repeats=3").code, len(exa.requests)) == (2, 4)


def test_a_password_is_in_no_label_and_no_recorded_address(cli, exa, openai, questions):
    os.environ["EXA_BASE_URL"] = with_password(exa.url)
    assert (
        cli(*questions(1), *QUICK, "vendor=exa", f"vendor.base_url=null,'{with_password(exa.url)}'").code == 0
    )
    assert (
        f"exa_auto base_url={with_password(exa.url, '***')}" in evalcore.load("sweep").summary.cell.tolist()
    )
    assert "pw9x" not in stored_text()


def test_a_folder_that_stored_a_password_resumes_free_and_loses_it(cli, exa, openai, questions, monkeypatch):
    with monkeypatch.context() as as_in_format_1:
        as_in_format_1.setattr("evalcore.store.hidden.Secrets.hide", lambda self, value: value)
        as_in_format_1.setattr("evalcore.store.manifest.without_passwords", lambda text: text)
        cli(*questions(2), *QUICK, "vendor=exa", f"vendor.base_url={with_password(exa.url)}")
    manifest = json.loads(Path("sweep/sweep.json").read_text())
    assert "pw9x" in str(manifest)
    Path("sweep/sweep.json").write_text(json.dumps(manifest | {"format": 1}))
    assert "pw9x" not in repr(evalcore.load("sweep").manifest)

    assert cli("resume", "sweep", "repeats=2").code == cli("resume", "sweep").code == 0
    assert (len(exa.requests), row()["scored"]) == (4, 4)
    assert "pw9x" not in stored_text()
