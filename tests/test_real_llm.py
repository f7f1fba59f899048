"""A real model, through litellm. Serve one on this machine with an OpenAI-compatible server, then run

LOCAL_MODEL_BASE_URL=http://127.0.0.1:8080/v1 pytest -m opt_in -s tests/test_real_llm.py
"""

import json
import os
from pathlib import Path

import pytest

import evalcore

BASE_URL = os.environ.get("LOCAL_MODEL_BASE_URL")  # read now, because each test starts without it

# Made up, so that only a model which reads the hits can know them.
FACTS = [
    ("The harbour of Velmora is guarded by a dog named Pickle.", "Which dog guards Velmora?", "Pickle"),
    ("The Quenby bridge is painted purple.", "What colour is the Quenby bridge?", "purple"),
    ("The Tarnow-Ellis telescope has 47 mirrors.", "How many mirrors has the Tarnow-Ellis telescope?", "47"),
    ("The Orlet festival is held in November.", "In which month is the Orlet festival?", "November"),
]


@pytest.mark.opt_in
@pytest.mark.skipif(not BASE_URL, reason="LOCAL_MODEL_BASE_URL is not set")
def test_a_real_model_answers_better_with_search(questions, monkeypatch):
    monkeypatch.setenv("LOCAL_MODEL_BASE_URL", BASE_URL)
    Path("corpus.jsonl").write_text("\n".join(json.dumps({"text": text}) for text, _, _ in FACTS))
    tasks = questions([{"question": question, "answer": answer} for _, question, answer in FACTS])
    model = ["model=local", "model.params.temperature=0", "model.params.max_tokens=48", "concurrency=1"]
    search = ["vendor=local,none", "vendor.path=corpus.jsonl", "solver=rag,agent", "budget.turns=2"]

    sweep = evalcore.run([*tasks, *model, *search, "judge=contains"])

    print(sweep.trials[["cell", "score", "gold", "answer"]].to_string())
    summary = sweep.summary.set_index(["solver", "vendor"])
    # A small model may never call a tool, so of the agent this asks only that it finishes.
    assert (summary.scored == len(FACTS)).all()
    assert (summary.tokens_median > 0).all()
    assert summary.score["rag", "local"] > summary.score["rag", "none"]
