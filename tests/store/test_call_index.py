import random

import pytest
from msgspec import msgpack
from msgspec.structs import replace

from evalcore.store.call_index import CallIndex, SavedCalls
from evalcore.store.schema import CallRow

PLAIN = CallRow(format=2, id="a", trial="t", kind="search", started_at=1.0, latency_ms=2.0, wait_ms=2.0)
UNUSUAL = {
    "verdict": ["v1", "v2"],
    "lag_ms": [0.25, 30.0],
    "retries": [1, 2**63 - 1],
    "fault": ["timeout"],
    "cost_usd": [0.0, 0.005],
    "possibly_billed_usd": [None, 0.01],
    "input_tokens": [0, 900],
    "warnings": [("one",), ("one", "two")],
}


def index_of(*batches):
    index = CallIndex()
    for batch in batches:
        index.add(batch)
    return index


def random_row(rng):
    changes = {name: rng.choice(values) for name, values in UNUSUAL.items() if rng.random() < 0.1}
    return replace(PLAIN, id=f"c{rng.randrange(40)}", **changes)


@pytest.mark.parametrize("seed", range(20))
def test_it_agrees_with_a_dictionary_of_the_rows(seed):
    rng = random.Random(seed)
    batches = [[random_row(rng) for _ in range(rng.randrange(6))] for _ in range(12)]
    rows = {row.id: row for batch in batches for row in batch}
    index = index_of(*batches)
    assert list(index.items()) == list(rows.items())
    for name in UNUSUAL:
        assert index.having(name) == [row for row in rows.values() if getattr(row, name)]
    assert index.total("cost_usd") == sum(row.cost_usd or 0 for row in rows.values())


def test_a_call_that_was_read_twice_is_counted_once():
    paid = replace(PLAIN, cost_usd=0.25)
    index = index_of([paid], [paid, replace(paid, id="b")])
    assert (len(index), index.total("cost_usd")) == (2, 0.5)


def test_earlier_calls_keep_the_default_of_a_field_that_first_appears_later():
    index = index_of([PLAIN], [replace(PLAIN, id="b", possibly_billed_usd=None, retries=3)])
    assert [(row.possibly_billed_usd, row.retries) for row in index.values()] == [(0.0, 0), (None, 3)]


def test_an_empty_one_has_spent_nothing():
    index = index_of([])
    assert (index.total("cost_usd"), index.having("fault"), "a" in index) == (0, [], False)


@pytest.mark.parametrize("seed", range(20))
def test_a_restored_one_can_be_added_to(seed):
    rng = random.Random(seed)
    earlier, later = ([random_row(rng) for _ in range(rng.randrange(30))] for _ in range(2))
    index = CallIndex.restored(msgpack.decode(msgpack.encode(index_of(earlier).saved()), type=SavedCalls))
    assert len(index) == len({row.id for row in earlier})
    index.add(later)
    assert list(index.items()) == list(index_of(earlier, later).items())
