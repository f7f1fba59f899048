"""`cli/exchange.py` imports the sweep from here."""

from evalcore.results.sweep import Sweep as Sweep
