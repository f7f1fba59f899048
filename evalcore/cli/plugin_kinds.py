"""Every kind of plugin, in the order in which commands list them."""

from evalcore.contracts.backend import Backend
from evalcore.contracts.judge import Judge
from evalcore.contracts.loader import Loader
from evalcore.contracts.options import Plugin
from evalcore.contracts.solver import Solver
from evalcore.report.exporter import Exporter

PLUGIN_KINDS: tuple[type[Plugin], ...] = (Backend, Loader, Solver, Judge, Exporter)
