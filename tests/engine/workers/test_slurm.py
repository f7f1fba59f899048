"""A real one-node Slurm on loopback. Needs root, and Debian's slurmctld, slurmd and munge."""

import os
import shutil
import signal
import socket
import subprocess

import pytest

from tests.scenarios import QUICK, records, row, start, stored_text, wait_until

pytestmark = [pytest.mark.opt_in, pytest.mark.skipif(not shutil.which("slurmd"), reason="Slurm is absent")]

CONF = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket={home}/munge.socket
SlurmUser=root
StateSaveLocation={home}
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
ProctrackType=proctrack/linuxproc
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
NodeName={host} NodeAddr=127.0.0.1 CPUs=2
PartitionName=main Nodes=ALL Default=YES State=UP
"""


def output(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout


@pytest.fixture
def command(tmp_path_factory, exa, openai, questions):
    home = tmp_path_factory.mktemp("slurm")
    os.environ["SLURM_CONF"] = str(home / "slurm.conf")
    (home / "slurm.conf").write_text(CONF.format(home=home, host=socket.gethostname().partition(".")[0]))
    (home / "munge.key").write_bytes(os.urandom(128))
    files = [f"--{name}={home}/munge.{name.partition('-')[0]}" for name in ("socket", "key-file", "pid-file")]
    daemons = [subprocess.Popen(["munged", "-F", "-f", *files])]
    try:
        wait_until((home / "munge.socket").exists)
        daemons += [subprocess.Popen([name, "-D"]) for name in ("slurmctld", "slurmd")]
        wait_until(lambda: "idle\n" in output("sinfo", "-h", "-o", "%t"))
        yield [*questions(40), *QUICK, "vendor=exa_auto,exa_fast", "cluster=slurm", "concurrency=4"]
    finally:
        for daemon in reversed(daemons):
            daemon.terminate()
            daemon.wait()


def test_two_jobs_share_a_sweep(cli, command, exa):
    assert cli(*command, "workers=2", "slurm.partition=main").code == 0
    assert (row("exa_auto")["score"], row("exa_fast")["scored"], len(exa.requests)) == (1, 40, 80)
    assert {record["id"].split("-")[1] for record in records()} == {"1", "2"}
    assert exa.key not in stored_text()


@pytest.mark.parametrize("option", ["slurm.partition=absent", "slurm.partishun=main"])
def test_wrong_options_are_refused(cli, command, exa, option):
    assert (cli(*command, option).code, exa.requests) == (2, [])


def test_ctrl_c_ends_running_and_queued_jobs(cli, command, exa):
    exa.delay_s = 1
    with start(*command, "workers=4") as process:
        wait_until(lambda: exa.requests)
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert process.returncode == 130
    wait_until(lambda: not output("squeue", "-h"))
    assert len(exa.requests) < 20
    exa.delay_s = 0
    assert (cli("resume", "sweep", "workers=2").code, len(exa.requests)) == (0, 80)


def test_a_lost_job_is_noticed_and_resumed(cli, command, exa):
    exa.delay_s = 0.3
    with start(*command, "workers=2") as process:
        wait_until(lambda: len(exa.requests) > 10)
        output("scancel", "--signal=KILL", "--full", output("squeue", "-h", "-r", "-o", "%i").split()[0])
        _, err = process.communicate()
    assert (process.returncode, "A worker was" in err) == (1, True)
    assert cli("resume", "sweep").code == 0
