"""The checks of `evalcore selftest`."""
