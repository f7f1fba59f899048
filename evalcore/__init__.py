"""Find out which web-search API your LLM agent should use.

The names in `__init__.pyi`, and `evalcore.testing`, are the whole public interface. They load on first use,
so that the command line starts quickly.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
