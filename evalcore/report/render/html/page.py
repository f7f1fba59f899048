"""The page: templates, style and script put together as one file."""

import base64
import hashlib
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from evalcore.report import tables
from evalcore.report.config_text import cell_config, command_text, flatten, value_text, without_home
from evalcore.report.render.html import scales, scatter
from evalcore.report.render.html.explorer import explore
from evalcore.report.render.html.figures import MATRIX_CELLS, Figures
from evalcore.report.sweep import Sweep
from evalcore.store.manifest import CellEntry
from evalcore.text import plural, printable

TEMPLATES = Path(__file__).with_name("templates")


def render(sweep: Sweep) -> str:
    findings = sweep.findings
    cells = {cell.label: cell for cell in sweep.cells}
    boards = [Figures(board, [cells[label] for label in board.summary["cell"]]) for board in findings.boards]
    style, script = ((TEMPLATES / name).read_text(encoding="utf-8") for name in ("page.css", "page.js"))
    template = _environment().get_template("page.html")
    return template.render(
        sweep=sweep,
        name=sweep.manifest.name,
        started=datetime.fromtimestamp(sweep.manifest.created_at, UTC),
        findings=findings,
        boards=boards,
        explorer=explore(sweep, [board.cells for board in boards]),
        links={
            label: url for label, url in findings.links.items() if url.startswith(("http://", "https://"))
        },
        commands=[command_text(arguments) for arguments in sweep.manifest.commands],
        configs=_configs(sweep),
        style=Markup(style),
        script=Markup(script),
        policy=f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
        "base-uri 'none'; form-action 'none'",
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_shareable,
    )
    formats = (tables.percent, tables.points, tables.signed_interval, tables.p_value, tables.milliseconds)
    environment.filters |= {show.__name__: show for show in (*formats, tables.whole, plural)}
    environment.filters |= {"tick": scales.tick_text, "money": scales.money_text}
    environment.tests["known"] = lambda value: not pd.isna(value)
    environment.globals |= {"plot": scatter, "linear": scales.linear, "MATRIX_CELLS": MATRIX_CELLS}
    return environment


def _shareable(value: object) -> object:
    """Applied to all that a template prints, before it is escaped."""
    return (
        printable(without_home(value)) if isinstance(value, str) and not isinstance(value, Markup) else value
    )


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _configs(sweep: Sweep) -> list[tuple[str, dict[str, str]]]:
    """The run's settings, what all cells share, and then the rest of each cell."""
    cells = [(cell.label, _texts(_config(cell))) for cell in sweep.manifest.cells]
    shared = {key: text for key, text in cells[0][1].items() if all(c.get(key) == text for _, c in cells)}
    own = [(label, {key: text for key, text in c.items() if key not in shared}) for label, c in cells]
    parts = [("Settings", _texts(sweep.settings.model_dump(mode="json"))), ("Every cell", shared), *own]
    return [(title, config) for title, config in parts if config]


def _config(cell: CellEntry) -> dict[Any, Any]:
    judges = {
        "judge" if judge is cell.judges[0] else f"judge[{judge.label}]": judge.config for judge in cell.judges
    }
    return cell_config(cell) | judges


def _texts(config: dict[Any, Any]) -> dict[str, str]:
    return {key: value_text(value) for key, value in flatten(config).items()}
