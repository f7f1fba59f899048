"""Makes the built-in plugins importable as `evalcore.plugins.*`, in a checkout as in a wheel."""

from evalcore.bundled import bundled

__path__ = [str(bundled("plugins"))]
