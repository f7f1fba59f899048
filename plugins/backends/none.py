"""The baseline: no search, so the model answers from memory."""

from evalcore import Backend


class NoSearch(Backend):
    incidental = frozenset({"params"})  # so that sweeping the vendors' fields leaves one baseline
    in_process = True
