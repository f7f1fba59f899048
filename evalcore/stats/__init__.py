"""Statistics, as pure functions of numbers. A new method is a module here, with its simulation as a test."""
