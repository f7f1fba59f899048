"""Several vendors in one vendor's place: merged, with fallbacks, or with another that fetches."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from pydantic import model_serializer

from evalcore.contracts.backend import Backend
from evalcore.contracts.nested import null_paths
from evalcore.errors import Refusal
from evalcore.records import VENDOR_CALLS
from evalcore.store.vendors import ROLES, as_list


class Setup(Backend):
    """It makes no call itself. A member may be a setup too."""

    merge: tuple[Backend, ...]  # only one, if nothing is merged
    fallback: tuple[Backend, ...] = ()
    fetch_with: tuple[Backend, ...] = ()  # at most one

    def turns(self, kind: str) -> list[tuple[Backend, ...]]:
        """Who is asked until a reply has something. Those of one turn are asked side by side."""
        turns: list[tuple[Backend, ...]]
        if kind == "fetch":
            turns = [(member,) for member in self.fetch_with or self.merge]
        else:
            turns = [self.merge] if kind == "search" or len(self.merge) == 1 else []
        able = [turn for turn in turns if all(kind in member.abilities() for member in turn)]
        return able and able + [(member,) for member in self.fallback if kind in member.abilities()]

    def abilities(self) -> frozenset[str]:
        return frozenset(kind for kind in VENDOR_CALLS if self.turns(kind))

    def count(self, budgeted: int) -> int:
        return self.merge[0].count(budgeted) if len(self.merge) == 1 else budgeted

    def keys(self) -> list[tuple[str, ...]]:
        return [variables for member in members(self) for variables in member.keys()]  # noqa: SIM118

    def essentials(self) -> dict[str, Any]:
        return {"name": self.name} | {
            member.name: member.essentials() | {"without": removed_fields(member) or None}
            for member in members(self)
        }

    def fingerprint(self) -> object:
        return [(member.version, member.fingerprint()) for member in members(self)]

    @model_serializer
    def _as_its_config(self) -> dict[str, Any]:
        config = {role: [each.model_dump(warnings=False) for each in getattr(self, role)] for role in ROLES}
        first = config.pop("merge")[0] if len(self.merge) == 1 else {"name": _joined(self.merge, "+")}
        return first | {role: configs for role, configs in config.items() if configs}


def build_vendor(config: Mapping[str, Any], build: Callable[[dict[str, Any]], Backend]) -> Backend:
    """`build` makes a single vendor. One that retrieves nothing is given no helper."""
    helpers = {role: tuple(build_vendor(each, build) for each in as_list(config.get(role))) for role in ROLES}
    own = {option: value for option, value in config.items() if option not in ROLES}
    merge = helpers.pop("merge") or (build(own),)
    if len(merge) == 1 and not (merge[0].abilities() and any(helpers.values())):
        return merge[0]
    presets = "+".join(each.name.partition(" ")[0] for each in merge)
    name = str(config["name"]).replace(presets, _joined(merge, "+"), 1)
    for role, chosen in helpers.items():
        if chosen:
            name += f" {role}={_joined(chosen, ',')}"
    setup = Setup(name=name, merge=merge, **helpers)
    _check(setup)
    return setup


def _joined(vendors: tuple[Backend, ...], separator: str) -> str:
    return separator.join(f"({each.name})" if " " in each.name else each.name for each in vendors)


def _check(setup: Setup) -> None:
    needs = [(member, {"fetch"}) for member in setup.fetch_with]
    needs += [(member, {"search"}) for member in setup.merge if len(setup.merge) > 1]
    needs += [(member, set(setup.abilities())) for member in setup.fallback]
    for member, kinds in needs:
        if not kinds & member.abilities():
            cannot = " or ".join(sorted(kinds))
            raise Refusal(f"In '{setup.name}', the vendor '{member.name}' cannot {cannot}. Choose another.")


def members(backend: Backend) -> list[Backend]:
    """Those that make a cell's calls, which for a single vendor is itself."""
    if not isinstance(backend, Setup):
        return [backend]
    return [each for role in ROLES for member in getattr(backend, role) for each in members(member)]


def asked(backend: Backend, kind: str, *, is_sure: bool = True) -> Iterator[tuple[Backend, bool]]:
    """Each member that a call of this kind may go to, and whether it is sure to."""
    if not isinstance(backend, Setup):
        yield backend, is_sure
        return
    for number, turn in enumerate(backend.turns(kind)):
        for member in turn:
            yield from asked(member, kind, is_sure=is_sure and number == 0)


def removed_fields(backend: Backend) -> list[str]:
    """As `CellEntry.removed_fields`."""
    params = backend.params if "params" in backend.essentials() else {}
    return null_paths(params, "params.")
