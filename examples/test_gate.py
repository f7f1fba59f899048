"""A gate for pytest: the agent as it is now must do no worse, and cost no more, than in a kept sweep.

Make that sweep once, and keep its folder:

evalcore vendor=exa dataset=file dataset.path=questions.csv judge=contains \\
    solver=function solver.function=agent.py:answer out=baseline
"""

import evalcore


def test_the_agent_is_no_worse(tmp_path):
    questions = ["dataset=file", "dataset.path=questions.csv", "judge=contains"]
    agent = ["solver=function", "solver.function=agent.py:answer"]
    now = evalcore.run(["vendor=exa", *questions, *agent, "reuse=baseline", f"out={tmp_path / 'now'}"])

    change = evalcore.compare("baseline", now, fail_on="score,cost")

    assert change.passed, change.text
