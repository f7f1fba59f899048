"""The former name of `local.corpus`."""

from .local.corpus import read_corpus

__all__ = ["read_corpus"]
