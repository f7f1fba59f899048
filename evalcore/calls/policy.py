"""The failure policy: when to retry, probe, pause or stop, and who is to blame.

It is all pure functions, which `docs/reference/failures.md` says in words. A bad reply counts against a
vendor only once that vendor has answered a later request well. Until then it may be an outage, and an outage
is never a score.

`limits.py` says how long an account pauses after a 429, and when it gives up.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from evalcore.errors import Fault
from evalcore.records import VENDOR_CALLS, Call, Status
from evalcore.settings import Settings

BAD_REPLIES_TO_PROBE = 3  # in a row
EMPTY_REPLIES_TO_STOP = 20  # in a row, from a vendor that has never returned a hit
PLUGIN_FAILURES_TO_STOP = 8  # in a row, of a solver or a judge
TRIALS_WITHOUT_A_SEARCH_TO_STOP = 5  # of a user's own agent that has never searched through us
UNCOUNTED_TRIALS_TO_STOP = 5  # of one whose model's cost is unknown, under a ceiling
MOST_OUTAGES_IN_A_CALL = 3
MOST_RATE_LIMITS_IN_A_CALL = 30

_LONGEST_BACKOFF_S = 60
_LONGEST_PROBE_GAP_S = 30
_BACKOFFS_BEFORE_A_PROBE = 6  # time for other trials to show, at no cost, that the service is up
_BACKOFFS_IF_NEVER_WORKED = 30

_MAY_PASS = (Fault.VENDOR, Fault.TIMEOUT, Fault.NETWORK, Fault.RATE, Fault.EMPTY)
_ADVICE = {
    Fault.ACCESS: "Check its key, its plan and its base URL.",
    Fault.CREDIT: "Add credit to the account.",
    Fault.RATE: "Wait for the limit to reset, or set a lower `rps`.",
    Fault.NETWORK: "Check the network, the proxy and the base URL.",
    Fault.REJECTED: "Check its `params`.",
    Fault.EMPTY: "Check its `params`, or try again later.",
    Fault.UNREADABLE: "Choose a `judge.model` that follows the format.",
    Fault.PLUGIN: "Fix the plugin.",
}


class Action(Enum):
    RETRY = auto()
    CONFIRM = auto()  # try no more, and let the bad reply stand once the service is known to be up
    PAUSE = auto()  # hold the service's work back, and probe again
    GIVE_UP = auto()  # leave this trial unscored
    STOP = auto()  # make no more calls to the service in this run


@dataclass(frozen=True)
class ServiceState:
    """What is known of one kind of call to one service, in this run."""

    kind: str
    has_worked: bool
    bad_replies_in_a_row: int


def is_good_reply(fault: Fault | None) -> bool:
    """Whether a reply shows that the service is up. A page that cannot be read does."""
    return fault in (None, Fault.PAGE)


def after_bad_reply(kind: str, faults: Sequence[Fault], retries: int) -> Action:
    """What a call does next. `faults` are those of its tries, apart from tries that met an outage."""
    latest = faults[-1]
    if latest == Fault.CREDIT:
        return Action.STOP
    rate_limits = faults.count(Fault.RATE)
    if latest == Fault.RATE:  # being told to wait uses up no retry
        return Action.RETRY if rate_limits <= MOST_RATE_LIMITS_IN_A_CALL else Action.GIVE_UP
    has_retries_left = len(faults) - rate_limits <= retries
    if has_retries_left and faults.count(latest) <= _most_retries(kind, latest, retries):
        return Action.RETRY
    return Action.CONFIRM


def _most_retries(kind: str, fault: Fault, retries: int) -> int:
    """The tries that may be billed are repeated less."""
    if fault in (Fault.VENDOR, Fault.NETWORK):
        return retries
    if fault == Fault.TIMEOUT:
        return 1
    if fault == Fault.EMPTY and kind == "chat":
        return 2
    return 0


def backoff_s(failures: int, stated_wait_s: float | None, jitter: float, settings: Settings) -> float:
    """The wait before a retry. `jitter` is between 0 and 1."""
    doubled_s: float = settings.backoff_s * 2 ** (failures - 1)
    wait_s = max(doubled_s * (1 + jitter) / 2, stated_wait_s or 0)
    return min(wait_s, _LONGEST_BACKOFF_S)


def timed_out_in_a_queue(requests_ahead: int, replies_meanwhile: int) -> bool:
    """A model that kept answering, but had not got through those ahead of a request, is merely busy."""
    return 0 < replies_meanwhile <= requests_ahead


def counted_as(fault: Fault, was_queued: bool, settings: Settings) -> Fault:
    """A request that timed out in a queue is treated like one that was told to wait."""
    return Fault.RATE if was_queued and settings.retries else fault


def probes_at_once(fault: Fault, state: ServiceState) -> bool:
    """A refused key is probed too, because a firewall can answer one query with a 403."""
    return fault == Fault.ACCESS or state.bad_replies_in_a_row >= BAD_REPLIES_TO_PROBE


def patience_s(settings: Settings) -> float:
    """How long a lone bad reply waits for a good one, before a probe is paid for."""
    return _BACKOFFS_BEFORE_A_PROBE * settings.backoff_s


def stands_without_a_probe(fault: Fault, state: ServiceState) -> bool:
    """One or two rejections are bad queries, and a vendor's first empty replies have no query to probe."""
    is_likely_true = fault == Fault.REJECTED or _has_never_found_anything(fault, state)
    return is_likely_true and not probes_at_once(fault, state)


