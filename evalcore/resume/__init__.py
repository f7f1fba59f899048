"""A plan set against a folder: which cells match, what is left to do, and what that will cost."""
