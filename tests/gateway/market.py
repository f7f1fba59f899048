"""Vendors whose scores are known, and models that answer only from what a search found."""

import re

import pytest

from tests.emulators.anthropic import Anthropic
from tests.emulators.openai import OpenAI, calls
from tests.emulators.vendor import Page

KNOWS = Page("https://example.com/knows", "Widgets", "A widget holds at most 50 items.")
DOES_NOT_KNOW = Page("https://example.com/other", "Gadgets", "Gadgets are blue.")


def knowing(vendor, tasks):
    """The vendor has the answer to so many of the first tasks."""
    vendor.search = lambda query: [KNOWS if int(re.search(r"\d+", query)[0]) < tasks else DOES_NOT_KNOW]
    vendor.fetch = lambda url: KNOWS if url == KNOWS.url else DOES_NOT_KNOW
    return vendor


class Models:
    def __init__(self, serve):
        self.openai = serve(OpenAI())
        self.openai.reply = _search_and_answer
        self.anthropic = serve(Anthropic())
        self.anthropic.answer = _answer

    @property
    def bill(self):
        usd = self.openai.billed_usd + self.anthropic.billed_usd
        assert usd > 0
        return pytest.approx(usd)


def _search_and_answer(messages, tools):
    if messages[-1]["role"] == "user":
        search = next(name for name in tools if "search" in name)
        return calls((search, {"query": messages[-1]["content"]}))
    return _answer(messages)


def _answer(messages):
    return "50" if KNOWS.text in str(messages[-1]) else "I do not know"
