# Your own agent as a program: the question is on standard input, and the answer on standard output.
plugin: command
run: null    # such as node agent.js
folder: .    # in which it runs
