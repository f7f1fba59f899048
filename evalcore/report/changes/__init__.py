"""What changed from one sweep to another: `evalcore trend`, and `evalcore compare`, a trend of two."""
