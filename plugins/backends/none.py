"""The baseline: no search, so the model answers from memory."""

from evalcore import Backend


class NoSearch(Backend):
    pass