def after_failed_probe(fault: Fault, state: ServiceState, down_for_s: float, settings: Settings) -> Action:
    if fault not in _MAY_PASS:
        return Action.STOP
    if _has_never_found_anything(fault, state):
        # A vendor that is held to a few sites may have nothing for the probe either.
        return Action.STOP if state.bad_replies_in_a_row >= EMPTY_REPLIES_TO_STOP else Action.GIVE_UP
    return Action.PAUSE if down_for_s < longest_outage_s(state, settings) else Action.STOP


def _has_never_found_anything(fault: Fault, state: ServiceState) -> bool:
    return fault == Fault.EMPTY and state.kind in VENDOR_CALLS and not state.has_worked


def longest_outage_s(state: ServiceState, settings: Settings) -> float:
    """A service that has never worked is more likely set up wrongly than down."""
    if state.has_worked:
        return settings.max_outage_s
    return min(settings.max_outage_s, _BACKOFFS_IF_NEVER_WORKED * settings.backoff_s)


def probe_gap_s(fault: Fault, down_for_s: float, settings: Settings) -> float:
    """The wait before the next probe. It grows with the outage, and faster if failed probes are billed."""
    share = 0.5 if fault in (Fault.EMPTY, Fault.TIMEOUT) else 0.1
    return min(max(settings.backoff_s, share * down_for_s), _LONGEST_PROBE_GAP_S)


def advice(fault: Fault) -> str:
    """What to do about a service or a plugin that was stopped for this fault."""
    return _ADVICE.get(fault, "It seems to be down; try again later.")


def may_have_been_billed(fault: Fault | None, status: int | None) -> bool:
    """Whether the service may have done the work, although we got nothing from it."""
    return fault == Fault.TIMEOUT or (fault == Fault.VENDOR and status == 200)


def leaves_trial_unscored(kind: str, fault: Fault | None) -> bool:
    """Whether a confirmed failure says nothing about the vendor. A model's never does."""
    if fault is None:
        return False
    return kind == "chat" or fault.is_ours


def counts_against_plugin(fault: Fault) -> bool:
    """Whether a solver's or a judge's failure is its own, and not that of a service that it called."""
    return fault in (Fault.PLUGIN, Fault.UNREADABLE)


def is_vendor_failure(kind: str, fault: str | None) -> bool:
    """Whether a call failed by the vendor's own doing. A URL that leads nowhere is the agent's."""
    if kind not in VENDOR_CALLS:
        return False
    if fault == Fault.REJECTED:
        return kind != "fetch"
    return fault in (Fault.VENDOR, Fault.TIMEOUT)


def trial_status(calls: Sequence[Call], *, can_rephrase: bool) -> tuple[Status, str]:
    """A finished trial's status and error. It is a vendor error if the vendor left nothing to work with."""
    vendor_calls = [call for call in calls if call.kind in VENDOR_CALLS]
    if any(call.fault is None for call in vendor_calls):
        return Status.OK, ""
    blamed = [Fault.VENDOR, Fault.TIMEOUT]
    if not can_rephrase:
        blamed.append(Fault.REJECTED)
    errors = [call.error for call in vendor_calls if call.fault in blamed]
    return (Status.VENDOR_ERROR, errors[-1]) if errors else (Status.OK, "")


def is_redone(kind: str, fault: str | None, hits: int) -> bool:
    """Whether `redo=vendor_errors` makes a call again. An empty search may have been a short outage."""
    is_empty_search = kind == "search" and fault is None and hits == 0
    return is_empty_search or is_vendor_failure(kind, fault)


def is_replayed(kind: str, fault: str | None, hits: int, *, trial_was_finished: bool) -> bool:
    """Whether a trial that is run again reuses a stored call. A failure may have passed, so it is not."""
    if trial_was_finished and is_redone(kind, fault, hits):
        return False
    return fault in (None, Fault.PAGE)
