import asyncio

import pytest

import evalcore
from evalcore.engine import pacer as module
from evalcore.engine.pacer import Pacer
from tests.scenarios import QUICK, records


class Machine:
    """The clocks that a pacer reads. Time passes only when it sleeps, or when a test says so."""

    def __init__(self, monkeypatch):
        self.now_s = 0.0
        self.cpu_s = 0.0
        self.while_asleep = lambda: None
        monkeypatch.setattr(module, "perf_counter", lambda: self.now_s)
        monkeypatch.setattr(module, "thread_time", lambda: self.cpu_s)
        monkeypatch.setattr(asyncio, "sleep", self.sleep)

    async def sleep(self, seconds):
        self.now_s += max(seconds, 0)
        self.while_asleep()


@pytest.fixture
def machine(monkeypatch):
    return Machine(monkeypatch)


def test_starts_are_spaced_so_that_the_loop_is_seven_tenths_busy(machine):
    pacer = Pacer(max_lag_ms=10)
    for _ in range(200):
        asyncio.run(pacer.admit())
        machine.cpu_s += 0.035
        pacer.finished()
    assert machine.cpu_s / machine.now_s == pytest.approx(0.7, abs=0.02)


def test_no_trial_starts_while_the_loop_lags_behind_others(machine):
    pacer = Pacer(max_lag_ms=10)
    asyncio.run(pacer.admit())
    machine.now_s = 1  # and the watcher has not ticked since 0
    machine.while_asleep = lambda: pacer.finished() if machine.now_s >= 5 else None
    asyncio.run(pacer.admit())
    assert machine.now_s == pytest.approx(5, abs=0.02)


def test_without_a_limit_it_never_waits(machine):
    pacer = Pacer(max_lag_ms=None)
    for _ in range(10):
        asyncio.run(pacer.admit())
        machine.cpu_s += 1
    assert machine.now_s == 0


def test_a_run_is_paced(exa, openai, questions):
    exa.delay_s = 0.3  # so that all start before any has ended
    evalcore.run([*questions(5), *QUICK, "vendor=exa", "max_lag_ms=1000"])
    starts = sorted(record["started_at"] for record in records() if record["record"] == "trial")
    assert starts[-1] - starts[0] >= 0.08  # four gaps of 30 ms; a busy machine can only add to them
