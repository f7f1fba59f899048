# Your own agent as a Python function of (question, tools).
plugin: function
function: null  # FILE.py:NAME or MODULE:NAME
folder: .       # in which it runs
