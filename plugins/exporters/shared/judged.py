"""Finding the trials that an export is made from."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pandas import DataFrame

    from evalcore import Sweep

WITHHELD = "[private]"


def judged_by(sweep: "Sweep", *plugins: str) -> "dict[str, DataFrame]":
    """Each cell's scored trials, in the dataset's order, under the first of these judges that it has."""
    found = {}
    for cell in sweep.manifest.cells:
        labels = []
        for plugin in plugins:
            labels += [judge.label for judge in cell.judges if judge.config["plugin"] == plugin]
        if labels:
            trials = sweep.judged(labels[0])
            found[cell.label] = trials[trials["cell"] == cell.label].sort_values(["row", "repeat"])
    return found
