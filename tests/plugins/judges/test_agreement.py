"""Free matching against the labels that people gave in EVOUNA (Wang et al. 2023, Apache-2.0)."""

import gzip
import json

import pandas as pd
import pytest

from evalcore import contains_phrase

SYSTEMS = ("fid", "gpt35", "chatgpt", "gpt4", "newbing")


@pytest.mark.slow
def test_the_figures_in_the_docs(public_data):
    rows = []
    for row in json.loads(gzip.decompress((public_data / "evouna/NQ.json.gz").read_bytes())):
        for system in SYSTEMS:
            answer, label = row[f"answer_{system}"], row[f"judge_{system}"]
            if not row["improper"] and answer is not None and label is not None:
                matches = any(contains_phrase(answer, gold) for gold in row["golden_answer"].split("/"))
                rows.append((system, label, matches))
    grades = pd.DataFrame(rows, columns=["system", "people", "matching"])
    ranks = grades.groupby("system").mean().rank(ascending=False)
    differing = grades[grades["people"] != grades["matching"]]

    assert len(grades) == 15_098
    assert round(1 - len(differing) / len(grades), 2) == 0.82
    assert differing["people"].mean() > 0.9
    assert ranks.loc[ranks["people"].idxmin(), "matching"] == 4
