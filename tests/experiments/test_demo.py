import json
import shlex

import pandas as pd
import pytest

from evalcore.bundled import bundled
from evalcore.cli.sweep import AFTER_THE_DEMO
from tests.emulators.keenable import Keenable
from tests.emulators.vendor import Page


def test_the_demo_runs_with_no_arguments_no_key_and_no_network(cli, tmp_path):
    result = cli()

    assert result.code == 0
    assert result.out.rstrip().endswith(AFTER_THE_DEMO)
    (file,) = tmp_path.glob("outputs/*/summary.csv")
    summary = pd.read_csv(file, index_col="vendor")
    assert summary.score["local"] > 2 * summary.score["local_titles"] > summary.score["none"] == 0
    assert (summary.scored >= 100).all()
    assert (summary.search_cost_usd + summary.model_cost_usd == 0).all()


@pytest.mark.slow
def test_the_command_that_closes_the_demo_sends_no_key_and_costs_nothing(cli, serve, tmp_path):
    lines = (bundled("datasets") / "open_web.jsonl").read_text(encoding="utf-8").splitlines()
    answers = {task["question"]: task["answers"][0] for task in map(json.loads, lines)}
    keenable = serve(Keenable())  # which also sets a key, as a user may have
    keenable.search = lambda query: [Page("https://example.com/a", "A page", f"It is {answers[query]}.")]
    *_, caution, _, command = AFTER_THE_DEMO.splitlines()

    result = cli(*shlex.split(command.strip().removeprefix("python -m evalcore")))

    (file,) = tmp_path.glob("outputs/*/summary.csv")
    (row,) = pd.read_csv(file).itertuples()
    requests = keenable.requests
    assert "not been tried live" in caution
    assert (result.code, row.scored, row.score, row.search_cost_usd, row.model_cost_usd) == (0, 30, 1, 0, 0)
    assert [request.path for request in requests] == ["/v1/search/public"] * 30
    assert not any(keenable.key in str(request.headers) for request in requests)
    assert len(requests) / (requests[-1].at - requests[0].at) < 10  # the free tier's limit a second
    assert not any(answer.lower() in question.lower() for question, answer in answers.items())
