"""What changed from one sweep to another.

`matching.py` finds the same cell in two sweeps, and sets a cell against its earlier runs. `scores.py`,
`service.py`, `config.py` and `flips.py` each make a table from those. `watch.py` says what got worse, and
whether that fails a gate. `compare.py` and `trend.py` put it together for the two commands.
"""
