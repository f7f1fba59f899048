"""What evalcore needs of the Braintrust SDK, and what happens when a new version lacks it."""

import sys
from pathlib import Path

import pytest
from braintrust import api

from evalcore.errors import Refusal
from evalcore.tracing.errors import BraintrustError
from evalcore.tracing.sdk import Sdk, deleting_row, replacing_row
from tests.emulators.server import Raw


def test_the_installed_sdk_has_every_request_that_is_used(braintrust):
    sdk = Sdk(braintrust.key)
    assert (sdk.log_in(), sdk.app_url) == ("Acme Labs", braintrust.url)
    project = sdk.create_project({"name": "search"})
    experiment = sdk.create_experiment({"project_id": project, "name": "old"})["id"]
    sdk.update_experiment(experiment, {"name": "new"})
    (found,) = sdk.find_experiments(project_name="search", experiment_name="new", ids=None, org_name="Acme")
    assert found["id"] == experiment
    sdk.write_rows([replacing_row(experiment, {"id": "kept"}), replacing_row(experiment, {"id": "gone"})])
    sdk.write_rows([deleting_row(experiment, "gone")])
    assert list(braintrust.rows[experiment]) == ["kept"]
    sdk.close()


@pytest.mark.parametrize(("status", "may_pass"), [(400, False), (503, True)])
def test_the_installed_sdks_errors_are_understood(braintrust, status, may_pass):
    braintrust.sabotage = lambda request: Raw(status, "No")
    with pytest.raises(BraintrustError, match=f"HTTP {status}") as raised:
        Sdk(braintrust.key).log_in()
    assert (raised.value.status, raised.value.may_pass) == (status, may_pass)


def test_an_unknown_organization_is_named(braintrust, monkeypatch):
    monkeypatch.setenv("BRAINTRUST_ORG_NAME", "Nobody")
    with pytest.raises(Refusal, match="BRAINTRUST_ORG_NAME"):
        Sdk(braintrust.key).log_in()


CHANGES = {
    "a module has moved": lambda patch: patch.setitem(sys.modules, "braintrust.api.policies", None),
    "a class has moved": lambda patch: patch.delattr(api, "BraintrustClient"),
    "another signature": lambda patch: patch.setattr(api.BraintrustClient, "__init__", lambda self: None),
    "a method has moved": lambda patch: patch.delattr(api.BraintrustClient, "close"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_sdk_gives_one_warning_and_the_run_goes_on(braintrust, sweep, cli, monkeypatch, change):
    CHANGES[change](monkeypatch)
    result = cli(*sweep(1))
    assert result.code == 0
    assert " ".join(result.err.split()).count("does not work as evalcore expects") == 1
    assert Path("sweep/report.html").exists()

    pushed = cli("push", "sweep")
    assert pushed.code == 1
    assert "Traceback" not in pushed.err
