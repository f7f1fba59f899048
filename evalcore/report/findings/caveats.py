"""What a reader should know of the tables, though it does not put the decision in doubt."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations

import pandas as pd

from evalcore.contracts.solver import OTHER_OPTIONS
from evalcore.errors import suggest
from evalcore.inputs.task_groups import count_sentence
from evalcore.report.findings.tasks import metadata_columns
from evalcore.results.comparisons import differing_axes
from evalcore.results.costs import ACCOUNTS
from evalcore.results.frames import is_among
from evalcore.results.leaderboard import agent_warnings
from evalcore.results.rankings import tasks_with_different_gold
from evalcore.results.sweep import Sweep
from evalcore.stats.intervals import FixedSize
from evalcore.text import dollars, excerpt, listed, plural

_MOST_WARNINGS = 10  # a vendor that quotes the query has a different text for each
_WARNING_CHARS = 300


def spend_sentence(sweep: Sweep) -> str:
    """Of the whole folder, with the trials that are no longer planned."""
    store = sweep.store
    spent = store.spent_usd()
    calls = store.calls()
    parts = [f"Spent {dollars(spent)}"]
    ceiling = sweep.settings.max_cost_usd
    if ceiling is not None and round(spent, 9) > ceiling:
        parts.append(f"which is over the ceiling of {dollars(ceiling)}")
    if unpriced := int(calls["cost_usd"].isna().sum()):
        parts.append(f"and an unknown amount on {plural(unpriced, 'call')}")
    if count := int(store.total("possibly_billed_tries")):
        likely_usd = store.possibly_billed_usd()
        about = "about" if calls["possibly_billed_usd"].notna().all() else "at least"
        amount = f"{about} {dollars(likely_usd)}" if likely_usd else "an unknown amount"
        tries = "1 try" if count == 1 else f"{count:,} tries"
        parts.append(f"and {amount} was possibly billed for {tries} that timed out, broke or gave no cost")
    return f"{', '.join(parts)}."


def different_gold(sweep: Sweep) -> Iterator[str]:
    """For cells that would be ranked together, but for their gold. Two datasets are free to disagree."""
    pairs = []
    task_ids: set[str] = set()
    for (a, *_), (b, *_) in combinations(sweep.rankings, 2):
        if a.judge.key == b.judge.key and "dataset" not in differing_axes(a, b):
            different = tasks_with_different_gold(a, b)
            task_ids |= different
            pairs += [f"{a.label} against {b.label}"] * bool(different)
    if pairs:
        yield (
            f"There is no verdict on {listed(pairs)}, because they were graded against different gold in "
            f"{plural(len(task_ids), 'task')}. Grade them alike, with no new search: evalcore rejudge FOLDER"
        )


def unknown_metadata_columns(sweep: Sweep) -> Iterator[str]:
    if not sweep.settings.by:
        return
    known = metadata_columns(sweep.cells)
    for name in sweep.settings.by:
        if name not in known:
            yield f"No task has the metadata column '{name}'. {suggest(name, known)}"


def notes(sweep: Sweep) -> Iterator[str]:
    yield from _how_it_was_tested(sweep)
    yield from first_failure_rates(sweep)
    yield from _replies_cut_short(sweep)
    yield from _warnings(sweep)
    yield from _costs(sweep)
    yield from _left_out_of_scores(sweep)
    yield from _judges_behind(sweep)
    if marked := int(sweep.summary["marked_hits"].sum()):
        yield f"{plural(marked, 'hit')} matched the dataset's markers, and no model was shown them."
    if sweep.withheld:
        yield "A private dataset's text is left out of the reports. share_private=true puts it in."


def _how_it_was_tested(sweep: Sweep) -> Iterator[str]:
    for cell in {cell.entry.tasks: cell for cell in sorted(sweep.cells, key=lambda c: len(c.tasks))}.values():
        if cell.index.group_count < len(cell.tasks):
            yield count_sentence(cell.entry.names["dataset"], cell.tasks)
    look = max(cell.method.look if isinstance(cell.method, FixedSize) else 1 for cell in sweep.cells)
    if look > 1:
        yield (
            f"This run was extended {'once' if look == 2 else f'{look - 1} times'}, so to keep false winners "
            f"rare it is tested at {100 * FixedSize(look).level:.3g}% in place of 5%, with wider intervals."
        )
    raced = [cell.as_planned.trials for cell in sweep.cells if cell.standing]
    if raced:
        made = sum(int(trials["ran"].sum()) for trials in raced)
        yield (
            f"The race ran {made:,} of the {sum(map(len, raced)):,} trials that its limit allowed. Stopping "
            "early flatters the pick's score by a point or two, so for scores to publish, run a fixed size."
        )
    if raced and sweep.manifest.race_attempt > 1:
        yield (
            f"This is attempt {sweep.manifest.race_attempt} at the race, since its judge, gold, tasks or "
            "trials were changed. Each attempt is another chance of a wrong pick."
        )


def first_failure_rates(sweep: Sweep) -> Iterator[str]:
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


def _replies_cut_short(sweep: Sweep) -> Iterator[str]:
    counts = {cell.label: int(cell.trials["was_cut_short"].sum()) for cell in sweep.cells}
    where = [f"{plural(count, 'trial')} of {label}" for label, count in counts.items() if count]
    if where:
        yield (
            f"The model's reply was cut off by max_tokens in {listed(where)}. An answer that was lost that "
            "way is a miss. Raise model.params.max_tokens to leave room for it."
        )


def _warnings(sweep: Sweep) -> Iterator[str]:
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
    for warning, count in agent_warnings(sweep.cells).most_common(_MOST_WARNINGS):
        if not warning.startswith(OTHER_OPTIONS):
            yield f"In {plural(count, 'trial')}, {excerpt(warning, _WARNING_CHARS)}."


def _costs(sweep: Sweep) -> Iterator[str]:
    calls = sweep.frames.calls
    in_use = calls[calls["used"] & (calls["account"] == "search")]
    if reused := int(in_use["is_reused"].sum()):
        saved_usd = in_use["original_cost_usd"][in_use["is_reused"]].sum(skipna=False)
        saving = "" if pd.isna(saved_usd) else f", which saved {dollars(saved_usd)}"
        yield (
            f"{reused:,} of the {len(in_use):,} vendor calls reused an earlier reply{saving}. "
            "Those keep their first latency and their price per task."
        )
    if repriced := list(calls["cell"][calls["has_own_price"]].unique()):
        yield f"The cost of using {listed(repriced)} is at the vendor.price that you set, not the list price."
    unseen = [cell.label for cell in sweep.cells if cell.trials["has_unseen_model"].any()]
    if unseen:
        yield (
            f"The model cost of {listed(unseen)} is unknown, because no model call came through evalcore "
            "and no cost was reported."
        )
    for account in ACCOUNTS:
        labels = sweep.figures["cell"][sweep.figures[f"{account}_cost_usd"].isna()]
        if unpriced := [label for label in labels if account != "model" or label not in unseen]:
            yield f"The {account} cost of {listed(unpriced)} is unknown, because some calls have no price."
    if sweep.settings.max_latency_ms and calls["untimed_tries"][calls["kind"] == "search"].any():
        yield (
            "Some searches were tried again, and an older evalcore timed only their last try. "
            "So the wait that max_latency_ms goes by may be too low."
        )


def _left_out_of_scores(sweep: Sweep) -> Iterator[str]:
    """A task with no gold has a score in no cell. Any other is missing for a reason of the cell's own."""
    for board in sweep.leaderboards:
        gradable = set(board.gaps.trials.dropna(subset="score")["task_label"].tolist())
        for cell in board.cells:
            trials = cell.trials
            left_out = trials["scored"] & trials["score"].isna() & is_among(trials["task_label"], gradable)
            if not left_out.any():
                continue
            count = plural(int(left_out.sum()), "trial")
            sentence = f"The score of {cell.label} leaves out {count} that the judge could not grade."
            if cell.label not in sweep.withheld:
                sentence += f" {excerpt(trials['reason'][left_out].mode()[0], 300)}"
            yield sentence.strip()


def _judges_behind(sweep: Sweep) -> Iterator[str]:
    behind = set()
    for cell in sweep.cells:
        for label, grades in cell.grades.items():
            if (cell.trials["scored"] & ~grades["scored"]).any():
                behind.add(label)
    for label in sorted(behind):
        yield f"The judge {label} has not graded every trial, so its columns cover fewer of them."
