"""Options for one vendor alone, and setups of several."""

from pathlib import Path

import pytest

from evalcore.config.expand import apply, expand, read_overrides
from evalcore.config.presets import Presets
from evalcore.errors import Refusal
from evalcore.plan.inheritance import inherited
from evalcore.plan.stored_drafts import stored_drafts
from evalcore.store.manifest import read_manifest
from tests.scenarios import QUICK


def vendors(*texts):
    return [draft.config["vendor"] for draft in expand(texts)[0]]


def resumed(*texts):
    presets = Presets()
    drafts = inherited(stored_drafts(Path("sweep"), presets), read_overrides(texts, presets), presets)
    return [draft.config["vendor"] for draft in apply(drafts, presets)]


def alone(name, *texts):
    (vendor,) = vendors(f"vendor={name}", *texts)
    return vendor


@pytest.mark.parametrize("name", ["exa", "exa_auto"])
def test_one_vendors_option_is_swept_beside_the_others(name):
    assert vendors("vendor=exa,tavily", f"vendor.{name}.params.type=fast,auto") == [
        alone("exa", "vendor.params.type=fast"),
        alone("exa"),
        alone("tavily"),
    ]


def test_one_vendors_option_wins_over_that_of_all():
    found = vendors("vendor=exa,tavily", "vendor.exa.params={x:1}", "vendor.params.x=2")
    assert [vendor["params"]["x"] for vendor in found] == [1, 2]


def test_one_vendors_price_is_the_users_own():
    found = vendors("vendor=exa,tavily", "vendor.exa.price.search=0.001")
    assert found == [alone("exa", "vendor.price.search=0.001"), alone("tavily")]
    assert found[0]["price"]["own"] == ["search"]


def test_a_merge_holds_its_members_whole():
    merge = {"name": "tavily_fast+exa_auto", "merge": [alone("tavily"), alone("exa")]}
    assert vendors("vendor=exa,tavily+exa") == [alone("exa"), merge]


def test_helpers_are_spelled_out_and_swept():
    tavily, exa, brave = alone("tavily"), alone("exa"), alone("brave")
    assert vendors("vendor=tavily", "vendor.fallback=null,exa") == [tavily, tavily | {"fallback": [exa]}]
    assert alone("tavily", "vendor.fallback=[exa,brave]") == tavily | {"fallback": [exa, brave]}
    assert vendors("vendor=brave", "vendor.fetch_with=exa,null") == [brave | {"fetch_with": exa}, brave]
    assert alone("tavily", "vendor.fallback=[]", "vendor.fetch_with=") == tavily
    for option in ("vendor.tavily.fallback=exa", "vendor.fallback=exa"):
        assert vendors("vendor=exa,tavily", option) == [exa, tavily | {"fallback": [exa]}]
    assert alone("tavily+exa", "vendor.tavily+exa.fallback=brave")["fallback"] == [brave]


def test_presets_may_fall_back_on_each_other():
    Path("conf/vendor").mkdir(parents=True)
    Path("conf/vendor/a.yaml").write_text("backend: exa\nfallback: b")
    Path("conf/vendor/b.yaml").write_text("backend: exa\nfallback: a")
    assert alone("a")["fallback"] == [{"backend": "exa", "name": "b"}]


def test_options_reach_members():
    options = ["vendor.rps=null", "vendor.exa.params.type=fast", "vendor.brave.timeout_s=5"]
    assert alone("tavily+exa", *options, "vendor.fallback=brave", "vendor.fetch_with=exa") == {
        "name": "tavily_fast+exa_auto",
        "merge": [alone("tavily", options[0]), alone("exa", *options[:2])],
        "fallback": [alone("brave", options[0], options[2])],
        "fetch_with": alone("exa", *options[:2]),
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("vendor.brave.rps=1", "'brave' is neither an option nor a vendor of this sweep, which has exa_auto"),
        ("vendor.parms.type=fast", "Did you mean 'params'?"),
        ("vendor.fallback=tavliy", "Did you mean 'tavily'?"),
        ("vendor.fallback.rps=1", "vendor.NAME.OPTION"),
        ("vendor.fetch_with=[tavily,firecrawl]", "takes one vendor"),
        ("vendor=exa+exa_auto", "with itself"),
        ("vendor=exa+", "There is no vendor ''"),
    ],
)
def test_a_wrong_name_is_refused(text, expected):
    with pytest.raises(Refusal, match=expected.replace("?", r"\?")):
        expand(["vendor=exa", text])


def test_a_resume_changes_one_vendor_and_builds_setups_from_the_stored_ones(
    cli, exa, openai, questions, no_reports
):
    first = ["vendor=exa,exa_fast", "vendor.exa.params.category=news", "vendor.exa.rps=50"]
    assert cli(*questions(1), *QUICK, *first).code == 0
    auto, fast = resumed()
    tavily = alone("tavily", "vendor.rps=null")
    assert resumed("vendor=exa_fast+exa") == [{"name": "exa_fast+exa_auto", "merge": [fast, auto]}]
    assert resumed("vendor=exa_fast", "vendor.fallback=[exa,tavily]") == [fast | {"fallback": [auto, tavily]}]
    assert resumed("vendor=tavily")[0]["rps"] != 50

    assert cli("resume", "sweep", "vendor.exa.params.category=news,pdf").code == 0
    labels = [cell.label for cell in read_manifest(Path("sweep")).cells]
    assert labels == ["exa_auto category=news", "exa_fast", "exa_auto category=pdf"]
    assert len(exa.requests) == 3
