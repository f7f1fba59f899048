"""Which of the vendors within a cell an option is for.

`vendor.OPTION` is for each member that has the option, and `vendor.NAME.OPTION` is for that one alone.
"""

from collections.abc import Callable, Iterable

from evalcore import registry
from evalcore.contracts.backend import Backend
from evalcore.errors import Refusal, suggest
from evalcore.store.vendors import ROLES, Vendor, as_list, backends, within


def split(option: str, vendor: Vendor) -> tuple[str | None, str]:
    """The NAME of `vendor.NAME.OPTION` if this vendor or a member has it, and the option without it."""
    path = option.removeprefix("vendor.")
    if path != option and path.partition(".")[0] not in _options_of(vendor):
        for name in (str(each.get("name")) for each in within(vendor)):
            if path.startswith(f"{name}."):
                return name, f"vendor.{path.removeprefix(f'{name}.')}"
    return None, option


def targets(option: str, vendor: Vendor) -> list[Vendor]:
    """The configs in which an option is to be set."""
    name, plain = split(option, vendor)
    first = plain.split(".")[1]
    if first in ROLES:  # a helper is given no helper, or two vendors could not stand in for each other
        return [each for each in within(vendor, ["merge"]) if each.get("name") == name] if name else [vendor]
    if name is None:
        return [vendor] if first == "name" else [each for each in backends(vendor) if first in _fields(each)]
    named = [each for each in within(vendor) if each.get("name") == name]
    return named if first == "name" else [member for each in named for member in backends(each, ["merge"])]


def chooses_members(option: str) -> bool:
    match option.split("."):
        case ["vendor", role]:
            return role in ROLES
        case ["vendor", name, role]:
            return role in ROLES and not name.endswith("params")  # a request may have a field of that name
    return False


def spell_out(vendor: Vendor, config_of: Callable[[str], Vendor], above: tuple[object, ...] = ()) -> None:
    """Give each member that is only named its whole config. No vendor is its own helper."""
    above = (*above, vendor.get("name"))
    for role in ROLES:
        members = [_whole(role, member, config_of) for member in as_list(vendor.pop(role, None))]
        members = [member for member in members if member.get("name") not in above]
        for member in members:
            spell_out(member, config_of, above)
        if role == "fetch_with" and len(members) > 1:
            raise Refusal("vendor.fetch_with takes one vendor. To sweep it, write vendor.fetch_with=a,b.")
        if members:
            vendor[role] = members[0] if role == "fetch_with" else members


def refuse_unknown(option: str, vendors: list[Vendor]) -> None:
    """For a dotted option that is for none of these vendors."""
    first = option.split(".")[1]
    roles = ["merge"] if chooses_members(option) else ROLES
    names = sorted({str(each.get("name")) for vendor in vendors for each in within(vendor, roles)})
    options = {option for vendor in vendors for option in _options_of(vendor)}
    raise Refusal(
        f"Cannot set {option}: '{first}' is neither an option nor a vendor of this sweep, which has "
        f"{', '.join(names)}. {suggest(first, [*names, *options])}"
    )


def _whole(role: str, member: object, config_of: Callable[[str], Vendor]) -> Vendor:
    if not isinstance(member, dict):
        return config_of(str(member))
    if "name" not in member:
        raise Refusal(f"vendor.{role} takes vendors' names. Set an option of one with vendor.NAME.OPTION.")
    return member


def _options_of(vendor: Vendor) -> set[str]:
    return {*ROLES, *(field for each in backends(vendor) for field in _fields(each))}


def _fields(vendor: Vendor) -> Iterable[str]:
    plugin = registry.find(Backend, str(vendor["backend"])) if vendor.get("backend") else Backend
    return plugin.model_fields
