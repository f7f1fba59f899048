"""Finding the trials that an export is made from."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pandas import DataFrame

    from evalcore import Sweep

WITHHELD = "[private]"


def judge_labels(sweep: "Sweep", *plugins: str) -> dict[str, str]:
    """For each cell that has one of these judges, the label of the first of them."""
    found: dict[str, str] = {}
    for cell in sweep.manifest.cells:
        for plugin in plugins:
            for judge in cell.judges:
                if judge.config["plugin"] == plugin:
                    found.setdefault(cell.label, judge.label)
    return found


def judged_by(sweep: "Sweep", *plugins: str) -> "dict[str, DataFrame]":
    """Each cell's scored trials, in the dataset's order, under the first of these judges that it has."""
    labels = judge_labels(sweep, *plugins)
    trials = {label: sweep.judged(label).sort_values(["row", "repeat"]) for label in set(labels.values())}
    return {cell: trials[label][trials[label]["cell"] == cell] for cell, label in labels.items()}
