import asyncio
import json
import sys
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import evalcore
from evalcore import Backend, CallError, Case, Fault, Loader, Refusal, registry
from evalcore.calls.models.clients import pick
from tests.emulators.market import ask
from tests.plugins.judges.grading import judge

pytestmark = pytest.mark.usefixtures("no_reports")


def local(path=None, **options):
    backend = registry.build(Backend, {"backend": "local", "path": path, **options}, "vendor")
    backend.open()
    return backend


def search(backend, query, count=8):
    return asyncio.run(backend.search(query, count, None)).hits


def fetch(backend, url):
    (page,) = asyncio.run(backend.fetch(url, "", None)).hits
    return page


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")


def corpus(*rows):
    write({"corpus.jsonl": "".join(json.dumps(row) + "\n" for row in rows)})
    return "corpus.jsonl"


@pytest.fixture(scope="module")
def python_docs():
    return local()


def test_a_folder_is_searched_under_urls_that_do_not_tell_where_it_is():
    html = (
        "<title>Gadget  guide</title><style>p{}</style><script>widget()</script><nav>Widget</nav>"
        "<h1>Gadgets</h1><p>Blue &amp; <b>round</b>.</p><table><tr><td>a</td><td>b</td></table>"
    )
    write(
        {
            "docs/api/big widgets.md": "---\nlayout: page\n---\n# Widget API\n\nA widget holds 50 items.",
            "docs/gadgets.HTML": html,
            "docs/notes.txt": "Nothing much.",
            "docs/empty.txt": "",
            "docs/.git/widget.txt": "widget",
            "docs/widget.py": "widget",
        }
    )
    backend = local("docs")

    (hit,) = search(backend, "How many do widgets hold?")
    assert (hit.url, hit.title) == ("https://local.invalid/api/big%20widgets.md", "Widget API")
    assert fetch(backend, "https://local.invalid/api/big widgets.md#limits").text.endswith("50 items.")
    page = fetch(backend, "https://local.invalid/gadgets.HTML")
    assert (page.title, page.text) == ("Gadget guide", "Gadgets\n\nBlue & round.\n\n a  b")
    assert search(backend, "much")[0].title == "notes"


def test_rows_keep_their_urls_and_those_that_share_one_are_one_page():
    backend = local(
        corpus(
            {"url": "https://example.com/a", "title": "A", "text": "Fig one."},
            {"url": "https://example.com/a", "text": "Fig two."},
            {"id": 7, "text": "Fig three."},
            {"text": "Fig four."},
        )
    )
    urls = {"https://example.com/a", "https://local.invalid/7", "https://local.invalid/row/4"}
    assert {hit.url for hit in search(backend, "fig")} == urls
    assert len(search(backend, "fig", count=2)) == 2
    assert fetch(backend, "https://example.com/a/").text == "Fig one.\n\nFig two."


def test_a_long_page_is_one_hit_with_the_passage_that_matches():
    text = "Plain filler. " * 500 + "The valve opens at 9 bar. " + "More filler. " * 500
    backend = local(corpus({"text": text}))
    (hit,) = search(backend, "valve filler")
    assert "The valve opens at 9 bar." in hit.text
    assert len(hit.text) <= 1200
    assert fetch(backend, hit.url).text == text.strip()


def test_a_large_corpus_takes_several_searches_at_once():
    backend = local(corpus(*({"text": f"Item {n}."} for n in range(10_001))))

    async def together():
        return await asyncio.gather(*(backend.search(f"item {n}", 1, None) for n in (7, 8)))

    assert [reply.hits[0].text for reply in asyncio.run(together())] == ["Item 7.", "Item 8."]


def test_titles_only_ignores_the_text():
    path = corpus({"title": "Figs", "text": "Not dates."}, {"title": "Dates", "text": "Sweet."})
    assert [hit.text for hit in search(local(path, titles_only=True), "date")] == ["Sweet."]


