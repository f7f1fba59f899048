"""Uploading a sweep's folder to Braintrust: an experiment for each cell, and a trace for each trial.

`live` runs beside a sweep. It and `evalcore push` use `upload`, which sends the `spans` that Braintrust does
not hold yet, through `client`.
"""
