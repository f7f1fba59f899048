import numpy as np
import pytest

from evalcore.results.sweep import variance_parts
from tests.folders import Cell, load


@pytest.mark.parametrize(
    ("runs", "parts"),
    [
        ([[1, 1], [0, 0]], (0.5, 0)),  # the tasks differ, and repeats would add nothing
        ([[1, 0], [0, 1]], (0, 0.5)),
        ([1, 0], (0.5, None)),
    ],
)
def test_a_pilots_variance_is_split(runs, parts):
    assert variance_parts(load(Cell("a", runs), Cell("b", (np.array(runs) * 0).tolist()))) == parts


def test_one_cell_is_no_pilot_for_a_gap():
    assert variance_parts(load(Cell("a", [1, 0]))) is None
