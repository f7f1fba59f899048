"""The former name of `company.subdomain`."""

from .company.subdomain import host_of

__all__ = ["host_of"]
