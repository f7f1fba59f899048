import os
from pathlib import Path
from typing import Annotated

import typer


def command(
    overrides: Annotated[
        list[str] | None, typer.Argument(metavar="[DIR] OVERRIDES", help="The same as for a run.")
    ] = None,
    pilot: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A small sweep whose real costs and variance to use.")
    ] = None,
) -> None:
    """Show a sweep's cells, trials, cost, time, missing keys and the smallest gap it could detect.

    It spends nothing and needs no key. With a sweep's folder first, it shows what `resume` would do.
    """
    from evalcore.api import load
    from evalcore.cli.plan_summary import print_plan_summary
    from evalcore.plan.planning import make_plan
    from evalcore.resume.remaining import remaining_work
    from evalcore.resume.stored_plan import resume_plan

    texts = []
    for text in overrides or ["experiment=demo"]:
        if text.startswith("pilot="):
            pilot = Path(text.removeprefix("pilot="))
        else:
            texts.append(text)
    pilot_sweep = load(pilot) if pilot else None
    pilot_stores = [pilot_sweep.store] if pilot_sweep else []

    starts_with_a_folder = bool(texts) and os.path.isdir(texts[0])  # noqa: PTH112 (an override may be too long)
    plan = resume_plan(Path(texts[0]), texts[1:]) if starts_with_a_folder else make_plan(texts)
    work = remaining_work(plan, plan.folder or Path("outputs", "new"), pilot_stores, to_run=False)
    print_plan_summary(work, pilot_sweep)
