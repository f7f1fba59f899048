"""What changed from one sweep to another.

`matching.py` finds the same cell in two sweeps. `scores.py`, `config.py` and `flips.py` each make a table
from those matches, and `compare.py` puts them together for `evalcore compare`.
"""
