from hypothesis import given
from hypothesis import strategies as st

from evalcore.contracts.nested import flatten, merged, without_nulls

names = st.sampled_from("abc")
values = st.recursive(st.integers() | st.none(), lambda inner: st.dictionaries(names, inner, min_size=1))
mappings = st.dictionaries(names, values)


def test_mappings_are_merged_and_anything_else_is_replaced():
    base = {"a": {"x": 1, "y": 2}, "b": [1], "c": {"z": 3}}
    assert merged(base, {"a": {"y": None}, "b": [2], "c": 4}) == {"a": {"x": 1, "y": None}, "b": [2], "c": 4}
    assert base == {"a": {"x": 1, "y": 2}, "b": [1], "c": {"z": 3}}


@given(mappings, mappings)
def test_every_change_stands_after_a_merge(base, changes):
    assert flatten(changes).items() <= flatten(merged(base, changes)).items()


def test_nulls_go_at_any_depth_and_an_empty_mapping_is_a_value():
    assert flatten(without_nulls({"a": {"b": None}, "c": {"d": 0}, "e": None})) == {"a": {}, "c.d": 0}
