"""The raw_results.json and report.md of KarlRaf/search-backend-benchmark."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evalcore import Exporter

from ..judges.company import agreement
from .shared.judged import WITHHELD, judged_by

if TYPE_CHECKING:
    from pandas import DataFrame

    from evalcore import Sweep

_COSTS = {
    "search_cost_usd": "Search cost",
    "anthropic_cost_usd": "Model cost",
    "total_cost_usd": "Total cost",
}
_FIGURES = {"confidence_score": "Score", "search_calls": "Searches", **_COSTS, "latency_seconds": "Seconds"}
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])")


class CompanyBenchmark(Exporter):
    def suits(self, sweep: "Sweep") -> bool:
        return bool(judged_by(sweep, "company"))

    def export(self, sweep: "Sweep", folder: Path) -> list[Path]:
        import pandas as pd

        trials = pd.concat(judged_by(sweep, "company").values()).sort_values(["row", "repeat"], kind="stable")
        known = trials.astype(object).where(trials.notna(), None).to_dict("records")
        results = [_result(trial, trial["cell"] in sweep.withheld) for trial in known]
        files = {
            folder / "raw_results.json": json.dumps(results, indent=2, ensure_ascii=False),
            folder / "report.md": "\n\n".join(_report(results, agreement(trials))),
        }
        folder.mkdir(parents=True, exist_ok=True)
        for path, text in files.items():
            path.write_text(text + "\n", encoding="utf-8")
        return list(files)


def _result(trial: dict[Any, Any], private: bool) -> dict[str, Any]:
    output, costs = trial["output"], [trial["search_cost_usd"], trial["model_cost_usd"]]
    result = {
        "company": trial["inputs"].get("company", trial["task_id"]),
        "domain": trial["inputs"].get("domain"),
        "backend": trial["cell"],
        "classification": output.get("classification"),
        "confidence_score": output.get("adoption_score"),
        "primary_evidence": output.get("primary_evidence"),
        "search_calls": _whole(trial["searches"]),
        "tool_calls_total": _whole(trial["model_calls"]),  # which is what that tool counts under this name
        "anthropic_input_tokens": _whole(trial["input_tokens"]),
        "anthropic_output_tokens": _whole(trial["output_tokens"]),
        "anthropic_cost_usd": trial["model_cost_usd"],
        "search_cost_usd": trial["search_cost_usd"],
        "total_cost_usd": None if None in costs else round(sum(costs), 12),
        "latency_seconds": round(trial["seconds"], 3),
        "raw_output": output.get("raw_output"),
        "error": "The vendor failed." if trial["status"] == "vendor_error" else output.get("error"),
    }
    hidden = dict.fromkeys(["domain", "primary_evidence", "raw_output"], WITHHELD)
    return result | {"company": trial["task_id"], **hidden} if private else result


def _whole(count: float | None) -> int | None:
    return None if count is None else int(count)


def _report(results: list[dict[str, Any]], agreed: "DataFrame") -> Iterator[str]:
    yield "# Company research"
    yield "## Backends\n\nMeans over the results without an error."
    rows = []
    for (backend,), own in _grouped(results, "backend").items():
        good = [result for result in own if not result["error"]]
        means = {name: _mean([result[name] for result in good]) for name in _FIGURES}
        rows.append([backend, len(own), len(own) - len(good), *_figures(means)])
    yield _table(["Backend", "Results", "Errors", *_FIGURES.values()], rows)
    if not agreed.empty:
        yield "## Agreement"
        rows = [[a, n, f"{same:.0%}" if n else None] for a, n, same, _ in agreed.itertuples(index=False)]
        yield _table(["Between", "Compared", "Same label"], rows)
    for (company, domain), own in _grouped(results, "company", "domain").items():
        yield f"## {_plain(company)} ({_plain(domain)})"
        rows = [
            [r["backend"], r["classification"], *_figures(r), r["error"] or r["primary_evidence"]]
            for r in own
        ]
        yield _table(["Backend", "Label", *_FIGURES.values(), "Evidence"], rows)


def _grouped(results: list[dict[str, Any]], *names: str) -> dict[tuple[str, ...], list[dict[str, Any]]]:
    groups: dict[tuple[str, ...], list[dict[str, Any]]] = {}
    for result in results:
        groups.setdefault(tuple(result[name] for name in names), []).append(result)
    return groups


def _mean(values: list[Any]) -> float | None:
    return sum(values) / len(values) if values and None not in values else None


def _figures(values: dict[str, Any]) -> list[float | None]:
    return [
        None if values[name] is None else round(values[name], 4 if name in _COSTS else 1) for name in _FIGURES
    ]


def _table(header: list[str], rows: list[list[Any]]) -> str:
    header = [f"{name} (USD)" if name in _COSTS.values() else name for name in header]
    lines = [header, ["---"] * len(header), *([_plain(value) for value in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _plain(value: object) -> str:
    """A value on one line, which Markdown shows as it is."""
    text = "unknown" if value is None else " ".join(str(value).split())
    return _MARKUP.sub(r"\\\g<0>", "".join(filter(str.isprintable, text)))
