"""The scores that judges give besides `score`, and the names of their columns."""

from collections.abc import Container

import pandas as pd

from evalcore.results.cells import CellResults
from evalcore.results.grades import Grades


def further_scores(cell: CellResults, grades: Grades) -> "dict[str, pd.Series[float]]":
    """A judge's scores of each trial by name, apart from the one that is the cell's `score`."""
    scores = {name: grades.extras[name] for name in grades.extras.columns}
    if grades is not cell.grades:
        scores["score"] = grades.frame["score"]
    return scores


def column_name(cell: CellResults, grades: Grades, name: str, taken: Container[str]) -> str:
    """The first judge's columns go by their own names, and the others' start with the judge's."""
    if grades is cell.grades and name not in taken:
        return name
    return f"{grades.judge.label}_{name}"
