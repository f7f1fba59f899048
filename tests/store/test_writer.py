import json
import random
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalcore.calls.shown import show_hits
from evalcore.records import Call, Hit, SentRequest, Try, Usage
from evalcore.store.writer import Writer
from tests.scenarios import stored_records

texts = st.lists(st.sampled_from(["a", " ", '"', "\\", "\n", "\r", "\0", "é", "\u2028", "😀"])).map("".join)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=5,
)
tries = st.builds(
    Try,
    started_at=st.floats(0, 2e9),
    latency_ms=st.floats(0, 1e6),
    status=st.none() | st.integers(200, 599),
    request_id=texts,
    fault=...,
    error=texts,
    possibly_billed=st.booleans(),
    possible_cost_usd=st.none() | st.floats(0, 1),
)
call_fields = st.fixed_dictionaries(
    {
        "kind": st.sampled_from(["search", "chat"]),
        "verdict": st.none() | st.just("verdict"),
        "raw": st.none() | texts,
        "shown": texts,
        "error": texts,
        "cost_usd": st.none() | st.floats(0, 1),
        "usage": st.none() | st.just(Usage(input_tokens=3, output_tokens=2, cached_tokens=1)),
        "hits": st.lists(st.builds(Hit, url=texts, title=texts, text=texts), max_size=2),
        "message": st.none() | st.dictionaries(texts, values, max_size=2),
        "sent": st.lists(st.builds(SentRequest, method=st.just("POST"), url=texts, body=values), max_size=1),
        "tries": st.lists(tries, max_size=2),
    }
)


def write(folder, calls):
    """Returns the calls that were written, and the folder's index."""
    writer = Writer(Path(folder), 1)
    blank = {"trial": "key", "digest": "d", "started_at": 1, "latency_ms": 2, "request": {}}
    written = [Call(id=writer.new_id(), **blank | fields) for fields in calls]
    for call in written:
        writer.append(call)
    writer.close()
    return written, stored_records(Path(folder))


def noise(seed, chars):
    """Text that compresses to half its length, and no further."""
    return random.Random(seed).randbytes(chars // 2).hex()


def search(chars):
    hits = [Hit(url=f"https://example.com/{n}", text=f'"{noise(n, chars // 8)}"\né') for n in range(8)]
    raw = json.dumps([hit.model_dump() for hit in hits])
    return {"kind": "search", "raw": raw, "hits": hits, "shown": show_hits(hits, None)}


@given(st.lists(call_fields, max_size=4))
def test_any_call_is_read_back_as_it_was_written(calls):
    with tempfile.TemporaryDirectory() as folder:
        written, stored = write(folder, calls)
        assert stored.read_calls(stored.calls()["id"]) == written


@pytest.mark.parametrize("chars", [8_000, 4_000_000])
def test_a_reply_its_hits_and_the_shown_text_cost_one_copy(chars):
    write(".", [search(chars)])
    assert Path("records/00001-0.text").stat().st_size < 0.65 * chars


@pytest.mark.parametrize(("costs", "expected"), [([], 0), ([0.25, 0.5], 0.75), ([0.25, None], None)])
def test_a_row_sums_the_tries(costs, expected):
    failed = [Try(started_at=0, latency_ms=100, possibly_billed=True, possible_cost_usd=usd) for usd in costs]
    _, stored = write(".", [{"kind": "search", "tries": [*failed, Try(started_at=1, latency_ms=2)]}])
    (row,) = stored.calls().replace({float("nan"): None}).itertuples()
    assert row.wait_ms == 100 * len(costs) + 2
    assert (row.possibly_billed_tries, row.possibly_billed_usd) == (len(costs), expected)


def test_a_writer_that_wrote_nothing_leaves_no_file():
    write(".", [])
    assert list(Path("records").iterdir()) == []


def test_a_value_that_is_nested_too_deeply_to_read_costs_only_its_depths():
    deep = "end"
    for _ in range(220):
        deep = [deep]
    written, stored = write(".", [{"kind": "chat", "message": {"content": "50", "extra": deep}}])
    (call,) = stored.read_calls([written[0].id])
    assert call.message["content"] == "50"
