"""The failure policy as tables of cases. docs/reference/failures.md says the same in words."""

import pytest

from evalcore import Call, Fault
from evalcore.calls import policy
from evalcore.calls.policy import Action, ServiceState
from evalcore.settings import Settings

SETTINGS = Settings(backoff_s=0.5, max_outage_s=600)
RETRY, CONFIRM, PAUSE, GIVE_UP, STOP = Action.RETRY, Action.CONFIRM, Action.PAUSE, Action.GIVE_UP, Action.STOP


def faults(text):
    return [Fault(name) for name in text.split()]


@pytest.mark.parametrize(
    ("kind", "so_far", "retries", "action"),
    [
        ("search", "vendor", 4, RETRY),
        ("search", "vendor " * 4, 4, RETRY),
        ("search", "vendor " * 5, 4, CONFIRM),
        ("search", "vendor network vendor", 2, CONFIRM),
        ("search", "vendor", 0, CONFIRM),
        ("search", "network", 4, RETRY),
        ("search", "timeout", 4, RETRY),
        ("search", "timeout", 0, CONFIRM),
        ("search", "timeout vendor timeout", 4, CONFIRM),
        ("search", "rejected", 4, CONFIRM),
        ("search", "access", 4, CONFIRM),
        ("search", "plugin", 4, CONFIRM),
        ("search", "credit", 4, STOP),
        ("search", "empty", 4, CONFIRM),
        ("search", "rate", 0, RETRY),
        ("search", "rate rate rate vendor", 1, RETRY),
        ("search", "rate " * 30, 4, RETRY),
        ("search", "rate " * 31, 4, GIVE_UP),
        ("chat", "empty empty", 4, RETRY),
        ("chat", "empty empty empty", 4, CONFIRM),
        ("chat", "empty", 0, CONFIRM),
    ],
)
def test_after_a_bad_reply(kind, so_far, retries, action):
    assert policy.after_bad_reply(kind, faults(so_far), retries) is action


@pytest.mark.parametrize(
    ("kind", "fault", "has_worked", "in_a_row", "probe"),
    [
        ("search", "vendor", True, 2, "after a wait"),
        ("search", "vendor", True, 3, "at once"),
        ("search", "access", True, 1, "at once"),
        ("search", "rejected", True, 2, "never"),
        ("search", "rejected", False, 3, "at once"),
        ("search", "empty", True, 1, "after a wait"),
        ("search", "empty", True, 3, "at once"),
        ("search", "empty", False, 2, "never"),
        ("search", "empty", False, 3, "at once"),
        ("chat", "empty", False, 1, "after a wait"),
    ],
)
def test_when_a_probe_is_sent(kind, fault, has_worked, in_a_row, probe):
    state = ServiceState(kind, has_worked, in_a_row)
    assert policy.probes_at_once(Fault(fault), state) == (probe == "at once")
    assert policy.stands_without_a_probe(Fault(fault), state) == (probe == "never")


@pytest.mark.parametrize(
    ("kind", "fault", "has_worked", "in_a_row", "down_for_s", "action"),
    [
        ("search", "vendor", True, 9, 599, PAUSE),
        ("search", "vendor", True, 9, 600, STOP),
        ("search", "timeout", True, 9, 20, PAUSE),
        ("search", "network", True, 9, 20, PAUSE),
        ("search", "empty", True, 50, 20, PAUSE),
        ("chat", "vendor", True, 9, 20, PAUSE),
        ("search", "vendor", False, 9, 14, PAUSE),
        ("search", "vendor", False, 9, 15, STOP),
        ("search", "access", True, 2, 0, STOP),
        ("search", "credit", True, 2, 0, STOP),
        ("search", "rejected", True, 4, 0, STOP),
        ("search", "plugin", True, 4, 0, STOP),
        ("search", "empty", False, 19, 0, GIVE_UP),
        ("search", "empty", False, 20, 0, STOP),
        ("chat", "empty", False, 4, 0, PAUSE),
    ],
)
def test_after_a_failed_probe(kind, fault, has_worked, in_a_row, down_for_s, action):
    state = ServiceState(kind, has_worked, in_a_row)
    assert policy.after_failed_probe(Fault(fault), state, down_for_s, SETTINGS) is action


@pytest.mark.parametrize(
    ("kind", "fault", "blame"),
    [
        ("search", None, "nobody"),
        ("search", "vendor", "vendor"),
        ("answer", "timeout", "vendor"),
        ("search", "rejected", "vendor"),
        ("fetch", "vendor", "vendor"),
        ("fetch", "rejected", "nobody"),
        ("fetch", "page", "nobody"),
        ("search", "access", "unscored"),
        ("search", "credit", "unscored"),
        ("search", "rate", "unscored"),
        ("search", "network", "unscored"),
        ("search", "plugin", "unscored"),
        ("search", "empty", "unscored"),
        ("chat", "vendor", "unscored"),
        ("chat", "rejected", "unscored"),
        ("chat", "empty", "unscored"),
    ],
)
def test_who_is_blamed(kind, fault, blame):
    fault = fault and Fault(fault)
    assert policy.is_vendor_failure(kind, fault) == (blame == "vendor")
    assert policy.leaves_trial_unscored(kind, fault) == (blame == "unscored")


@pytest.mark.parametrize(
    ("searches", "can_rephrase", "status"),
    [
        ([], False, "ok"),
        ([None], False, "ok"),
        (["vendor"], True, "vendor_error"),
        (["timeout", "rejected"], True, "vendor_error"),
        ([None, "vendor"], True, "ok"),
        (["rejected"], False, "vendor_error"),
        (["rejected"], True, "ok"),
    ],
)
def test_a_trials_status(searches, can_rephrase, status):
    blank = {"id": "", "trial": "", "digest": "", "started_at": 0, "latency_ms": 0, "request": {}}
    calls = [Call(kind="search", fault=fault, **blank) for fault in searches]
    calls.append(Call(kind="chat", **blank))
    assert policy.trial_status(calls, can_rephrase=can_rephrase)[0] == status


@pytest.mark.parametrize(
    ("kind", "fault", "hits", "after_a_kill", "in_a_redo"),
    [
        ("search", None, 8, True, True),
        ("search", None, 0, True, False),
        ("search", "vendor", 0, False, False),
        ("search", "empty", 0, False, False),
        ("fetch", "page", 0, True, True),
        ("chat", None, 0, True, True),
        ("chat", "unreadable", 0, False, False),
    ],
)
def test_which_stored_calls_are_replayed(kind, fault, hits, after_a_kill, in_a_redo):
    assert policy.is_replayed(kind, fault, hits, trial_was_finished=False) == after_a_kill
    assert policy.is_replayed(kind, fault, hits, trial_was_finished=True) == in_a_redo


@pytest.mark.parametrize(
    ("fault", "status", "billed"),
    [("timeout", None, True), ("vendor", 200, True), ("vendor", 500, False), ("network", None, False)],
)
def test_which_failures_may_have_been_billed(fault, status, billed):
    assert policy.may_have_been_billed(Fault(fault), status) == billed


@pytest.mark.parametrize(
    ("failures", "stated_s", "jitter", "wait_s"),
    [
        (1, None, 0, 0.25),
        (1, None, 1, 0.5),
        (3, None, 1, 2),
        (1, 7, 1, 7),
        (1, 3600, 1, 60),
        (30, None, 1, 60),
    ],
)
def test_the_wait_before_a_retry(failures, stated_s, jitter, wait_s):
    assert policy.backoff_s(failures, stated_s, jitter, SETTINGS) == wait_s
