"""The caveats about calls: what vendors said, and what was cut off or done again."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from evalcore.results.frames import is_among
from evalcore.results.sweep import SweepResults
from evalcore.text import excerpt, listed, plural

_MOST_WARNINGS = 10  # a vendor that quotes the query has a different text for each
_WARNING_CHARS = 300


def replies_cut_short(sweep: SweepResults) -> Iterator[str]:
    counts = {cell.label: int(cell.trials["was_cut_short"].sum()) for cell in sweep.cells}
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
        firsts = [sweep.store.first_finished(key) for key in cell.trials["key"].tolist()]
        scored = [trial for trial in firsts if trial]
        if all(trial.id == sweep.store.trials[trial.key].id for trial in scored):
            continue
        calls = cell.calls[
            is_among(cell.calls["id"], {call_id for trial in scored for call_id in trial.calls})
        ]
        counts = {
            "a failed call": calls["slot"][calls["is_failed"]].nunique(),
            "an empty search": calls["slot"][calls["is_empty_search"]].nunique(),
        }
        rates = [
            f"{count:,} ({count / len(scored):.1%}) had {what}" for what, count in counts.items() if count
        ]
        if rates:
            yield (
                f"The score of {cell.label} counts trials that were run again. "
                f"The first time, of {plural(len(scored), 'trial')}, {listed(rates)}."
            )


def vendor_warnings(sweep: SweepResults) -> Iterator[str]:
    """Such as that a field was ignored, so that a sweep over that field compares the same searches."""
    calls_by_text: dict[str, Counter[str]] = defaultdict(Counter)  # then by the cell's label
    for cell in sweep.cells:
        is_private = cell.label in sweep.withheld
        for warnings in cell.calls["warnings"][cell.calls["used"] & (cell.calls["kind"] != "tool")].dropna():
            texts = {"(withheld, as it may quote a private dataset)"} if is_private else set(warnings)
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
