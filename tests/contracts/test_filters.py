from datetime import date

import pytest
from pydantic import ValidationError

from evalcore import Backend, FilterFields, Filters, Hit
from evalcore.contracts.filters import read_since


def test_equal_filters_are_spelled_one_way():
    filters = Filters(include_domains="https://B.org/, *.a.com; bücher.de", country="de", language="DE")
    assert filters.given() == {
        "include_domains": ["a.com", "b.org", "xn--bcher-kva.de"],
        "country": "DE",
        "language": "de",
    }
    assert read_since("30d", date(2026, 3, 31)) == date(2026, 3, 1)
    assert not Filters(include_domains=None, since="")


@pytest.mark.parametrize(
    "options",
    [
        {"include_domains": "a.com/docs"},
        {"exclude_domains": ["-a.com"]},
        {"exclude_domains": [True]},
        {"since": "30"},
        {"since": "03/04/2026"},
        {"country": "UK"},
        {"country": False},
        {"language": "english"},
    ],
)
def test_what_could_be_misread_is_refused(options):
    with pytest.raises(ValidationError):
        Filters(**options)


@pytest.mark.parametrize(
    ("url", "is_excluded"),
    [
        ("https://docs.A.com./x", True),
        ("a.com/x?next=http://b.org", True),
        ("https://b.org@a.com:8080/", True),
        ("https://a.com\\@b.org/", True),
        ("https://%61.com/", True),
        ("https://nota.com/", False),
        ("https://a.com.b.org/a.com", False),
        ("http://[", False),
    ],
)
def test_an_exclusion_covers_each_spelling_of_a_host(url, is_excluded):
    assert Filters(exclude_domains="a.com").excludes(url) is is_excluded


def test_narrowing_never_widens():
    cell = Filters(include_domains="a.com b.org", exclude_domains="x.a.com", since="2026-01-01", country="US")
    own = Filters(include_domains="docs.a.com x.a.com c.net org", since="2020-01-01", country="DE")
    assert cell.narrowed(own) == Filters(**cell.given() | {"include_domains": "docs.a.com b.org"})
    assert cell.narrowed(Filters(include_domains="y.x.a.com")) is None


def test_a_hit_without_a_date_cannot_break_since():
    since = Filters(since="2026-01-02")
    assert not since.can_check(Hit(url="https://a.com"))
    assert since.is_broken_by(Hit(url="https://a.com", published="2026-01-01"))
    assert not since.is_broken_by(Hit(url="https://a.com", published="2026-01-02"))


def test_filters_are_spelled_as_the_vendor_describes():
    fields = {
        "include_domains": {"field": "policy.sites", "also": {"mode": "restrict"}},
        "exclude_domains": {"in_query": True, "format": "-site:$value"},
        "since": {"field": "policy.after", "date_format": "%m/%d/%Y"},
        "country": {"field": "region", "values": {"DE": "germany"}},
        "language": {"field": "languages", "as_list": True, "case": "upper"},
    }
    backend = Backend(filter_fields=fields, params={"policy": {"fresh": True}})
    filters = Filters(
        include_domains="a.com", exclude_domains="x.a.com", since="2026-03-04", country="de", language="de"
    )
    assert backend.filter_fields.query("q", filters) == "-site:x.a.com q"
    assert backend.with_filters(filters).request() == {
        "policy": {"fresh": True, "sites": ["a.com"], "after": "03/04/2026"},
        "mode": "restrict",
        "region": "germany",
        "languages": ["DE"],
    }
    assert backend.with_filters(filters).call_filters == filters
    assert not backend.call_filters


@pytest.mark.parametrize(
    ("options", "sent", "unsent"),
    [
        ({"include_domains": "a.com", "exclude_domains": "b.org"}, ["include_domains"], []),
        (
            {"include_domains": "a.com", "exclude_domains": "x.a.com"},
            ["include_domains"],
            ["exclude_domains"],
        ),
        (
            {"include_domains": "a.com c.com", "exclude_domains": "b.org"},
            ["exclude_domains"],
            ["include_domains"],
        ),
        ({"since": "30d", "country": "DE"}, [], ["since", "country"]),
    ],
)
def test_a_vendor_is_sent_only_what_it_takes(options, sent, unsent):
    fields = FilterFields(
        include_domains={"field": "in", "most": 1},
        exclude_domains="out",
        country="gl",
        both_domain_lists=False,
    )
    filters, problems = fields.sendable("search", Filters(**options), params={"gl": "us"})
    assert (list(filters.given()), list(problems)) == (sent, unsent)
