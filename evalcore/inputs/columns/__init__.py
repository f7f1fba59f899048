"""The roles of columns: from a table to tasks."""
