"""What can be refused before any spend."""

import re
from collections.abc import Iterable, Sequence
from urllib.parse import urlsplit

from evalcore.calls.models.clients import client_for
from evalcore.contracts.backend import Backend
from evalcore.contracts.judge import Judge, ModelJudge
from evalcore.contracts.model import Model
from evalcore.errors import Refusal
from evalcore.plan.cells import Parts, flat_options
from evalcore.records import Task
from evalcore.secrets import read_api_key

_CREDENTIAL = re.compile(r"(api[-_]?key|authorization|secret_access_key|_ad_token)$", re.IGNORECASE)
_WITHOUT = {
    "search": "Use solver=rag or solver=direct, or another vendor.",
    "fetch": "Use budget=search_only, or another vendor.",
    "answer": "Use solver=rag or solver=agent, or another vendor.",
}


def refuse(problems: Iterable[str]) -> None:
    """Refuse with all the problems at once, if there are any."""
    if distinct := list(dict.fromkeys(problems)):
        raise Refusal("\n".join(distinct))


def mismatches(parts: Parts, judges: Sequence[Judge]) -> Iterable[str]:
    """Parts of a cell that cannot work together."""
    solver, abilities = parts.solver, parts.backend.abilities()
    for kind in sorted(solver.needs(abilities, parts.budget) - abilities):
        fix = _WITHOUT[kind] if abilities else "Use solver=rag or solver=agent, which then ask closed-book."
        yield f"solver={solver.name} needs to {kind}, which the vendor '{parts.backend.name}' cannot. {fix}"
    if parts.model and not client_for(parts.model).is_language_model and solver.uses_tools:
        yield f"model={parts.model.name} cannot call tools, which solver={solver.name} needs. Use solver=rag."
    for judge in judges:
        if judge.needs_answer and not solver.gives_answer:
            fix = "Use judge=answer_recall, source_recall or relevance, or another solver."
            yield f"solver={solver.name} gives no answer for judge={judge.name} to grade. {fix}"
        if isinstance(judge, ModelJudge) and not client_for(judge.model).is_language_model:
            yield f"judge={judge.name} needs a language model. Choose another `judge.model`."
    for service in services(parts, judges):
        for name in filter(_CREDENTIAL.search, flat_options(service)):
            if "params." in name:
                yield f"'{name}' would save a key with the results. Name its variable in `api_key_env`."
        if isinstance(service, Model):
            yield from client_for(service).problems()


def without_gold(name: str, tasks: list[Task], judges: Sequence[Judge]) -> Iterable[str]:
    for judge in judges:
        if judge.needs_gold and not any(map(judge.applies, tasks)):
            yield (
                f"judge={judge.name} needs gold that no task of '{name}' has. Add it to the data, or use "
                "judge=relevance (are the hits relevant?), judge=supported (do they support the answer?) "
                "or judge=rubric (your own criteria)."
            )


def services(parts: Parts | None, judges: Iterable[Judge]) -> list[Backend | Model]:
    """What solving a cell, and these judges, would call."""
    solving = [parts.backend, parts.model] if parts else []
    judging = [judge.model for judge in judges if isinstance(judge, ModelJudge)]
    return [service for service in (*solving, *judging) if service]


def missing_keys(needed: Iterable[Backend | Model]) -> list[str]:
    """A line for each key that is not set, with who needs it."""
    users: dict[tuple[str, ...], dict[str, None]] = {}
    for service in needed:
        for variables in service.keys():  # noqa: SIM118
            if not read_api_key(variables):
                users.setdefault(variables, {})[service.name] = None
    return [
        f"{' or '.join(variables)}, for {', '.join(sorted(users[variables]))}" for variables in sorted(users)
    ]


def check_access(needed: Sequence[Backend | Model]) -> None:
    if missing := missing_keys(needed):
        fix = (
            "Set them in the environment or in ./.env. To try evalcore with no key, run `python -m evalcore`."
        )
        raise Refusal("\n".join(["These keys are not set:", *(f"  {line}" for line in missing), fix]))
    refuse(problem for service in needed for problem in _unusable(service))


def _unusable(service: Backend | Model) -> Iterable[str]:
    for variables in service.keys():  # noqa: SIM118
        if not ((key := read_api_key(variables)).isascii() and key.isprintable()):
            yield f"{variables[0]} holds characters that no key has. Paste it again, without curly quotes."
    url = service.chosen_url() if isinstance(service, Backend) else service.url()
    if url and not _is_url(url):
        yield f"The base URL of '{service.name}' is not a URL. Write it as http(s)://host/path."


def _is_url(text: str) -> bool:
    try:
        parts = urlsplit(text)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
