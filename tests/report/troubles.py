"""Trials that met a failure, for folders that are worked out by hand."""

from evalcore.records import Try
from tests.folders import Cell, Run

SEARCH, CHAT = Cell("any", []).usual_calls()
FAILED_SEARCH = {"kind": "search", "fault": "vendor", "cost_usd": 0, "latency_ms": 5}
EMPTY_SEARCH = {"kind": "search", "cost_usd": 0.005, "latency_ms": 200}

VENDOR_ERROR = Run(0, status="vendor_error", answer="", calls=[FAILED_SEARCH])
SECOND_SEARCH_FAILED = Run(0, calls=[SEARCH, FAILED_SEARCH, CHAT])
REJECTED = Run(0, calls=[FAILED_SEARCH | {"fault": "rejected"}, CHAT])
NO_HITS = Run(0, calls=[EMPTY_SEARCH, CHAT])
NO_ANSWER = Run(0, answer=" ")
UNSCORED = Run(status="unscored", error="The model is down.")
NOT_RUN = Run(status="missing")


def after_a_timeout(possible_cost_usd=0.005):
    """A trial whose search hung for 30 s, and then worked."""
    hung = Try(
        started_at=0,
        latency_ms=30_000,
        fault="timeout",
        possibly_billed=True,
        possible_cost_usd=possible_cost_usd,
    )
    search = SEARCH | {"retries": 1, "tries": (hung, Try(started_at=31, latency_ms=200))}
    return Run(1, calls=[search, CHAT])
