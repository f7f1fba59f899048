"""The former name of `company.profile`."""

from .company.profile import LABELS, as_label

__all__ = ["LABELS", "as_label"]
