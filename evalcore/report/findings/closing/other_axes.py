"""What sweeping a budget, a model, a solver or a filter showed, as sentences."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from evalcore.report.findings.closing import phrases
from evalcore.report.findings.closing.offers import Offers
from evalcore.report.findings.decision import Row
from evalcore.report.sharing import value_text
from evalcore.results.cells import CellResults
from evalcore.store.manifest import Axis, CellEntry
from evalcore.text import excerpt, plural

_MOST_SENTENCES = 6
_LONGEST_VALUE = 60
_NOUNS = {"hits": ("hit", "hits"), "searches": ("search", "searches"), "fetches": ("fetch", "fetches")}


def other_axis_sentences(
    pairs: pd.DataFrame, cells: Sequence[CellResults], offers: Offers, margin: float
) -> list[str]:
    """The established gaps come first, and of those the widest."""
    by_label = {cell.label: cell for cell in cells}
    tested = [
        pair
        for pair in pairs.to_dict("records")
        if pair["complete"] and pair["tasks"] and pair["axis"] not in ("vendor", "dataset")
        if not by_label[pair["a"]].is_baseline or pair["axis"] == "model"
    ]
    tested.sort(key=lambda pair: (pair["verdict"] not in ("better", "worse"), -abs(pair["diff"])))
    sentences = [_sentence(pair, by_label, offers, margin) for pair in tested[:_MOST_SENTENCES]]
    if len(tested) > _MOST_SENTENCES:
        rest = plural(len(tested) - _MOST_SENTENCES, "more such comparison")
        sentences.append(f"The report's tables have {rest}.")
    return sentences


def _sentence(pair: Row, by_label: dict[str, CellResults], offers: Offers, margin: float) -> str:
    ahead = by_label[pair["a"]]
    behind = by_label[pair["b"]]
    if pair["diff"] < 0:
        ahead, behind = behind, ahead
    first, second = _choices(ahead.entry, behind.entry, pair["axis"])
    whose = f"for {_what_they_share(ahead, behind)}"
    gap = phrases.round_points(abs(pair["diff"]))
    costs = offers.costs(ahead.label, behind.label)
    price = f", and {costs.replace('costs', 'cost', 1)}" if costs else ""
    if pair["verdict"] in ("better", "worse"):
        return f"{first} beat {second} {whose} by {gap}{price}."
    if pair["verdict"] == "equivalent":
        return f"{first} did as well as {second} {whose}, within {phrases.margin_in_points(margin)}{price}."
    if pair["diff"] == 0:
        how_sure = "that is in doubt" if pair["caveat"] else "more tasks could still part them"
        return f"{first} tied with {second} {whose}, but {how_sure}."
    how_sure = "that is in doubt" if pair["caveat"] else "that could be chance"
    return f"{first} scored {gap} more than {second} {whose}, but {how_sure}."


def _what_they_share(a: CellResults, b: CellResults) -> str:
    """The vendor, and whatever else sets the two apart from the sweep's other cells."""
    return " ".join(word for word in a.label.split() if word in b.label.split())


def _choices(a: CellEntry, b: CellEntry, axis: Axis) -> tuple[str, str]:
    if a.names.get(axis) != b.names.get(axis):
        return f"{axis}={a.names[axis]}", f"{axis}={b.names[axis]}"
    of_a = _options(a, axis)
    of_b = _options(b, axis)
    differing = [name for name in of_a | of_b if of_a.get(name) != of_b.get(name)]
    if not differing:
        return a.variants.get(axis, a.label), b.variants.get(axis, b.label)
    if axis == "budget" and len(differing) == 1 and differing[0] in _NOUNS:
        name = differing[0]
        one, many = _NOUNS[name]
        return f"{of_a[name]} {one if of_a[name] == 1 else many}", str(of_b[name])
    return _settings(axis, differing, of_a), _settings(axis, differing, of_b)


def _options(entry: CellEntry, axis: Axis) -> dict[str, Any]:
    return entry.defaults.get(axis, {}) | entry.options.get(axis, {})


def _settings(axis: Axis, names: Sequence[str], options: dict[str, Any]) -> str:
    parts = []
    for name in names:
        value = options.get(name)
        if value is None:
            parts.append(f"no {axis}.{name}")
        else:
            parts.append(f"{axis}.{name}={excerpt(value_text(value), _LONGEST_VALUE)}")
    return " ".join(parts)
