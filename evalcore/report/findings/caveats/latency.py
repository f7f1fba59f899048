"""The caveats about latency."""

from collections.abc import Iterator

from evalcore.results.sweep import SweepResults
from evalcore.text import listed


def untrusted_latency(sweep: SweepResults) -> Iterator[str]:
    untrusted = list(sweep.summary["cell"][~sweep.summary["latency_trusted"]])
    if untrusted:
        yield (
            f"Latency could not be trusted for {listed(untrusted)}: this machine was too busy to time the "
            "replies. Lower concurrency or max_lag_ms, or add workers, and run into a new folder."
        )


def untimed_retries(sweep: SweepResults) -> Iterator[str]:
    if sweep.settings.max_latency_ms is None:
        return
    calls = sweep.frames.calls
    if calls["untimed_tries"][calls["kind"] == "search"].any():
        yield (
            "Some searches were tried again, and an older evalcore timed only their last try. "
            "So the wait that max_latency_ms goes by may be too low."
        )
