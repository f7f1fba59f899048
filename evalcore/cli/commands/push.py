"""`evalcore push`: a sweep's folder to Braintrust."""

from pathlib import Path
from typing import Annotated

import typer

from evalcore.cli import console
from evalcore.errors import Refusal
from evalcore.text import plural, printable

PATIENCE_S = 20.0  # longer than during a run, since this is the last resort on a slow line


def command(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A sweep's folder.")]) -> None:
    """Upload a sweep to Braintrust, or what an earlier upload left."""
    from evalcore.store.braintrust_links import links
    from evalcore.store.reader import Store
    from evalcore.tracing.errors import BraintrustError
    from evalcore.tracing.live import braintrust_api_key, warn_incomplete
    from evalcore.tracing.upload import uploading

    store = Store(folder)
    api_key = braintrust_api_key()
    if not api_key:
        raise Refusal("BRAINTRUST_API_KEY is not set. Put it in the environment or in ./.env.")

    try:
        with console.err().status("Uploading to Braintrust"), uploading(store, api_key, PATIENCE_S) as upload:
            changed = upload.everything()
    except (BraintrustError, OSError) as error:
        warn_incomplete(folder, str(error))
        raise typer.Exit(1) from None
    out = console.out()
    urls = links(folder)
    out.print(f"Sent {plural(changed, 'trace')}." if changed else "Braintrust is already up to date.")
    for cell in store.manifest.cells:
        out.print(printable(f"{cell.label}  {urls[cell.id]}"), soft_wrap=True)
