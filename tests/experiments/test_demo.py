import pandas as pd


def test_the_demo_runs_with_no_arguments_no_key_and_no_network(cli, tmp_path):
    result = cli()

    assert result.code == 0
    (file,) = tmp_path.glob("outputs/*/summary.csv")
    summary = pd.read_csv(file, index_col="vendor")
    assert summary.score["local"] > 2 * summary.score["local_titles"] > summary.score["none"] == 0
    assert (summary.scored >= 100).all()
    assert (summary.search_cost_usd + summary.model_cost_usd == 0).all()
