"""One trial: the solver's episode, the log of its calls, and its judges."""
