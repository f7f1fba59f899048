import json
from pathlib import Path

import pytest
import yaml

from evalcore import Loader, Refusal, registry

ITEM = {"id": "paging", "outfile": "client.py", "required": ["next_cursor"]}


def load(path=None):
    return list(registry.build(Loader, {"loader": "tickets", "path": path}, "dataset").load())


def tree(*items, folder="tree", catalog="catalog.json", defaults=None):
    files = {
        catalog: (json.dumps if catalog.endswith("json") else yaml.safe_dump)(
            {"defaults": defaults, "items": list(items)}
        ),
        "paging/prompt.txt": "Add paging.",
        "paging/starter/client.py": "page = 1\n",
        "paging/gold/client.py": "next_cursor = 1\n",
    }
    for name, text in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(text)
    return Path(folder)


@pytest.mark.parametrize("catalog", ["catalog.json", "catalog.yaml"])
def test_an_item_overrides_the_defaults_and_prompt_txt_overrides_the_item(catalog):
    first = ITEM | {"prompt": "Unused.", "query_forbidden": [" next_cursor ", "has_more"], "max_searches": 2}
    second = ITEM | {"id": 7, "prompt": "Inline.", "cite_urls": False, "docs": ["https://example.com/a"]}
    defaults = {"max_turns": 8, "max_searches": 4, "repo": "acme", "hops": ["a", "b"]}

    paging, inline = load(tree(first, second, catalog=catalog, defaults=defaults))

    assert (paging.id, paging.question) == ("paging", "Add paging.")
    assert paging.gold == ("next_cursor", "has_more")
    assert paging.budget == {"turns": 8, "searches": 2}
    assert paging.metadata == {"kind": "patch", "product": "acme"}
    assert (inline.id, inline.question, inline.urls) == ("7", "Inline.", ("https://example.com/a",))
    assert inline.budget == {"turns": 8, "searches": 4}
    assert (paging.expected["cite_urls"], inline.expected["cite_urls"]) == (True, False)


def test_the_tree_is_found_from_its_root_its_folder_or_its_catalog(monkeypatch):
    folder = tree(ITEM, folder="root/web-search/coding/tasks")
    monkeypatch.setenv("DATASETS_ROOT", "root")
    assert [task.id for task in load()] == ["paging"]
    assert load() == load("root") == load(folder) == load(folder / "catalog.json")


def test_the_flat_form_has_budgets_and_switches_too():
    row = {"task_id": "a", "outfile": "a.py", "prompt": "Go.", "required": ["1.10"], "cite_urls": False}
    Path("flat.jsonl").write_text(json.dumps(row | {"max_fetches": 0}))
    (task,) = load("flat.jsonl")
    assert (task.gold, task.budget, task.expected["cite_urls"]) == (("1.10",), {"fetches": 0}, False)


def test_a_token_too_short_to_check_is_reported(cli):
    result = cli("tasks", "dataset=tickets", f"dataset.path={tree(ITEM | {'query_forbidden': ['v2']})}")
    assert json.loads(result.out)["gold"] == ["next_cursor"]
    assert "'v2'" in result.err


@pytest.mark.parametrize(
    "change",
    [{"id": "../outside"}, {"id": "/"}, {"outfile": "../../../outside/prompt.txt"}, {"outfile": "/a.py"}],
)
def test_a_name_cannot_lead_outside_the_tree(change):
    with pytest.raises(Refusal, match="leads outside"):
        load(tree(ITEM | change))


@pytest.mark.parametrize("name", ["paging", "paging/prompt.txt", "paging/gold", "catalog.json"])
def test_nor_can_a_link(name):
    inside = tree(ITEM) / name
    inside.symlink_to(inside.rename("outside").absolute())
    with pytest.raises(Refusal, match="leads outside"):
        load("tree")


@pytest.mark.parametrize(
    ("items", "message"),
    [
        ([{"id": "paging"}], "item 1: fix `outfile`"),
        ([ITEM, ITEM | {"max_turns": -1}], "item 2: fix `max_turns`"),
        ([ITEM | {"required": "next_cursor"}], "fix `required`"),
        ([ITEM | {"required": ["v2"]}], "would pass with any file"),
        ([ITEM | {"id": "other"}], "has no prompt"),
        ([ITEM | {"id": "a\0b"}], "not a usable file name"),
        (["paging"], "must hold `items`"),
    ],
)
def test_a_bad_catalog_is_refused(items, message):
    with pytest.raises(Refusal, match=message):
        load(tree(*items))


def test_a_folder_without_a_catalog_is_refused():
    with pytest.raises(Refusal, match=r"no catalog\.json"):
        load(".")
