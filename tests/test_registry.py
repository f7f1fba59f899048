import os
from pathlib import Path

import pytest

from evalcore import Backend, Judge, Refusal, registry, run

MARKS_ITS_IMPORT = "open('imported', 'w').close()\n"


def write(path, text):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(MARKS_ITS_IMPORT + text)


@pytest.mark.parametrize(
    ("source", "is_judge"),
    [
        ("from evalcore import Judge\nclass Mine(Judge): ...", True),
        ("import evalcore\nclass Mine(\n    evalcore.ModelJudge,\n): ...", True),
        ("from evalcore import Judge as Base\nclass Mixin: ...\nclass Mine(Base, Mixin): ...", True),
        ("from evalcore.plugins.judges.exact import Exact\nclass Mine(Exact): ...", True),
        ("from evalcore import Judge\nclass Mine(Judge): syntax error", True),
        ("from evalcore import Backend\n# unlike class Old(Judge):\nclass Mine(Backend): ...", False),
        ("from court import Judge  # not evalcore's\nclass Mine(Judge): ...", False),
    ],
)
def test_a_plugin_is_listed_by_its_classes_without_being_run(source, is_judge):
    write("plugins/mine.py", source)
    assert ("mine" in registry.names(Judge)) == is_judge
    assert not Path("imported").exists()


@pytest.mark.parametrize(
    "name", ["../elsewhere/x", "{here}/elsewhere/x", "..\\elsewhere\\x", "a\0b", "x" * 300]
)
def test_a_name_is_never_a_path(name):
    Path("plugins").mkdir()
    write("elsewhere/x.py", "from evalcore import Backend\nclass X(Backend): ...")
    name = name.format(here=Path.cwd())
    with pytest.raises(Refusal, match="is not the name of a backend"):
        registry.find(Backend, name)
    assert not registry.exists(Backend, name)
    assert not Path("imported").exists()


def test_an_edit_is_seen_though_the_files_size_and_time_are_the_same(monkeypatch):
    monkeypatch.setattr("sys.dont_write_bytecode", False)
    for version in (1, 2):
        write("plugins/mine.py", f"from evalcore import Judge\nclass Mine(Judge):\n    version = {version}")
        os.utime("plugins/mine.py", (0, 0))
        assert registry.find(Judge, "mine").version == version


EXITING_LOADER = """
import sys
from evalcore import Loader

class Mine(Loader):
    def model_post_init(self, context):
        {build}

    def load(self):
        {load}

{imported}
"""


@pytest.mark.parametrize("moment", ["imported", "build", "load"])
def test_a_plugin_that_exits_is_a_refusal_with_its_message(cli, moment):
    steps = {"imported": "", "build": "pass", "load": "return []", moment: "sys.exit('Log in first.')"}
    write("plugins/mine.py", EXITING_LOADER.format(**steps))
    overrides = ["dataset=mine", "vendor=none", "model=lexical", "judge=exact"]
    for command in ("plan", "tasks"):
        result = cli(command, *overrides)
        assert (result.code, "Log in first." in result.err) == (2, True)
    with pytest.raises(Refusal, match="Log in first"):
        run(overrides)
