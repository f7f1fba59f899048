"""HTTP for vendors and models: pooled connections, and the session that one try is given."""
