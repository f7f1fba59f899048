"""Code that several solvers use. Each module or package beside this one is a solver."""
