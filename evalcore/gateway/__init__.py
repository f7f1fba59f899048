"""An episode served on loopback to a user's own agent: MCP, vendors' formats and model APIs."""
