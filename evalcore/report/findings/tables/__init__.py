"""The reports' tables, a module for each subject."""
