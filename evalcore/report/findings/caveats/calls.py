"""The caveats about calls: what vendors said, and what was cut off or done again."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from evalcore.calls.policy import is_vendor_failure
from evalcore.results.cells import CellResults
from evalcore.results.sweep import SweepResults
from evalcore.results.trouble import trials_cut_short
from evalcore.store.reader import CallRow, Store
from evalcore.text import excerpt, listed, plural

_MOST_WARNINGS = 10  # a vendor that quotes the query has a different text for each
_WARNING_CHARS = 300


def replies_cut_short(sweep: SweepResults) -> Iterator[str]:
    counts = {cell.label: trials_cut_short(cell) for cell in sweep.cells}
    where = [f"{plural(count, 'trial')} of {label}" for label, count in counts.items() if count]
    if where:
        yield (
            f"The model's reply was cut off by max_tokens in {listed(where)}. An answer that was lost that "
            "way is a miss. Raise model.params.max_tokens to leave room for it."
        )


def first_failure_rates(sweep: SweepResults) -> Iterator[str]:
    """Running failed trials again mends the scores, and must not hide how often the vendor failed."""
    if not sweep.store.replaced:
        return
    for cell in sweep.cells:
        first_records = [sweep.store.first_scored(key) for key in cell.keys]
        scored = [trial for trial in first_records if trial]
        if not any(trial.id != sweep.store.trial_rows[trial.key].id for trial in scored):
            continue
        failed = [trial for trial in scored if any(map(_is_failed, _calls(sweep.store, trial.calls)))]
        empty = [trial for trial in scored if any(map(_is_empty_search, _calls(sweep.store, trial.calls)))]
        rates = []
        if failed:
            rates.append(f"{len(failed):,} ({len(failed) / len(scored):.1%}) had a failed call")
        if empty:
            rates.append(f"{len(empty):,} ({len(empty) / len(scored):.1%}) had an empty search")
        if rates:
            yield (
                f"The score of {cell.label} counts trials that were run again. "
                f"The first time, of {plural(len(scored), 'trial')}, {listed(rates)}."
            )


def vendor_warnings(sweep: SweepResults) -> Iterator[str]:
    """Such as that a field was ignored, so that a sweep over that field compares the same searches."""
    calls = sweep.store.calls.having("warnings")
    warned = {call.id: call.warnings for call in calls if call.kind != "tool"}
    if not warned:
        return
    calls_by_text: dict[str, Counter[str]] = defaultdict(Counter)  # then by the cell's label
    for cell in sweep.cells:
        is_private = cell.label in sweep.withheld
        for call_id in _used_among(cell, list(warned)):
            texts = {"(withheld, as it may quote a private dataset)"} if is_private else set(warned[call_id])
            for text in sorted(texts):
                calls_by_text[text][cell.label] += 1
    commonest_first = sorted(calls_by_text, key=lambda text: calls_by_text[text].total(), reverse=True)
    for text in commonest_first[:_MOST_WARNINGS]:
        where = [f"{plural(count, 'call')} of {label}" for label, count in calls_by_text[text].items()]
        yield f"The vendor warned, in {listed(where)}: {excerpt(' '.join(text.split()), _WARNING_CHARS)}"
    rest = len(commonest_first) - _MOST_WARNINGS
    if rest > 0:
        yield f"The folder's records hold {plural(rest, 'rarer warning')} from vendors."


def mixed_servers(sweep: SweepResults) -> Iterator[str]:
    for axis in ("vendor", "model"):
        mixed = [cell.label for cell in sweep.manifest.cells if len(set(cell.addresses.get(axis, ()))) > 1]
        if mixed:
            yield (
                f"The {axis}'s base URL changed between the runs of {listed(mixed)}, so the results mix "
                "more than one server. To measure just one, run into a new folder."
            )


def _used_among(cell: CellResults, call_ids: list[str]) -> list[str]:
    return list(cell.call_ids[cell.calls["used"] & cell.call_ids.isin(call_ids)])


def _calls(store: Store, call_ids: tuple[str, ...]) -> list[CallRow]:
    return [store.calls[call_id] for call_id in call_ids]


def _is_failed(call: CallRow) -> bool:
    return is_vendor_failure(call.kind, call.fault)


def _is_empty_search(call: CallRow) -> bool:
    return call.kind == "search" and call.fault is None and call.found_hits == 0
