"""The demo's questions and the example tickets, against each supported Python that this machine has."""

import asyncio
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from evalcore import Backend, Loader, contains_phrase, registry
from evalcore.bundled import bundled


def load(loader, name):
    return list(registry.build(Loader, {"loader": loader, "path": f"bundled:{name}"}, "dataset").load())


def interpreter(version):
    if sys.version.startswith(f"{version}."):
        return sys.executable
    for python in [*Path.home().glob(f".pyenv/versions/{version}.*/bin/python"), f"python{version}"]:
        if shutil.which(python) and not subprocess.run([python, "-V"], capture_output=True).returncode:
            return python
    pytest.skip(f"Python {version} is not installed")


@pytest.fixture(scope="module", params=["3.11", "3.12", "3.13", "3.14"])
def docs(request, tmp_path_factory):
    """The local backend, over that Python's documentation."""
    script = bundled("plugins") / "backends" / "local" / "pydoc_script.py"
    texts = json.loads(subprocess.check_output([interpreter(request.param), "-I", "-S", script]))
    rows = [{"url": f"https://pydoc.invalid/{name}", "title": name, "text": texts[name]} for name in texts]
    path = tmp_path_factory.mktemp("docs") / "corpus.jsonl"
    path.write_text("\n".join(map(json.dumps, rows)))
    backend = registry.build(Backend, {"backend": "local", "path": path}, "vendor")
    backend.open()
    return backend


def test_no_question_gives_its_answer_away():
    tasks = load("file", "python_docs.jsonl")
    assert len({task.question for task in tasks}) == len(tasks) >= 100
    assert all(task.metadata["topic"] for task in tasks)
    assert not [task.id for task in tasks if any(contains_phrase(task.question, gold) for gold in task.gold)]


def test_each_answer_is_on_the_page_that_its_question_names(docs):
    for task in load("file", "python_docs.jsonl"):
        (page,) = asyncio.run(docs.fetch(task.urls[0], "", None)).hits
        assert any(contains_phrase(page.text, gold) for gold in task.gold), task.id


def test_each_ticket_shows_its_starter_and_hides_its_tokens():
    tasks = load("tickets", "stdlib_tickets")
    assert len(tasks) >= 12
    for task in tasks:
        assert task.expected["starter_code"] in task.question
        assert not any(token in task.question for token in task.gold), task.id


def test_a_search_in_its_own_words_shows_each_tickets_tokens_on_its_cited_page(docs):
    for task in load("tickets", "stdlib_tickets"):
        (url,) = re.findall(r"# source: (\S+)", task.expected["gold_code"])
        api, wish = url.rpartition("/")[2], task.question.partition("\n\n")[0]
        hits = asyncio.run(docs.search(f"{api} {wish}", 8, None)).hits
        shown = " ".join(hit.text for hit in hits if hit.url == url)
        (page,) = asyncio.run(docs.fetch(url, "", None)).hits
        assert all(token in shown and token in page.text for token in task.gold), task.id
