"""The page: templates, style and script put together as one file."""

import base64
import hashlib
import math
import re
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup

from evalcore.contracts.nested import flatten
from evalcore.report import tables
from evalcore.report.findings.analysis import Findings
from evalcore.report.render.html import race_chart, scales, scatter
from evalcore.report.render.html.explorer import explore
from evalcore.report.render.html.figures import MATRIX_CELLS, Figures
from evalcore.report.sharing import cell_config, command_text, shareable, value_text
from evalcore.results.sweep import Sweep
from evalcore.store.manifest import CellEntry
from evalcore.text import plural

TEMPLATES = Path(__file__).with_name("templates")
_LINE_WITHOUT_CODE = re.compile(r"^ *(//.*|/\*[^*]*\*/)?\n", re.MULTILINE)
_INDENT = re.compile(r"^ +", re.MULTILINE)  # one space stays, because it may be all that parts two words
_SCRIPTS = (
    "sorting",
    "printing",
    "elements",
    "words",
    "sheets",
    "address",
    "filters",
    "list",
    "transcripts",
    "explorer",
)


def render(findings: Findings) -> str:
    sweep = findings.sweep
    style = source("page.css") + source("explorer.css")
    script = "".join(source(f"scripts/{name}.js") for name in _SCRIPTS)
    links = {label: url for label, url in findings.links.items() if url.startswith(("http://", "https://"))}
    template = environment().get_template("page.html")
    return template.render(
        sweep=sweep,
        name=sweep.name,
        started=datetime.fromtimestamp(sweep.manifest.created_at, UTC),
        findings=findings,
        boards=[Figures(board) for board in findings.boards],
        explorer=explore(findings),
        links=links,
        commands=[command_text(arguments) for arguments in sweep.manifest.commands],
        configs=_config_sections(sweep),
        style=Markup(style),
        script=Markup(script),
        policy=content_security_policy(style, script),
    )


@cache
def source(name: str) -> str:
    """A template, style or script without its empty lines and comment lines, and with short indents."""
    text = (TEMPLATES / name).read_text(encoding="utf-8")
    return _INDENT.sub(" ", _LINE_WITHOUT_CODE.sub("", text))


@cache
def environment() -> Environment:
    jinja = Environment(
        loader=FunctionLoader(source),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_shareable,
    )
    jinja.filters |= {
        "milliseconds": tables.milliseconds,
        "money": scales.money_text,
        "p_value": tables.p_value,
        "percent": tables.percent,
        "plural": plural,
        "points": tables.points,
        "signed_interval": tables.signed_interval,
        "tick": scales.tick_text,
        "whole": tables.whole,
    }
    jinja.tests["known"] = lambda value: not pd.isna(value) and value != math.inf
    jinja.globals |= {
        "plot": scatter,
        "track": race_chart,
        "linear": scales.linear,
        "MATRIX_CELLS": MATRIX_CELLS,
    }
    return jinja


def _shareable(value: object) -> object:
    """Applied to all that a template prints, before it is escaped."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return shareable(value)
    return value


def content_security_policy(style: str, script: str) -> str:
    """The page may use its own style and script, and nothing else."""
    rules = [
        "default-src 'none'",
        f"style-src {_source_hash(style)}",
        f"script-src {_source_hash(script)}",
        "base-uri 'none'",
        "form-action 'none'",
    ]
    return "; ".join(rules)


def _source_hash(text: str) -> str:
    digest = hashlib.sha256(text.encode()).digest()
    return f"'sha256-{base64.b64encode(digest).decode()}'"


def _config_sections(sweep: Sweep) -> list[tuple[str, dict[str, str]]]:
    """The run's settings, what all cells share, and then the rest of each cell."""
    by_cell = {cell.label: _as_texts(_config_with_judges(cell)) for cell in sweep.manifest.cells}
    first, *others = by_cell.values()
    shared = {name: text for name, text in first.items() if all(other.get(name) == text for other in others)}
    sections = [("Settings", _as_texts(sweep.settings.model_dump(mode="json"))), ("Every cell", shared)]
    for label, config in by_cell.items():
        own = {name: text for name, text in config.items() if name not in shared}
        sections.append((label, own))
    return [(title, config) for title, config in sections if config]


def _config_with_judges(cell: CellEntry) -> dict[str, Any]:
    first, *others = cell.judges
    config = cell_config(cell) | {"judge": first.config}
    for judge in others:
        config[f"judge[{judge.label}]"] = judge.config
    return config


def _as_texts(config: dict[str, Any]) -> dict[str, str]:
    return {name: value_text(value) for name, value in flatten(config).items()}
