"""The caveats about a person's labels."""

from collections.abc import Iterator

from evalcore.results.labels import has_answers, is_labelled_selectively, labels_of, void_labels
from evalcore.results.sweep import SweepResults
from evalcore.stats.correction import FEWEST_LABELS
from evalcore.text import listed, plural


def label_caveats(sweep: SweepResults) -> Iterator[str]:
    stored = sweep.store.labels
    if not stored.scores:
        return
    if all(cell.judge.pairing for cell in sweep.cells):
        yield "Your labels are kept, but cannot check or correct a win rate."
        return
    yield from _why_not_corrected(sweep)
    if void := void_labels(sweep.cells):
        yield f"{void:,} of your {len(stored.scores):,} labels are void, as their answer or gold has changed."
    present = {item for cell in sweep.cells for item in labels_of(cell).items.dropna()}
    if blank := len(present - stored.scores.keys()):
        yield (
            f"The tasks that you began to label have {plural(blank, 'answer')} without a label, and count "
            "only for the cells whose answers all have one. Skipping the hard ones biases a correction."
        )
    if sum(int(cell.trials["scored"].sum()) for cell in sweep.cells) > stored.sheets[-1].trials:
        yield "Trials were added after the sheet was drawn. Cover them too with: evalcore label FOLDER"


def _why_not_corrected(sweep: SweepResults) -> Iterator[str]:
    corrected = set(sweep.summary["cell"][sweep.summary["corrected_score"].notna()])
    cells = [cell for cell in sweep.cells if cell.label not in corrected and has_answers(cell)]
    if any(cell.standing for cell in cells):
        yield "Labels do not correct a race, since the judge's scores decided when it stopped."
    fixed_size = [cell for cell in cells if not cell.standing]
    outdated = [cell.label for cell in fixed_size if labels_of(cell).is_outdated]
    up_to_date = [cell for cell in fixed_size if cell.label not in outdated]
    selective = [cell.label for cell in up_to_date if is_labelled_selectively(cell)]
    too_few = [cell.label for cell in up_to_date if cell.label not in selective]
    if outdated:
        yield (
            f"There is no correction for {listed(outdated)}, because too many answers are newer than your "
            "labels. Label those too: evalcore label FOLDER"
        )
    if selective:
        yield (
            f"There is no correction for {listed(selective)}, because the answers that you labelled differ "
            "from those left blank, as they do if the sheet was sorted first. Label the rest too."
        )
    if too_few:
        yield f"There is no correction for {listed(too_few)}: it needs labels on {FEWEST_LABELS} tasks."
