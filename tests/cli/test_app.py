import subprocess
import sys
from pathlib import Path

import pytest
import typer

from evalcore.cli.app import app

COMMANDS = typer.main.get_command(app).commands


def test_help_fits_a_screen_and_lists_the_commands(cli):
    lines = cli("--help").out.splitlines()
    assert len(lines) < 45 and max(map(len, lines)) <= 100
    assert {line.split()[0] for line in lines if line.strip()} >= set(COMMANDS)


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_help(cli, name):
    result = cli(name, "--help")
    assert (result.code, f"evalcore {name}" in result.out) == (0, True)


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        (["resum"], "Did you mean 'resume'?"),
        (["resume"], "DIR"),
        (["--cgf", "job"], "--cfg"),
        (["plan", "pilot=earlier"], "no group or setting 'pilot'"),
        (["resume", "nowhere"], "not a sweep's folder"),
    ],
)
def test_a_wrong_command_is_refused(cli, args, expected):
    result = cli(*args)
    assert (result.code, expected in result.err) == (2, True)


@pytest.mark.parametrize(
    "args",
    [
        ["vendor=exa,tavily", "--cfg", "job"],
        ["-m", "vendor=exa,tavily", "--cfg=job"],
        ["+limit=auto", "-m", "vendor=exa,tavily", "-c", "job"],
    ],
)
def test_run_is_assumed_without_a_command(cli, args):
    result = cli(*args)
    assert result == cli("run", "--cfg", "job", "vendor=exa,tavily")
    assert (result.code, result.out.count("backend:")) == (0, 2)


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("re", {"resume", "rejudge", "report"}), ("plan --p", {"--pilot"}), ("vendor=exa --c", {"--cfg"})],
)
def test_the_shell_completes_commands_and_flags(cli, monkeypatch, typed, offered):
    monkeypatch.setenv("_EVALCORE_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", f"evalcore {typed}")
    monkeypatch.setenv("COMP_CWORD", str(len(typed.split())))
    assert set(cli().out.split()) == offered


def test_a_plugin_that_ends_the_program_does_not_pass_for_success(cli, questions):
    Path("plugins").mkdir()
    Path("plugins/mine.py").write_text(
        "import sys\nfrom evalcore import Judge\nclass Mine(Judge):\n    def fingerprint(self): sys.exit()"
    )
    result = cli("plan", *questions(), "vendor=exa", "judge=mine")
    assert (result.code, "A plugin ended the program" in result.err) == (1, True)


def test_an_interruption_is_said_with_its_hint(cli):
    Path("plugins").mkdir()
    Path("plugins/mine.py").write_text("raise KeyboardInterrupt('Try again.')")
    assert cli("tasks", "dataset=mine") == (130, "", "Interrupted. Try again.\n")


def test_a_closed_pipe_ends_a_command_quietly(questions):
    command = [sys.executable, "-m", "evalcore", "tasks", *questions(3000), "limit=null"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.wait(), b"Error" in process.stderr.read()) == (141, False)


@pytest.mark.parametrize("args", [["--help"], ["list"], ["-m", "vendor=exa,tavily"]])
def test_quick_commands_import_nothing_heavy(args):
    script = (
        f"import sys, evalcore.cli; evalcore.cli.main({args});"
        "print({'litellm', 'pandas', 'scipy', 'braintrust', 'aiohttp'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.endswith(
        "set()\n"
    )
