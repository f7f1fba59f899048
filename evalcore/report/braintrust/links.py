"""Where a sweep's experiments are."""

import json
from pathlib import Path


def links(folder: Path) -> dict[str, str]:
    """Each uploaded cell's experiment URL, by the cell's id."""
    try:
        return dict(json.loads((folder / "braintrust" / "links.json").read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
