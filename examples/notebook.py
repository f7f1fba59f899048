# %% [markdown]
# A frame of questions, an agent and a judge, all defined here. It needs `EXA_API_KEY` and `TAVILY_API_KEY`.
# Run it cell by cell, or with `python examples/notebook.py`.

# %%
import pandas as pd

import evalcore

questions = pd.DataFrame(
    {
        "question": ["Which river flows through Vienna?", "Who wrote Emma?", "What is tungsten's symbol?"],
        "answer": ["Danube", "Jane Austen", "W"],
        "topic": ["places", "books", "science"],
    }
)


def best_passages(question, tools):
    tools.report_cost(0)  # it has no model
    return "\n".join(hit.text for hit in tools.search(question, count=2).hits)


def names_the_answer(case):
    return any(evalcore.contains_phrase(case.answer, gold) for gold in case.task.gold)


# %%
sweep = evalcore.run(["vendor=exa,tavily"], dataset=questions, agent=best_passages, judge=names_the_answer)
sweep  # noqa: B018 - a notebook shows its leaderboard and decision

# %%
print(sweep.decision.text)
print(sweep.trials.pivot_table("score", index="topic", columns="vendor"))
