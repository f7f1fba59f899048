"""Any MCP search server, described in a vendor's YAML file."""

from .backend import McpServer

__all__ = ["McpServer"]
