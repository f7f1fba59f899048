import asyncio
import os
import re
import shutil
from pathlib import Path

import pytest

from evalcore import Judge, registry
from evalcore.cli.selftest.live import check_judges
from tests.conftest import ROOT
from tests.emulators.nimble import Nimble
from tests.emulators.searxng import Searxng
from tests.emulators.server import Raw


def flat(text):
    return " ".join(text.split())


def test_it_checks_the_bundled_data_and_spends_nothing(cli, exa):
    code, out, _ = cli("selftest")

    assert (code, exa.requests) == (0, [])
    assert re.findall(r"ok +dataset=(\w+)", out) == ["open_web", "python_docs", "stdlib_tickets"]
    assert "keys set EXA_API_KEY keys not set" in flat(out)
    assert exa.key not in out


def test_a_ticket_whose_gold_fails_is_named(cli):
    tickets = Path(shutil.copytree(ROOT / "datasets" / "stdlib_tickets", "tickets"))
    gold = min(tickets.glob("*/gold/*.py"))
    gold.write_text("pass\n")

    code, out, _ = cli("selftest", "dataset=tickets", "dataset.path=tickets")

    assert code == 1
    assert f"{gold.parent.parent.name}: the gold file fails" in flat(out)


def test_no_tasks_is_a_failure(cli, questions):
    code, out, _ = cli("selftest", *questions([]))
    assert (code, "FAIL dataset=file" in flat(out)) == (1, True)


@pytest.mark.slow
def test_a_broken_preset_is_a_failure(cli, questions):
    Path("conf/judge").mkdir(parents=True)
    Path("conf/judge/typo.yaml").write_text("plugin: exact\nstrict: true")

    code, out, _ = cli("selftest", *questions(1))

    assert (code, "FAIL judge=typo There is no option" in flat(out)) == (1, True)


def test_live_makes_one_call_to_each_service_that_is_set_up(cli, serve, openai, questions):
    nimble, searxng = serve(Nimble()), serve(Searxng())

    code, out, _ = cli("selftest", "--live", "judge=exact", *questions(1))

    assert code == 0
    assert [len(emulator.requests) for emulator in (nimble, searxng, openai)] == [1, 1, 0]
    assert re.search(r"This is billed: .* nimble_lite \(\$0.0011\).* ok vendor=nimble_lite 2 hits", flat(out))


def test_live_reports_a_reply_that_has_changed(cli, exa, questions):
    replies = {
        "auto": ({"items": []}, "the reply has an unexpected shape: KeyError: 'results'"),
        "deep": (
            {"results": [{"url": "https://example.com", "passages": ["Paris"]}]},
            "the reply has no text",
        ),
        "fast": ({"results": []}, "the reply has no hits"),
        "instant": (Raw(500, "Down"), "HTTP 500"),
    }
    exa.sabotage = lambda request: replies[request.json["type"]][0]
    vendors = ",".join(f"exa_{kind}" for kind in replies)

    code, out, _ = cli("selftest", "--live", f"vendor={vendors}", *questions(1))

    assert (code, len(exa.requests)) == (1, 4)
    for kind, (_, told) in replies.items():
        assert f"FAIL vendor=exa_{kind} {told}" in flat(out)


@pytest.mark.parametrize(
    ("named", "told"), [([], "No vendor was called"), (["vendor=exa"], "Set EXA_API_KEY")]
)
def test_live_without_a_key_is_a_failure(named, told, cli, exa, questions):
    del os.environ["EXA_API_KEY"]

    code, out, _ = cli("selftest", "--live", *named, *questions(1))

    assert (code, exa.requests) == (1, [])
    assert told in flat(out)


def sound_judge(messages, tools):
    quoted = messages[0]["content"]
    is_right = not re.search("1958|Weller|the rice", quoted)
    for passing, failing in (("CORRECT", "INCORRECT"), ("SUPPORTED", "UNSUPPORTED")):
        if failing in quoted:
            return passing if is_right else failing
    return "YES" if is_right else "NO"


def planted(plugin, **options):
    model = {"name": "gpt-6-luna", "client": "http"}
    judge = registry.build(Judge, {"plugin": plugin, "model": model, **options}, "judge")
    (check,) = asyncio.run(check_judges([judge]))
    return check


@pytest.mark.parametrize("plugin", ["simpleqa", "supported", "relevance", "rubric"])
def test_a_sound_judge_grades_the_planted_answers_rightly(plugin, openai):
    openai.reply = sound_judge
    options = {"criteria": ["The answer is polite."]} if plugin == "rubric" else {}
    assert planted(plugin, **options).passed
    assert len(openai.requests) == 4
    assert "polite" not in str([request.json for request in openai.requests])


def test_a_judge_of_pairs_must_prefer_the_right_answer_in_either_place(openai):
    openai.reply = lambda messages, tools: "FIRST"
    assert "passed the wrong answer 'It opened in 1958.'" in planted("preference").text

    def sound(messages, tools):
        return "SECOND" if re.search("<first>.*(1958|Weller)", messages[0]["content"]) else "FIRST"

    openai.reply = sound
    assert planted("preference").passed


def test_a_judge_whose_reply_cannot_be_read_fails(openai):
    check = planted("simpleqa")
    assert (check.passed, "gave no grade" in check.text) == (False, True)


def test_live_fails_a_judge_that_passes_everything(cli, exa, openai, questions):
    openai.reply = lambda messages, tools: "CORRECT"
    code, out, _ = cli("selftest", "--live", "vendor=exa", "judge.model.client=http", *questions(1))
    assert code == 1
    assert "FAIL judge=simpleqa gpt-6-luna passed the wrong answer 'It opened in 1958.'" in flat(out)
