import pytest

from evalcore import Hit
from tests.emulators.market import ask, vendor
from tests.emulators.serper import Serper
from tests.emulators.vendor import PAGES


@pytest.fixture
def serper(serve):
    return serve(Serper())


@pytest.mark.parametrize(
    ("name", "fields"), [("serper", {"num": 8}), ("serper_evals", {"type": "search", "num": 10})]
)
def test_search_request(name, fields, serper):
    ask(vendor(name), "search", "q")
    assert serper.requests[0].json == {"q": "q", **fields}


def test_the_cost_is_the_reported_credits(serper):
    assert ask(vendor("serper"), "search", "q", count=100).cost_usd == 0.002
    assert ask(vendor("serper"), "fetch", PAGES[0].url).cost_usd == 0.002
    assert serper.requests[1].json == {"url": PAGES[0].url, "includeMarkdown": True}


def test_without_credits_only_a_plain_search_has_a_price(serper):
    serper.sabotage = lambda request: {"organic": [], "text": "A page."}

    assert ask(vendor("serper"), "search", "q").cost_usd == 0.001
    assert ask(vendor("serper"), "search", "q", count=100).cost_usd is None
    assert ask(vendor("serper"), "fetch", PAGES[0].url).cost_usd is None


ORGANIC = [{"link": "https://example.com/a", "title": "A", "snippet": "Widgets are small."}]
GRAPH = {
    "title": "Widget",
    "type": "Device",
    "description": "A widget holds items.",
    "descriptionLink": "https://example.com/wiki",
    "attributes": {"Capacity": 50},
}


def hits_with(serper, blocks, **options):
    serper.sabotage = lambda request: {"organic": ORGANIC, **blocks}
    return ask(vendor("serper", **options), "search", "q").value.hits


def test_boxes_come_first_and_only_when_asked_for(serper):
    blocks = {"answerBox": {"title": "Capacity", "answer": 0}, "knowledgeGraph": GRAPH}
    organic = Hit(url="https://example.com/a", title="A", text="Widgets are small.")

    assert hits_with(serper, blocks) == [organic]
    assert hits_with(serper, {"answerBox": {}, "knowledgeGraph": None}, boxes=True) == [organic]
    assert hits_with(serper, blocks, boxes=True) == [
        Hit(url="https://search.invalid/answer", title="Capacity", text="0"),
        Hit(
            url="https://example.com/wiki", title="Widget", text="Device\nA widget holds items.\nCapacity: 50"
        ),
        organic,
    ]


def test_a_box_that_quotes_a_result_keeps_the_results_snippet(serper):
    box = {"answer": "50", "snippet": "It holds 50.", "link": "https://example.com/a"}

    assert hits_with(serper, {"answerBox": box}, boxes=True) == [
        Hit(url="https://example.com/a", title="A", text="50\nIt holds 50.\nWidgets are small.")
    ]
