"""Code that several backends use. Each module or package beside this one is a backend."""
