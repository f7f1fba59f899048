import json
from typing import Annotated

import typer


def command(
    overrides: Annotated[
        list[str] | None, typer.Argument(help="Such as dataset=file dataset.path=FILE.")
    ] = None,
) -> None:
    """Print the selected tasks as JSON Lines: id, question, gold, metadata, and any urls."""
    from evalcore.plan.planning import selected_tasks

    for task in selected_tasks(overrides or []):
        row = task.model_dump(
            include={"id", "question", "gold", "metadata", *(["urls"] if task.urls else [])}
        )
        line = json.dumps(row, ensure_ascii=False, default=str)
        print(line if line.isprintable() else json.dumps(row, default=str))
