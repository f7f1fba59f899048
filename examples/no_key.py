"""An agent with no model, so it needs no key. It answers with the best passages that it finds.

evalcore -m vendor=local,local_titles dataset=python_docs judge=contains limit=20 \\
    solver=function solver.function=examples/no_key.py:answer
"""


def answer(question, tools):
    tools.report_cost(0)  # without this, it would seem to have a model whose cost cannot be counted
    hits = tools.search(question, count=2).hits
    return "\n".join(hit.text for hit in hits)
