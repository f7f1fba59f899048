"""Find out which web-search API your LLM agent should use.

The names here, and `evalcore.testing`, are the whole public interface. They load on first use, so that
the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evalcore.api import load as load
    from evalcore.api import run as run
    from evalcore.calls.chat import complete as complete
    from evalcore.calls.chat import prepare as prepare
    from evalcore.contracts.backend import Backend as Backend
    from evalcore.contracts.backend import Http as Http
    from evalcore.contracts.backend import Response as Response
    from evalcore.contracts.backend import Variables as Variables
    from evalcore.contracts.budget import Budget as Budget
    from evalcore.contracts.budget import Effort as Effort
    from evalcore.contracts.data import Exporter as Exporter
    from evalcore.contracts.data import Loader as Loader
    from evalcore.contracts.judge import Case as Case
    from evalcore.contracts.judge import Judge as Judge
    from evalcore.contracts.judge import ModelJudge as ModelJudge
    from evalcore.contracts.model import Model as Model
    from evalcore.contracts.options import Options as Options
    from evalcore.contracts.options import fill as fill
    from evalcore.contracts.price import Price as Price
    from evalcore.contracts.solver import Episode as Episode
    from evalcore.contracts.solver import Solver as Solver
    from evalcore.errors import BudgetSpent as BudgetSpent
    from evalcore.errors import CallError as CallError
    from evalcore.errors import Fault as Fault
    from evalcore.errors import Refusal as Refusal
    from evalcore.inputs.documents import read_data as read_data
    from evalcore.inputs.files import read_text as read_text
    from evalcore.inputs.questions import Columns as Columns
    from evalcore.inputs.reader import read_table as read_table
    from evalcore.inputs.table import Table as Table
    from evalcore.records import Call as Call
    from evalcore.records import Grade as Grade
    from evalcore.records import Hit as Hit
    from evalcore.records import Message as Message
    from evalcore.records import Reply as Reply
    from evalcore.records import Solution as Solution
    from evalcore.records import Task as Task
    from evalcore.report.spreadsheet import write_csv as write_csv
    from evalcore.report.sweep import Sweep as Sweep
    from evalcore.text import contains_phrase as contains_phrase
    from evalcore.text import words as words

_MODULES = {
    "api": "load run",
    "calls.chat": "complete prepare",
    "contracts.backend": "Backend Http Response Variables",
    "contracts.budget": "Budget Effort",
    "contracts.data": "Exporter Loader",
    "contracts.judge": "Case Judge ModelJudge",
    "contracts.model": "Model",
    "contracts.options": "Options fill",
    "contracts.price": "Price",
    "contracts.solver": "Episode Solver",
    "errors": "BudgetSpent CallError Fault Refusal",
    "inputs.documents": "read_data",
    "inputs.files": "read_text",
    "inputs.questions": "Columns",
    "inputs.reader": "read_table",
    "inputs.table": "Table",
    "records": "Call Grade Hit Message Reply Solution Task",
    "report.spreadsheet": "write_csv",
    "report.sweep": "Sweep",
    "text": "contains_phrase words",
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}

if not TYPE_CHECKING:  # a type checker must not take every misspelt name for a lazy one
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'evalcore' has no attribute {name!r}")
        return getattr(import_module(f"evalcore.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
