"""A cell's `vendor` config. A setup holds its members' whole configs under `merge` and the helpers' names."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

Vendor: TypeAlias = dict[str, Any]

HELPERS = ("fallback", "fetch_with")
ROLES = ("merge", *HELPERS)


def within(vendor: Vendor, roles: Iterable[str] = ROLES) -> Iterator[Vendor]:
    """The vendor itself, and then its members."""
    yield vendor
    for role in roles:
        for member in as_list(vendor.get(role)):
            if isinstance(member, dict):
                yield from within(member, roles)


def backends(vendor: Vendor, roles: Iterable[str] = ROLES) -> list[Vendor]:
    """Those that make calls, as a merge does not."""
    return [each for each in within(vendor, roles) if "merge" not in each]


def as_list(members: Any) -> list[Any]:
    return members if isinstance(members, list) else [members] if members else []
