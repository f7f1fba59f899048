"""Full-text search on this machine."""

from .backend import Local

__all__ = ["Local"]
