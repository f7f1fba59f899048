"""A folder from someone else leads nowhere else."""

import json
import shutil
from pathlib import Path

import pytest

from evalcore.errors import Refusal
from evalcore.store.folder import inside
from tests.folders import Cell, write_sweep
from tests.scenarios import QUICK


@pytest.fixture
def folder():
    return write_sweep([Cell("a", [1, 0])])


@pytest.mark.parametrize(
    "pattern", ["sweep.json", "tasks", "tasks/*", "records", "records/*.jsonl", "records/*.text"]
)
def test_no_link_is_read(cli, folder, pattern):
    (path,) = folder.glob(pattern)
    path.symlink_to(Path(shutil.move(path, "elsewhere")).resolve())
    result = cli("report", folder)
    assert (result.code, f"{path} is a link" in result.err) == (2, True)


@pytest.mark.parametrize("name", ["report.html", "summary.csv", ".report.md.partial", ".trials.csv.partial"])
def test_no_report_is_written_through_a_link(cli, folder, name):
    precious = Path("precious.txt").resolve()
    precious.write_text("mine")
    (folder / name).symlink_to(precious)
    assert (cli("report", folder).code, precious.read_text()) == (0, "mine")


@pytest.mark.parametrize("name", [".locks", ".locks/run", "records", "tasks"])
def test_no_run_writes_through_a_link(cli, exa, openai, questions, name):
    Path("elsewhere").mkdir()
    link = Path("sweep", name)
    link.parent.mkdir(parents=True)
    link.symlink_to(Path("elsewhere/run" if name == ".locks/run" else "elsewhere").resolve())
    result = cli(*questions(), *QUICK, "vendor=exa")
    assert (result.code, f"{link} is a link" in result.err) == (2, True)
    assert (list(Path("elsewhere").iterdir()), exa.requests) == ([], [])


@pytest.mark.parametrize("prefix", ["../../", "{here}/", "..\\..\\"])
def test_the_name_of_a_tasks_file_is_never_a_path(cli, folder, prefix):
    shutil.copytree(folder / "tasks", ".", dirs_exist_ok=True)
    manifest = json.loads((folder / "sweep.json").read_text())
    (cell,) = manifest["cells"]
    cell["tasks"] = prefix.format(here=Path.cwd()) + cell["tasks"]
    (folder / "sweep.json").write_text(json.dumps(manifest))
    result = cli("report", folder)
    assert (result.code, "not a plain name" in result.err) == (2, True)


def test_the_folder_itself_may_be_a_link(cli, folder):
    Path("latest").symlink_to(folder)
    assert cli("report", "latest").code == 0


def test_a_subfolder_may_hold_links_that_stay_within_the_folder(folder):
    (folder / "workers").mkdir()
    (folder / "workers/job.sh").symlink_to("submitted.sh")
    assert inside(folder, "workers") == folder / "workers"
    (folder / "workers/job.log").symlink_to("../../elsewhere")
    with pytest.raises(Refusal, match=r"job\.log is a link"):
        inside(folder, "workers")
