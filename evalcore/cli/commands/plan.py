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

    texts = [text for text in overrides or ["experiment=demo"] if not text.startswith("pilot=")]
    pilot = next((Path(text[6:]) for text in overrides or [] if text.startswith("pilot=")), pilot)
    sweep = load(pilot) if pilot else None
    plan = resume_plan(Path(texts[0]), texts[1:]) if texts and Path(texts[0]).is_dir() else make_plan(texts)
    print_plan_summary(
        remaining_work(
            plan, plan.folder or Path("outputs", "new"), [sweep.store] if sweep else [], to_run=False
        ),
        sweep,
    )