@pytest.mark.parametrize(("query", "text"), [("cafe", "Un café noir."), ("首都在哪里", "中国的首都是北京。")])
def test_other_languages_are_found(query, text):
    assert [hit.text for hit in search(local(corpus({"text": text}, {"text": "Other."})), query)] == [text]


@given(st.text(st.characters() | st.sampled_from("\"'*^:(){}-+_ ")))
@example('NEAR(a b) AND NOT title:"x* OR')
@example("\x00\ud800")
@example(" ".join(f"word{n}" for n in range(5000)))
def test_no_query_is_read_as_syntax(python_docs, noise):
    assert len(search(python_docs, noise)) <= 8
    assert search(python_docs, f"copytree {noise}")


@pytest.mark.parametrize("url", ["https://pydoc.invalid/nothing", "https://local.invalid/../secret.txt", "["])
def test_only_a_page_of_the_corpus_can_be_fetched(url):
    write({"docs/a.txt": "Public.", "secret.txt": "Private."})
    with pytest.raises(CallError) as caught:
        fetch(local("docs"), url)
    assert caught.value.fault is Fault.PAGE


@pytest.mark.parametrize(
    ("files", "path", "message"),
    [
        ({}, "nowhere", "There is no"),
        ({"docs/a.pdf": "x"}, "docs", "holds no text to search"),
        ({"c.json": '{"data": [1]}'}, "c.json", r"has no data\[\].paragraphs"),
        ({"c.jsonl": '{"title": "A", "name": "x"}'}, "c.jsonl", "no column 'text'"),
        ({"c.jsonl": '{"text": "x", "url": "file:///x"}'}, "c.jsonl", "must start with http"),
        ({"c.jsonl": '{"text": "x", "title": ["y"]}'}, "c.jsonl", "plain text"),
    ],
)
def test_a_bad_corpus_is_refused(files, path, message):
    write(files)
    with pytest.raises(Refusal, match=message):
        local(path)


def test_python_docs_hold_nothing_of_this_machine_or_process(python_docs):
    page = fetch(python_docs, "https://pydoc.invalid/shutil.copytree")
    assert "copy_function=..., ignore_dangling_symlinks=False" in page.text
    for query in (sys.base_prefix, "at 0x7f"):
        assert not [hit.url for hit in search(python_docs, query, 100) if query in hit.text]


def test_a_changed_document_is_searched_again(questions):
    command = [*questions(1), "vendor=local", "vendor.path=docs", "model=lexical", "judge=contains"]
    write({"docs/a.txt": "Widget 0 fits 40 items."})
    assert evalcore.run(command).summary.score.tolist() == [0]
    write({"docs/a.txt": "Widget 0 fits 50 items."})
    summary = evalcore.run([*command, "redo=stale"]).summary
    assert summary.score.tolist() == [1]
    assert summary.search_cost_usd.tolist() == [0]


def test_xquad(public_data):
    xquad = public_data / "xquad" / "xquad.en.json"
    backend = local(xquad)
    tasks = list(registry.build(Loader, {"loader": "file", "path": xquad}, "dataset").load())

    async def is_right(task):
        hits = (await backend.search(task.question, 8, None)).hits
        answer = pick(task.question, [hit.text for hit in hits])
        return (await judge("contains").grade(Case(task, answer, {}, (), None))).score

    async def scores():
        return [await is_right(task) for task in tasks]

    assert len(tasks) == 1190
    assert sum(asyncio.run(scores())) / 1190 >= 0.74


@pytest.mark.parametrize("filters", [{"include_domains": "b.example"}, {"exclude_domains": "a.example"}])
def test_domains_are_filtered_before_the_hits_are_counted(filters, tmp_path):
    rows = [
        {"url": "https://a.example/1", "text": "widget widget widget"},
        {"url": "https://docs.b.example/2", "text": "A widget, among many other words."},
    ]
    path = tmp_path / "corpus.jsonl"
    path.write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")

    hits = ask(local(path), "search", "widget", count=1, **filters).value.hits

    assert [hit.url for hit in hits] == ["https://docs.b.example/2"]
