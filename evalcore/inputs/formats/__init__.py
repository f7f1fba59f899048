"""File formats: from a path to a table of text."""
