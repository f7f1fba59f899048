"""Withdrawing the verdicts that a judge's errors may have decided."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from evalcore.results.cells import CellResults
from evalcore.results.judge_check import judge_problem
from evalcore.store.rankings import ranking_groups

NOT_BORNE_OUT = "not borne out"
JUDGE_IN_DOUBT = "judge in doubt"
JUDGE_DOUBTS = (NOT_BORNE_OUT, JUDGE_IN_DOUBT)


def without_doubtful_verdicts(pairs: pd.DataFrame, cells: Sequence[CellResults]) -> pd.DataFrame:
    """Where a gap is corrected, the labels decide whether its verdict stands, however the judge looks."""
    pairs = pairs.copy()
    is_corrected = pairs["corrected_verdict"] != ""
    has_caveat = pairs["caveat"] != ""
    pairs.loc[is_corrected & has_caveat, "corrected_verdict"] = "undecided"  # labels cannot undo a failure

    is_unconfirmed = (pairs["verdict"] != "undecided") & (pairs["verdict"] != pairs["corrected_verdict"])
    shows_a_winner = pairs["corrected_verdict"].isin(["better", "worse"])
    is_reversed = shows_a_winner & (np.sign(pairs["corrected_diff"]) != np.sign(pairs["diff"]))
    not_borne_out = is_corrected & (is_unconfirmed | is_reversed)
    pairs.loc[not_borne_out, ["verdict", "caveat"]] = ["undecided", NOT_BORNE_OUT]

    suspects = [cell.label for group in ranking_groups(cells) if judge_problem(group) for cell in group]
    has_suspect = pairs["a"].isin(suspects) | pairs["b"].isin(suspects)
    pairs.loc[has_suspect & ~is_corrected & ~has_caveat, ["verdict", "caveat"]] = [
        "undecided",
        JUDGE_IN_DOUBT,
    ]
    return pairs
