"""The failure policy: whether to retry, probe, pause or stop, and who is to blame."""

from evalcore.errors import Fault
from evalcore.records import VENDOR_CALLS


def is_vendor_failure(kind: str, fault: str | None) -> bool:
    """Whether a call failed by the vendor's own doing. A URL that leads nowhere is the agent's."""
    if kind not in VENDOR_CALLS:
        return False
    if fault == Fault.REJECTED:
        return kind != "fetch"
    return fault in (Fault.VENDOR, Fault.TIMEOUT)
