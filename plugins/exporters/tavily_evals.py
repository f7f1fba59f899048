"""The CSV files and the config.json of tavily-ai/tavily-search-evals."""

import logging
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evalcore import Exporter, Refusal, read_data, write_csv

from .shared.judged import WITHHELD, judged_by

if TYPE_CHECKING:
    from pandas import DataFrame

    from evalcore import Sweep

log = logging.getLogger("evalcore")

_JUDGES = {"simpleqa": ("simpleqa", "exact", "contains"), "document_relevance": ("relevance",)}
# The preset that each provider starts from, for its price and limits, and that preset's own request
# fields. They are unset, because the tool sends only what its config says.
_PROVIDERS = {
    "tavily": ("tavily_evals", ["search_depth", "include_raw_content", "max_results"]),
    "exa": ("exa_evals", ["type", "numResults"]),
    "brave": ("brave_evals", ["count"]),
    "serper": ("serper_evals", ["type", "num"]),
    "perplexity_search": ("perplexity_search_evals", ["max_results", "max_tokens_per_page"]),
    "perplexity": ("sonar_legacy", []),
    "gptr": ("gptr_evals", []),
}
_GPTR_OPTIONS = ("report_type", "config_path")
_SECRET = re.compile(r"(api.?key|token|secret|password|authorization)$", re.IGNORECASE)


class TavilyEvals(Exporter):
    def suits(self, sweep: "Sweep") -> bool:
        return any(judged_by(sweep, *judges) for judges in _JUDGES.values())

    def export(self, sweep: "Sweep", folder: Path) -> list[Path]:
        return [path for kind in _JUDGES for path in _export(sweep, kind, folder / kind)]

    def presets(self, config: Path) -> dict[str, dict[str, Any]]:
        data = read_data(config)
        if not data or not isinstance(data, dict):
            raise Refusal(f'{config} should map providers to parameters, as in {{"brave": {{"count": 10}}}}.')
        if unknown := [f"'{name}'" for name in data if name not in _PROVIDERS]:
            known = ", ".join(sorted(_PROVIDERS))
            raise Refusal(
                f"{config} has providers that are not known: {', '.join(unknown)}. Choose from: {known}."
            )
        return {f"{name}_imported": _preset(name, params, config) for name, params in data.items()}


def _export(sweep: "Sweep", kind: str, folder: Path) -> list[Path]:
    import pandas as pd

    timestamp = f"{datetime.fromtimestamp(sweep.manifest.created_at, UTC):%Y-%m-%d %H:%M:%S}"
    files: dict[str, DataFrame] = {}
    summary = []
    for cell, trials in judged_by(sweep, *_JUDGES[kind]).items():
        trials = trials[trials["score"].notna()]
        if cell in sweep.withheld:
            trials = trials.assign(question=WITHHELD, gold=WITHHELD, answer=WITHHELD)
        rows, totals = _answers(trials) if kind == "simpleqa" else _documents(trials, sweep.manifest.name)
        if trials["repeat"].any():
            rows["repeat"] = trials["repeat"]
        files[_file_name(cell, kind, files)] = rows
        summary.append({"provider": cell, **totals, "timestamp": timestamp})
    if summary:
        files["summary.csv"] = pd.DataFrame(summary)
    for name, frame in files.items():
        write_csv(folder / name, frame)
    return [folder / name for name in files]


def _answers(trials: "DataFrame") -> "tuple[DataFrame, dict[str, Any]]":
    correct = trials["score"] == 1
    plain = correct.map({True: "CORRECT", False: "INCORRECT"}).mask(trials["answer"] == "", "NOT_ATTEMPTED")
    plain = plain.mask(trials["status"] == "vendor_error", "NOT_ATTEMPTED")
    rows = _common(trials).assign(
        reference_answer=trials["gold"],
        predicted_answer=trials["answer"],
        is_correct=correct,
        grade=trials["grade"].fillna(plain) if "grade" in trials else plain,
    )
    order = ["index", "question", "reference_answer", "predicted_answer", "is_correct", "grade"]
    accuracy = round(correct.mean(), 3) if _is_complete(trials) else None
    totals = {"accuracy": accuracy, "correct_count": correct.sum(), "total_count": len(trials)}
    return rows[[*order, "token_count", "token_avg"]].copy(), totals


def _documents(trials: "DataFrame", app_name: str) -> "tuple[DataFrame, dict[str, Any]]":
    relevant, documents = map(int, trials.reindex(columns=["relevant", "documents"]).sum())
    percentage = round(100 * relevant / documents, 2) if documents else 0
    totals = {
        "relevant_docs_percentage": percentage if _is_complete(trials) else None,
        "relevant_docs_count": relevant,
        "total_docs_count": documents,
        "app_name": app_name,
    }
    return _common(trials).assign(grade=trials["score"]), totals


def _common(trials: "DataFrame") -> "DataFrame":
    tokens, hits = trials["retrieved_tokens"], trials["hits"]
    rows = trials[["row", "question"]].rename(columns={"row": "index"})
    return rows.assign(
        token_count=tokens.round().astype("Int64"), token_avg=(tokens / hits.where(hits > 0)).round(1)
    )


def _is_complete(trials: "DataFrame") -> bool:
    """These files cannot say that a run was cut short, so such a cell's score is left empty."""
    return bool(trials["complete"].any())


def _file_name(cell: str, kind: str, taken: "dict[str, DataFrame]") -> str:
    stem = re.sub(r"[^a-z0-9]+", "_", cell.lower()).strip("_")[:100]
    name = f"{stem}_{kind}_results.csv"
    return f"{stem}_{len(taken) + 1}_{kind}_results.csv" if name in taken else name


def _preset(provider: str, given: object, config: Path) -> dict[str, Any]:
    given = {} if given is None else given
    if not isinstance(given, dict):
        raise Refusal(f"In {config}, '{provider}' should hold its parameters as an object, or {{}} for none.")
    params = {name: value for name, value in given.items() if not _SECRET.search(str(name))}
    for name in given.keys() - params.keys():
        log.warning("%s.%s looks like a key, and was left out. Keys go in the environment.", provider, name)
    if provider == "perplexity":
        log.warning(
            "Perplexity no longer supports the route that 'perplexity' used. If it fails, use vendor=sonar."
        )
    if provider == "tavily" and params.get("include_answer"):
        log.warning("To grade Tavily's own answer, as include_answer did, run with solver=direct.")
    own = {name: params.pop(name) for name in _GPTR_OPTIONS if provider == "gptr" and name in params}
    base, unset = _PROVIDERS[provider]
    if "config_path" in own:  # the settings in gptr_evals would win over that file's
        base, own = "gptr", {"report_type": "deep", "output": "context", "timeout_s": 1800, **own}
    return {"defaults": [base, "_self_"], **own, "params": dict.fromkeys(unset) | params}
