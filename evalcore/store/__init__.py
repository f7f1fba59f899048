"""The sweep folder: a manifest that says what was planned, and append-only records of what happened."""
