import subprocess
import sys

import pytest

from evalcore.cli.help import COMMANDS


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
        (["resume", "nowhere"], "not a sweep's folder"),
    ],
)
def test_a_wrong_command_is_refused(cli, args, expected):
    result = cli(*args)
    assert (result.code, expected in result.err) == (2, True)


@pytest.mark.parametrize("args", [["--help"], ["list"], ["-m", "vendor=exa,tavily"]])
def test_quick_commands_import_nothing_heavy(args):
    script = (
        f"import sys, evalcore.cli; evalcore.cli.main({args});"
        "print({'litellm', 'pandas', 'scipy', 'braintrust', 'aiohttp'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.endswith(
        "set()\n"
    )
