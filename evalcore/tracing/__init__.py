"""Uploading a sweep's folder to Braintrust: an experiment for each cell, and a trace for each trial."""
