"""The task explorer: the data that its script reads, and the addresses that lead into it."""
