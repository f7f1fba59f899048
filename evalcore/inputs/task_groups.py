"""Which tasks count as one: copies of a question, and tasks that share a `group`.

The statistics take tasks to be independent, and these are not. No key depends on a task's group.
"""

import json
from collections.abc import Sequence

from evalcore.records import Task
from evalcore.text import plural

GROUP_COLUMN = "evalcore_group"
"""The only column that is taken for the group unasked. One named `group` more often holds a few topics."""


def what_is_asked(task: Task) -> str:
    """The inputs, and the question but for case and spacing."""
    question = " ".join(task.question.casefold().split())
    if not task.inputs:
        return question
    return f"{question}\n{json.dumps(task.inputs, sort_keys=True, default=str)}"


def copy_key(task: Task) -> str:
    """Equal for copies: tasks that ask the same, under the same filters and budget, for the same gold."""
    gold = sorted({" ".join(answer.casefold().split()) for answer in task.gold})
    rest = [gold, sorted(task.urls), task.expected, task.filters, task.budget]
    return f"{what_is_asked(task)}\n{json.dumps(rest, sort_keys=True, default=str)}"


def task_groups(tasks: Sequence[Task]) -> list[int]:
    """For each task, the position of the first task of its group. Most tasks are groups of their own.

    A question that stands in two named groups makes them one.
    """
    earlier = list(range(len(tasks)))  # for each position, an earlier one of its group, or else itself

    def first_of_group(position: int) -> int:
        while earlier[position] != position:
            earlier[position] = earlier[earlier[position]]  # keeps the chains short
            position = earlier[position]
        return position

    def join(one: int, other: int) -> None:
        if one != other:
            first, second = sorted([first_of_group(one), first_of_group(other)])
            earlier[second] = first

    first_to_ask: dict[str, int] = {}
    first_with_name: dict[str, int] = {}
    for position, task in enumerate(tasks):
        join(position, first_to_ask.setdefault(copy_key(task), position))
        if task.group:
            join(position, first_with_name.setdefault(task.group, position))
    return [first_of_group(position) for position in range(len(tasks))]


def count_sentence(dataset: str, tasks: Sequence[Task]) -> str:
    """How many tasks count, and why, for a dataset in which some count as one."""
    groups = len(set(task_groups(tasks)))
    questions = len(set(map(copy_key, tasks)))
    copies = len(tasks) - questions
    reasons = []
    if copies:
        reasons.append("1 is a copy of another" if copies == 1 else f"{copies:,} are copies of others")
    if groups < questions:
        reasons.append(f"{questions:,} questions fall into {plural(groups, 'group')}")
    sentence = (
        f"The {len(tasks):,} tasks of dataset={dataset} count as {groups:,}, "
        f"because {', and '.join(reasons)}. Such tasks are averaged, as repeats are."
    )
    if copies:
        sentence += " distinct=true runs each question only once."
    return sentence
