"""Any JSON search API, described in a vendor's YAML file."""

from .backend import HttpApi

__all__ = ["HttpApi"]
