"""Parallel is the one vendor whose query is rewritten."""

import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.emulators.market import vendor


def sent(query, **options):
    class Recorder:
        async def post(self, path, json):
            self.body = json
            return {"results": []}

    asyncio.run(vendor("parallel", **options).search(query, 8, http := Recorder()))
    return http.body


def rewritten(query):
    body = sent(query)
    return body["objective"], body["advanced_settings"].get("source_policy", {}).get("include_domains")


@pytest.mark.parametrize(
    ("query", "text", "hosts"),
    [
        ("site:https://docs.a.com/v2 limit -site:old.a.com", "limit -site:old.a.com", ["docs.a.com"]),
        ("site:a.com", "a.com", ["a.com"]),
        ('x  SITE:"WWW.B.com:8080" y site:a.com. site:b.com', "x y", ["b.com", "a.com"]),
        ("(site:a.com OR site:*.b.com) x", "OR x", ["a.com", "b.com"]),
        ("website:a.com https://b.com/?q=site:c.com", "website:a.com https://b.com/?q=site:c.com", None),
        ('the site: x site:""', 'the site: x site:""', None),
    ],
)
def test_site_becomes_a_source_policy(query, text, hosts):
    assert rewritten(query) == (text, hosts)


WORDS = st.text(min_size=1).filter(lambda word: word.split() == [word] and "site:" not in word.casefold())
HOSTS = st.lists(st.sampled_from(["a", "docs", "x-1", "bücher", "com"]), min_size=1, max_size=3).map(".".join)
FORMS = st.sampled_from(["site:{}", "Site:www.{}/a?b", "site:HTTPS://{}:443/", "site:'{}'"])


@given(st.lists(WORDS | st.tuples(FORMS, HOSTS), min_size=1))
def test_the_rewrite_keeps_every_word_and_every_host_in_order(parts):
    words = [part for part in parts if isinstance(part, str)]
    hosts = list(dict.fromkeys(part[1] for part in parts if isinstance(part, tuple)))
    query = " \t".join(part if isinstance(part, str) else part[0].format(part[1]) for part in parts)
    assert rewritten(query) == (" ".join(words or hosts), hosts or None)


@pytest.mark.parametrize(
    ("query", "short"), [("widget " * 39 + "end", "widget " * 27 + "widget"), ("字" * 300, "字" * 200)]
)
def test_a_long_question_is_whole_in_the_objective_and_cut_in_the_query(query, short):
    assert (sent(query)["objective"], sent(query)["search_queries"]) == (query, [short])
    assert sent(query, query_chars=None)["search_queries"] == [query]
