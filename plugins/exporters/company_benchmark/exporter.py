"""Each trial as an entry of raw_results.json, from which report.md is made.

It is for sweeps judged by company. Each repeat has its own entry. `confidence_score` is the adoption score,
the `anthropic_*` fields are those of whichever model ran, and an unknown cost is null.
"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evalcore import Exporter

from ...judges.company import agreement
from ..shared.judged import WITHHELD, judge_labels, judged_by
from .markdown import Result, write_report

if TYPE_CHECKING:
    from evalcore import Sweep


class CompanyBenchmark(Exporter):
    def suits(self, sweep: "Sweep") -> bool:
        return bool(judge_labels(sweep, "company"))

    def export(self, sweep: "Sweep", folder: Path) -> list[Path]:
        import pandas as pd

        trials = pd.concat(judged_by(sweep, "company").values())
        trials = trials.sort_values(["row", "repeat"], kind="stable")
        with_nulls = trials.astype(object).where(trials.notna(), None)  # JSON has no NaN
        results = []
        for trial in with_nulls.to_dict("records"):
            results.append(_result(trial, is_private=trial["cell"] in sweep.withheld))
        files = {
            folder / "raw_results.json": json.dumps(results, indent=2, ensure_ascii=False),
            folder / "report.md": write_report(results, agreement(trials)),
        }
        folder.mkdir(parents=True, exist_ok=True)
        for path, text in files.items():
            path.write_text(text + "\n", encoding="utf-8")
        return list(files)


def _result(trial: dict[Any, Any], is_private: bool) -> Result:
    output = trial["output"]
    costs = [trial["search_cost_usd"], trial["model_cost_usd"]]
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
    if is_private:
        result["company"] = trial["task_id"]
        for name in ("domain", "primary_evidence", "raw_output"):
            result[name] = WITHHELD
    return result


def _whole(count: float | None) -> int | None:
    return None if count is None else int(count)
