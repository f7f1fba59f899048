"""Reading a folder runs no code from it, and reads no file that it names."""

import json
import os
import sys
from pathlib import Path

import pytest

import evalcore
from tests.folders import Cell, write_sweep

LEAVES_A_MARK = """
from pathlib import Path
from evalcore import Exporter, Judge

Path({mark!r}).touch()

class Theirs(Judge):
    pass

class TheirExporter(Exporter):
    pass
"""
READS_A_FILE = """
from pathlib import Path
from evalcore import Judge, Options

class Extra(Options):
    files: list[Path] = []

class Mine(Judge):
    weight: float = 1
    typed: Path | None = None
    untyped: str = ""
    nested: Extra | None = None

    def columns(self, trials):
        files = [self.typed, self.untyped, *(self.nested.files if self.nested else [])]
        return {"weight": self.weight, "read": sum(len(Path(file).read_text()) for file in files if file)}
"""


@pytest.fixture
def mark(tmp_path):
    return tmp_path / "ran"


def sweep_with_judge(config):
    folder = write_sweep([Cell("a", [1])]).absolute()
    manifest = json.loads((folder / "sweep.json").read_text())
    manifest["cells"][0]["judges"][0]["config"] = config
    (folder / "sweep.json").write_text(json.dumps(manifest))
    return folder


def write_plugin(path, mark):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(LEAVES_A_MARK.format(mark=str(mark)))


def test_the_users_own_plugin_is_run(mark):
    write_plugin(Path("plugins/theirs.py"), mark)
    assert len(evalcore.load(sweep_with_judge({"plugin": "theirs"})).summary) == 1
    assert mark.exists()


@pytest.mark.parametrize("name", ["../sweep/theirs", "{here}/sweep/theirs"])
def test_a_path_is_not_a_plugins_name(cli, mark, tmp_path, name):
    Path("plugins").mkdir()
    folder = sweep_with_judge({"plugin": name.format(here=tmp_path)})
    write_plugin(folder / "theirs.py", mark)
    assert cli("report", folder).code == 0
    assert not mark.exists()


@pytest.mark.parametrize(
    ("inside", "file"),
    [(".", "plugins/exact.py"), ("records", "plugins/theirs.py")],
)
def test_the_folders_plugins_are_not_the_users_own_when_working_in_it(cli, mark, inside, file):
    folder = sweep_with_judge({"plugin": Path(file).stem})
    os.chdir(folder / inside)
    write_plugin(Path(file), mark)
    result = cli("report", folder)
    assert result.code == 0
    assert "no code is run from one" in " ".join(result.err.split())
    cli("export", folder)
    assert not mark.exists()


def test_nor_is_a_link_into_the_folder(mark):
    folder = sweep_with_judge({"plugin": "theirs"})
    write_plugin(folder / "code/theirs.py", mark)
    Path("plugins").symlink_to(folder / "code")
    assert len(evalcore.load(folder).summary) == 1
    assert not mark.exists()


def test_a_package_in_the_folder_is_not_installed(mark, monkeypatch):
    folder = sweep_with_judge({"plugin": "theirs"})
    write_plugin(folder / "their_module.py", mark)
    about = folder / "theirs-1.dist-info"
    about.mkdir()
    (about / "METADATA").write_text("Name: theirs\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[evalcore.judges]\ntheirs = their_module:Theirs\n")
    os.chdir(folder)
    monkeypatch.setattr(sys, "path", ["", *sys.path])  # as in a notebook
    assert len(evalcore.load(".").summary) == 1
    assert not mark.exists()


@pytest.mark.parametrize(
    "options", [{"typed": "notes.txt"}, {"untyped": "notes.txt"}, {"nested": {"files": ["notes.txt"]}}, {}]
)
def test_stored_options_make_a_judge_read_no_file(caplog, options):
    Path("plugins").mkdir()
    Path("plugins/mine.py").write_text(READS_A_FILE)
    Path("notes.txt").write_text("private")
    summary = evalcore.load(sweep_with_judge({"plugin": "mine", "weight": 3, **options})).summary
    if options:
        assert "read" not in summary
        assert "reports read no file" in caplog.text
    else:
        assert (summary["weight"][0], summary["read"][0]) == (3, 0)


def test_a_judge_that_does_not_need_its_file_keeps_its_columns(caplog):
    Path("plugins").mkdir()
    Path("plugins/mine.py").write_text(READS_A_FILE.replace("[self.typed, ", "["))
    assert evalcore.load(sweep_with_judge({"plugin": "mine", "typed": "prompt.md"})).summary["weight"][0] == 1
    assert not caplog.text
