"""The text of report.md."""

import re
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from pandas import DataFrame

Result: TypeAlias = dict[str, Any]
"""One entry of raw_results.json."""

_HEADINGS = {
    "confidence_score": "Score",
    "search_calls": "Searches",
    "search_cost_usd": "Search cost (USD)",
    "anthropic_cost_usd": "Model cost (USD)",
    "total_cost_usd": "Total cost (USD)",
    "latency_seconds": "Seconds",
}
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])")


def write_report(results: list[Result], agreement: "DataFrame") -> str:
    blocks = [
        "# Company research",
        "## Backends",
        "Means over the results without an error.",
        _backends_table(results),
    ]
    if not agreement.empty:
        blocks.append("## Agreement")
        blocks.append(_agreement_table(agreement))
    for (company, domain), company_results in _grouped(results, "company", "domain").items():
        blocks.append(f"## {_escaped(company)} ({_escaped(domain)})")
        blocks.append(_company_table(company_results))
    return "\n\n".join(blocks)


def _backends_table(results: list[Result]) -> str:
    rows = []
    for (backend,), backend_results in _grouped(results, "backend").items():
        succeeded = [result for result in backend_results if not result["error"]]
        errors = len(backend_results) - len(succeeded)
        means = {name: _mean(succeeded, name) for name in _HEADINGS}
        rows.append([backend, len(backend_results), errors, *_rounded_figures(means)])
    return _table(["Backend", "Results", "Errors", *_HEADINGS.values()], rows)


def _agreement_table(agreement: "DataFrame") -> str:
    rows = []
    for between, compared, same_label, _ in agreement.itertuples(index=False):
        share = f"{same_label:.0%}" if compared else None
        rows.append([between, compared, share])
    return _table(["Between", "Compared", "Same label"], rows)


def _company_table(results: list[Result]) -> str:
    rows = []
    for result in results:
        evidence = result["error"] or result["primary_evidence"]
        rows.append([result["backend"], result["classification"], *_rounded_figures(result), evidence])
    return _table(["Backend", "Label", *_HEADINGS.values(), "Evidence"], rows)


def _grouped(results: list[Result], *names: str) -> dict[tuple[str, ...], list[Result]]:
    groups: dict[tuple[str, ...], list[Result]] = {}
    for result in results:
        group = tuple(result[name] for name in names)
        groups.setdefault(group, []).append(result)
    return groups


def _mean(results: list[Result], name: str) -> float | None:
    values: list[Any] = [result[name] for result in results]
    if not values or None in values:
        return None
    return float(sum(values) / len(values))


def _rounded_figures(values: dict[str, Any]) -> list[float | None]:
    figures = []
    for name in _HEADINGS:
        value = values[name]
        digits = 4 if name.endswith("_usd") else 1
        figures.append(None if value is None else round(value, digits))
    return figures


def _table(header: list[str], rows: list[list[Any]]) -> str:
    lines = [header, ["---"] * len(header)]
    for row in rows:
        lines.append([_escaped(value) for value in row])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _escaped(value: object) -> str:
    """A value on one line, which Markdown shows as it is."""
    if value is None:
        return "unknown"
    line = " ".join(str(value).split())
    printable = "".join(character for character in line if character.isprintable())
    return _MARKUP.sub(r"\\\g<0>", printable)
