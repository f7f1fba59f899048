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

    readable, escaped = (json.JSONEncoder(ensure_ascii=ascii, default=str).encode for ascii in (False, True))
    for task in selected_tasks(overrides or []):
        row = {"id": task.id, "question": task.question, "gold": task.gold, "metadata": task.metadata}
        line = readable(row | {"urls": task.urls} if task.urls else row)
        print(line if line.isprintable() else escaped(json.loads(line)))
