"""Tasks whose gold may be out of date, because many setups agree on something else."""

import re
from collections import Counter, defaultdict

import pandas as pd

from evalcore.contracts.matching import final_answer, without_citations, words
from evalcore.records import Status

_GAVE_UP = re.compile(
    r"\b(unknown|unable|unsure|sorry|cannot|no (answer|information|results?)|not (found|sure|available))\b"
    r"|(n't|n’t|not) (know|find|answer|determine|contain|say|mention|provide|specify|have)\b",
    re.IGNORECASE,
)
_ANSWERS_SAMPLED = 2000
_HABITUAL_SHARE = 0.1  # of the tasks
_FEWEST_TASKS_OF_A_HABIT = 3


def answered_against_gold(trials: pd.DataFrame) -> set[str]:
    """The labels of the tasks whose wrong answers share a word that neither the question nor the gold has.

    It must come from half of the setups, and from at least two.
    """
    if trials["cell"].nunique() < 2:
        return set()
    trials = trials[["cell", "task_label", "question", "gold", "answer", "status", "score", "is_baseline"]]
    answered = trials[(trials["status"] == Status.OK) & ~trials["is_baseline"] & (trials["gold"] != "")]
    wrong = answered[(answered["score"] == 0) & (answered["answer"] != "")]
    setups = answered.groupby("task_label")["cell"].nunique()
    wrong_setups = wrong.groupby("task_label")["cell"].nunique()
    needed = (setups / 2).clip(lower=2).reindex(wrong_setups.index)
    needed_by_task = needed[wrong_setups >= needed].to_dict()

    saying: defaultdict[tuple[str, str], set[str]] = defaultdict(set)  # the cells, by task and word
    asked: dict[str, set[str]] = {}
    columns = [wrong[name].tolist() for name in ("task_label", "cell", "question", "gold", "answer")]
    for task, cell, question, gold, answer in zip(*columns, strict=True):
        if task in needed_by_task and not _GAVE_UP.search(answer := final_answer(answer)):
            if task not in asked:
                asked[task] = set(words(f"{question} {gold}"))
            for word in set(words(without_citations(answer, gold))) - asked[task]:
                saying[task, word].add(cell)
    agreed = [(task, word) for (task, word), cells in saying.items() if len(cells) >= needed_by_task[task]]
    habits = _habits(answered) if agreed else set()
    return {task for task, word in agreed if word not in habits}


def _habits(trials: pd.DataFrame) -> set[str]:
    """Words that say nothing about a task, such as "is", since many tasks' answers have them.

    A bare number is always an answer.
    """
    sample = trials.iloc[:: 1 + len(trials) // _ANSWERS_SAMPLED]
    answers = zip(sample["task_label"].tolist(), sample["answer"].tolist(), strict=True)
    said = ((task, words(final_answer(answer))) for task, answer in answers)
    used = {
        (word, task) for task, all_words in said if any(map(str.isalpha, all_words)) for word in all_words
    }
    fewest = max(_FEWEST_TASKS_OF_A_HABIT, _HABITUAL_SHARE * sample["task_label"].nunique())
    counts = Counter(word for word, _ in used)
    return {word for word, tasks in counts.items() if tasks >= fewest}
