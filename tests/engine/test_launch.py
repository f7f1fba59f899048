"""Nothing paid for is lost, however a run ends."""

import errno
import os
import random
import resource
import signal
import time
from pathlib import Path

import pytest

import evalcore
from tests.emulators.server import Raw
from tests.scenarios import QUICK, records, researcher, row, start, stored_text, wait_until

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_reports")]


@pytest.fixture
def command(exa, openai, questions):
    openai.reply = researcher
    return [*questions(40), *QUICK, "vendor=exa", "solver=agent", "concurrency=4"]


def test_repeated_kills_change_nothing_and_repeat_only_calls_in_flight(cli, command, exa, openai):
    def made():
        return len(exa.requests) + len(openai.requests)

    exa.delay_s = openai.delay_s = 0.02
    kills = sorted(random.Random(0).sample(range(10, 170), 4))
    for point in kills:
        with start(*command) as process:
            wait_until(lambda point=point: made() >= point)
            process.kill()
        stored = evalcore.load("sweep")
        assert stored.summary.search_cost_usd[0] == pytest.approx(0.007 * sum(stored.calls.kind == "search"))
    assert cli("resume", "sweep").code == 0
    assert made() <= 200 + 4 * len(kills)

    unbroken = evalcore.run([*command, "out=unbroken"])
    columns = ["task_id", "status", "score", "answer"]
    assert evalcore.load("sweep").trials[columns].equals(unbroken.trials[columns])
    assert row()["tokens_median"] == row(folder="unbroken")["tokens_median"]


@pytest.mark.parametrize(("number", "workers"), [(signal.SIGINT, 1), (signal.SIGTERM, 1), (signal.SIGINT, 2)])
@pytest.mark.reports
def test_an_interrupt_keeps_every_call_and_writes_the_reports(cli, command, exa, openai, number, workers):
    exa.delay_s = 0.2
    with start(*command, f"workers={workers}", start_new_session=True) as process:
        wait_until(lambda: len(exa.requests) >= 12)
        os.killpg(process.pid, number)  # as a terminal does
        _, err = process.communicate()
    assert process.returncode == 130
    assert "evalcore resume sweep" in err
    assert "Traceback" not in err
    assert Path("sweep/summary.csv").exists()
    assert 0 < row()["scored"] < 40

    exa.delay_s = 0
    assert cli("resume", "sweep", "workers=1").code == 0
    assert (len(exa.requests), len(openai.requests)) == (80, 120)


@pytest.mark.reports
def test_a_second_interrupt_does_not_wait_and_a_second_run_is_refused(cli, command, exa):
    exa.sabotage = lambda request: Raw(200, delay_s=600)
    with start(*command) as process:
        wait_until(lambda: exa.requests)
        second = cli(*command)
        process.send_signal(signal.SIGINT)
        wait_until(lambda: "Ctrl-C again" in process.stderr.readline())
        process.send_signal(signal.SIGINT)
        assert "evalcore resume sweep" in process.stderr.read()
    assert (process.returncode, Path("sweep/summary.csv").exists()) == (130, False)
    assert (second.code, "Another run" in second.err) == (2, True)


@pytest.mark.reports
def test_a_full_disk_stops_the_spending(cli, command, exa):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    with start(
        *command, preexec_fn=limit_files, env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    ) as process:
        _, err = process.communicate()
    assert (process.returncode, err.count("Make room")) == (1, 1)
    assert "Traceback" not in err
    assert len(exa.requests) < 30
    assert (cli("resume", "sweep").code, row()["score"]) == (0, 0.5)


def test_a_read_only_folder_is_refused(cli, command, exa, monkeypatch):
    def deny(*args, **options):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    monkeypatch.setattr(Path, "mkdir", deny)  # permissions would not bind a test that runs as root
    result = cli(*command)
    assert (result.code, exa.requests) == (2, [])
    assert "Read-only file system" in result.err


def test_workers_split_by_task_and_score_like_one_process(command, exa):
    sweep = evalcore.run([*command, "vendor=exa_auto,exa_fast", "workers=2"])
    assert (sweep.summary.score.tolist(), len(exa.requests)) == ([0.5, 0.5], 160)
    writers = {(r["task_id"], r["id"].split("-")[1]) for r in records() if r["record"] == "trial"}
    assert (len(writers), {worker for _, worker in writers}) == (40, {"1", "2"})
    assert exa.key not in stored_text()


def test_a_lost_workers_share_is_picked_up(cli, command, exa):
    Path("plugins").mkdir()
    Path("plugins/fatal.py").write_text(
        "import os, pathlib\n"
        "from evalcore import Grade, Judge\n"
        "class Fatal(Judge):\n"
        "    async def grade(self, case):\n"
        "        if os.environ.get('SUBMITIT_EXECUTOR') and pathlib.Path('armed').exists():\n"
        "            pathlib.Path('armed').unlink()\n"
        "            os._exit(9)\n"
        "        return Grade(score=1)\n"
    )
    Path("armed").touch()
    result = cli(*command, "judge=fatal", "workers=2")
    assert (result.code, "A worker was lost" in result.err) == (1, True)
    assert row()["scored"] in range(20, 40)
    assert (cli("resume", "sweep", "workers=1").code, row()["scored"]) == (0, 40)


def test_running_into_a_finished_folder_says_that_nothing_was_run(cli, command, exa, monkeypatch):
    assert "Nothing was run" not in cli(*command, "limit=2").err
    three_days_on = time.time() + 3 * 86400
    monkeypatch.setattr(time, "time", lambda: three_days_on)
    again = cli(*command, "limit=2")
    assert (again.code, len(exa.requests)) == (0, 4)
    assert "Nothing was run: sweep already held these results, which are 3 days old." in again.err
