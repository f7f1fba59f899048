"""Uploading a sweep's folder to Braintrust: an experiment for each cell, and a trace for each trial.

`live` starts `upload_process` beside a run. That and `evalcore push` use `upload`, which sends the `spans`
that `sent_log` does not hold yet, through `client`. Only `sdk` knows Braintrust's SDK.
"""
