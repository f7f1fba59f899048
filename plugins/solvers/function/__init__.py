"""The user's agent as a Python function."""

from .solver import Function

__all__ = ["Function"]
