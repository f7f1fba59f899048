"""A sweep's folder as pandas frames."""
