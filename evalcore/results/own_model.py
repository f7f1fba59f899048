"""Trials whose solver had a model that we never saw, so that its cost is unknown and not zero."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.store.manifest import CellEntry
from evalcore.store.schema import TrialRow


def has_unseen_model(
    entry: CellEntry, trials: list[TrialRow | None], calls: pd.DataFrame
) -> NDArray[np.bool_]:
    """For each planned trial. A solver that says that it uses no model is believed."""
    unseen = np.zeros(len(trials), dtype=bool)
    if not entry.own_model and not entry.names["model"]:
        return unseen
    is_chat = (calls["kind"] == "chat") & (calls["account"] == "model")
    # Where calls are seen to come through, a trial without one needed none. A reported cost has no tokens.
    if calls["input_tokens"][is_chat].notna().any():
        return unseen

    with_a_cost = set(calls["slot"][is_chat & calls["used"]])
    is_never_seen = entry.own_model and not is_chat.any()
    for slot, trial in enumerate(trials):
        if trial and slot not in with_a_cost:
            unseen[slot] = is_never_seen or bool(trial.answer)
    return unseen
