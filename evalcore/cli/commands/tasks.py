import json
from typing import Annotated

import typer


def command(
    overrides: Annotated[
        list[str] | None, typer.Argument(help="Such as dataset=file dataset.path=FILE.")
    ] = None,
) -> None:
    """Print the selected tasks as JSON Lines: id, question, gold, metadata, and any urls and group."""
    from evalcore.inputs.task_groups import GROUP_COLUMN
    from evalcore.plan.planning import selected_tasks

    for task in selected_tasks(overrides or []):
        row = {"id": task.id, "question": task.question, "gold": task.gold, "metadata": task.metadata}
        if task.urls:
            row["urls"] = task.urls
        if task.group:
            row[GROUP_COLUMN] = task.group
        line = json.dumps(row, ensure_ascii=False, default=str)
        if not line.isprintable():  # a terminal would obey control characters
            line = json.dumps(row, default=str)
        print(line)
