"""One call made well: connections, limits, retries, timing, prices and redaction."""
