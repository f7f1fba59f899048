"""What is said before anything else: that a verdict cannot be relied on, why, and what to do."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations

import pandas as pd

from evalcore.results.cells import CellResults
from evalcore.results.comparisons import IN_DOUBT, differing_axis
from evalcore.results.frames import Trouble
from evalcore.results.rankings import tasks_with_different_gold
from evalcore.text import listed, plural

_MOST_CELLS = 4  # whose counts are spelled out; the leaderboard has the rest
_WHAT_TRIALS_MET = {
    Trouble.FAILED_CALL: "had a failed call",
    Trouble.EMPTY_SEARCH: "had an empty search",
    Trouble.EMPTY_ANSWER: "gave an empty answer",
    Trouble.UNSCORED: "went unscored",
}


def trouble_sentences(pairs: Sequence[tuple[CellResults, CellResults]]) -> list[str]:
    """For pairs whose verdicts are in doubt."""
    in_pairs = dict.fromkeys(cell for pair in pairs for cell in pair)
    counts = {cell: _counts_that_matter(cell) for cell in in_pairs}
    counts = {cell: count for cell, count in counts.items() if count}
    kinds = [kind for kind in Trouble if any(kind in count for count in counts.values())]
    if not kinds:
        return []
    subject = listed(kinds).capitalize()
    verdicts = listed([f"{a.label} against {b.label}" for a, b in pairs])
    worst_first = sorted(counts, key=lambda cell: sum(counts[cell].values()), reverse=True)
    details = [_counts_sentence(cell, counts[cell]) for cell in worst_first[:_MOST_CELLS]]
    warning = " ".join([f"{subject} are enough to have changed the verdict on {verdicts}.", *details])
    return [warning, *_advice(kinds)]


def pairs_in_doubt(
    pairs: pd.DataFrame, cells: Iterable[CellResults]
) -> list[tuple[CellResults, CellResults]]:
    by_label = {cell.label: cell for cell in cells}
    in_doubt = pairs[pairs["caveat"] == IN_DOUBT]
    return [(by_label[a], by_label[b]) for a, b in zip(in_doubt["a"], in_doubt["b"], strict=True)]


def different_gold_sentences(cells: Sequence[CellResults]) -> list[str]:
    """For cells that would be compared, but for their gold. Two datasets are free to disagree."""
    pairs = []
    task_ids: set[str] = set()
    for a, b in combinations(cells, 2):
        if differing_axis(a, b) not in (None, "dataset"):
            different = tasks_with_different_gold(a, b)
            task_ids |= different
            if different:
                pairs.append(f"{a.label} against {b.label}")
    if not pairs:
        return []
    return [
        f"There is no verdict on {listed(pairs)}, because they were graded against different gold in "
        f"{plural(len(task_ids), 'task')}. Grade every cell against the dataset as it is now, with no new "
        "search: evalcore rejudge FOLDER"
    ]


def _counts_that_matter(cell: CellResults) -> dict[Trouble, int]:
    """The trials with each kind of trouble, leaving out a kind whose trials all have full marks anyway."""
    trouble = cell.trials
    could_differ = cell.trials["score"] != 1
    return {kind: int(trouble[kind].sum()) for kind in Trouble if (trouble[kind] & could_differ).any()}


def _counts_sentence(cell: CellResults, counts: Mapping[Trouble, int]) -> str:
    parts = [f"{count:,} {_WHAT_TRIALS_MET[kind]}" for kind, count in counts.items()]
    return f"Of {plural(len(cell.trials), 'trial')} of {cell.label}, {listed(parts)}."


def _advice(kinds: Sequence[Trouble]) -> Iterator[str]:
    """That for unscored trials depends on their cause, and is in `unmeasured.py`."""
    if Trouble.FAILED_CALL in kinds or Trouble.EMPTY_SEARCH in kinds:
        yield (
            "Run those trials again with: evalcore resume FOLDER redo=vendor_errors. If the searches fail "
            "or come back empty again, that is how the vendor behaves, and its score is what you would get."
        )
    if Trouble.EMPTY_ANSWER in kinds:
        yield (
            "Read an empty answer with evalcore show. If the model ran out of tokens or turns, "
            "raise model.params.max_tokens or budget.turns."
        )
