"""The servers that a cell's trials came from. A variable such as EXA_BASE_URL is in no key."""

from evalcore.contracts.backend import Backend
from evalcore.contracts.model import Model
from evalcore.plan.cells import Cell
from evalcore.plan.checks import base_url
from evalcore.resume.continuing import Warn
from evalcore.secrets import Secrets
from evalcore.store.manifest import Axis


def with_present_addresses(cell: Cell, warn: Warn) -> Cell:
    """For a cell that is about to make trials."""
    services: dict[Axis, Backend | Model | None] = {"vendor": cell.backend, "model": cell.model}
    addresses = dict(cell.entry.addresses)
    for axis, service in services.items():
        if service is None:
            continue
        present = Secrets().hide(base_url(service)).rstrip("/")
        earlier = addresses.get(axis, ())
        if earlier and earlier[-1] == present:
            continue
        if earlier:
            warn(
                f"The {axis} '{service.name}' is now called at {_described(present)}, but its stored trials "
                f"came from {_described(earlier[-1])}, so its results will mix the two. To keep them apart, "
                f"set its base URL variable back, or use {axis}.base_url=URL, which makes a new cell."
            )
        addresses[axis] = (*earlier, present)
    return cell.with_entry(addresses=addresses)


def _described(address: str) -> str:
    return address or "its usual address"
