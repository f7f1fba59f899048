"""What can be refused before any spend."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import urlsplit

from evalcore.calls.models.clients import client_for
from evalcore.contracts.backend import Backend
from evalcore.contracts.judge import Judge, ModelJudge
from evalcore.contracts.model import Model
from evalcore.contracts.options import Options
from evalcore.errors import Refusal
from evalcore.plan.cells import Cell
from evalcore.plan.keys import flat_options
from evalcore.records import Task
from evalcore.secrets import Secrets, is_hidden, read_api_key

_FIX_WITHOUT = {
    "search": "Use solver=rag or solver=direct, or another vendor.",
    "fetch": "Use budget=search_only, or another vendor.",
    "answer": "Use solver=rag or solver=agent, or another vendor.",
}
_FIX_WITHOUT_ANY = "Use solver=rag or solver=agent, which then ask closed-book."


def refuse(problems: Iterable[str]) -> None:
    """Refuse with all the problems at once, if there are any."""
    distinct = list(dict.fromkeys(problems))
    if distinct:
        raise Refusal("\n".join(distinct))


def mismatches(cell: Cell) -> Iterator[str]:
    """Parts of a cell that cannot work together."""
    solver = cell.solver
    abilities = cell.backend.abilities()
    for kind in sorted(solver.needs(abilities, cell.budget) - abilities):
        fix = _FIX_WITHOUT[kind] if abilities else _FIX_WITHOUT_ANY
        yield f"solver={solver.name} needs to {kind}, which the vendor '{cell.backend.name}' cannot. {fix}"
    if cell.model and solver.uses_tools and not client_for(cell.model).is_language_model:
        yield f"model={cell.model.name} cannot call tools, which solver={solver.name} needs. Use solver=rag."
    for judge in cell.judges:
        if judge.needs_answer and not solver.gives_answer:
            fix = "Use judge=answer_recall, source_recall or relevance, or another solver."
            yield f"solver={solver.name} gives no answer for judge={judge.name} to grade. {fix}"
        if isinstance(judge, ModelJudge) and not client_for(judge.model).is_language_model:
            yield f"judge={judge.name} needs a language model. Choose another `judge.model`."
    for service in services(cell, cell.judges):
        if "api_key" in service.params:
            yield "'params.api_key' is not the place for a key. Name its variable in `api_key_env`."
        if isinstance(service, Model):
            yield from client_for(service).problems()


def differing_secrets(cell: Cell, other: Cell) -> Iterator[str]:
    """Keys are made without secrets, so parts that differ in nothing else would share their results."""
    pairs: list[tuple[str, Options | None, Options | None]] = [
        ("vendor", cell.backend, other.backend),
        ("model", cell.model, other.model),
        ("solver", cell.solver, other.solver),
        *(("judge", cell.judges_by_key.get(key), judge) for key, judge in other.judges_by_key.items()),
    ]
    if cell.entry.options["dataset"] == other.entry.options["dataset"]:
        pairs.append(("dataset", cell.loader, other.loader))
    for group, one, another in pairs:
        given, others = flat_options(one), flat_options(another)
        for option, hidden in Secrets(given).hide(given).items():
            values = [given[option], others.get(option)]
            if is_hidden(hidden) and values[0] != values[1] and not is_hidden(values):
                yield (
                    f"Two cells differ only in the secret in {group}.{option}, which is not stored, so their "
                    "results could not be told apart. Run them as two sweeps, and use `evalcore compare`."
                )


def without_gold(dataset: str, tasks: list[Task], judges: Sequence[Judge]) -> Iterator[str]:
    for judge in judges:
        if judge.needs_gold and not any(judge.applies(task) for task in tasks):
            yield (
                f"judge={judge.name} needs gold that no task of '{dataset}' has. Add it to the data, or use "
                "judge=preference (which vendor did better?), judge=relevance (are the hits relevant?), "
                "judge=supported (do they support the answer?) or judge=rubric (your own criteria)."
            )


def services(cell: Cell | None, judges: Iterable[Judge]) -> list[Backend | Model]:
    """What solving a cell, and these judges, would call."""
    called: list[Backend | Model] = []
    if cell:
        called += cell.vendors
    if cell and cell.model:
        called.append(cell.model)
    return called + [judge.model for judge in judges if isinstance(judge, ModelJudge)]


def model_warnings(cells: Iterable[Cell]) -> list[str]:
    """What the user should know about the models that the cells use, such as that one is about to retire."""
    models: list[Model] = []
    for cell in cells:
        for service in services(None if cell.entry.judge_only else cell, cell.judges):
            # A backend may search through a model of its own.
            for value in [service, *(option for _, option in service)]:
                if isinstance(value, Model) and value not in models:
                    models.append(value)
    return [warning for model in models for warning in client_for(model).warnings()]


def missing_keys(needed: Iterable[Backend | Model]) -> list[str]:
    """A line for each API key that is not set, with who needs it."""
    users: defaultdict[tuple[str, ...], set[str]] = defaultdict(set)
    for service in needed:
        for variables in service.keys():  # noqa: SIM118
            if not read_api_key(variables):
                users[variables].add(service.name)
    return [
        f"{' or '.join(variables)}, for {', '.join(sorted(users[variables]))}" for variables in sorted(users)
    ]


def check_access(needed: Sequence[Backend | Model]) -> None:
    missing = missing_keys(needed)
    if missing:
        fix = (
            "Set them in the environment or in ./.env, which is not read inside a sweep's folder. "
            "To try evalcore with no key, run `python -m evalcore`."
        )
        raise Refusal("\n".join(["These keys are not set:", *(f"  {line}" for line in missing), fix]))
    refuse(problem for service in needed for problem in _unusable(service))


def base_url(service: Backend | Model) -> str:
    """The address that an option or a variable sends a service's calls to, or "" for its usual one."""
    url = service.chosen_url() if isinstance(service, Backend) else service.url()
    return url or ""


def _unusable(service: Backend | Model) -> Iterator[str]:
    for variables in service.keys():  # noqa: SIM118
        api_key = read_api_key(variables)
        if not (api_key.isascii() and api_key.isprintable()):
            yield f"{variables[0]} holds characters that no key has. Paste it again, without curly quotes."
    url = base_url(service)
    if url and not _is_url(url):
        yield f"The base URL of '{service.name}' is not a URL. Write it as http(s)://host/path."


def _is_url(text: str) -> bool:
    try:
        parts = urlsplit(text)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
