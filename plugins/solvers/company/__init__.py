"""Company research: an agent, the profile that it returns, and a tool of its own."""

from .solver import CompanyResearch

__all__ = ["CompanyResearch"]
