"""A command becomes cells, which are set against the folder. What is left to do is planned minus stored."""
