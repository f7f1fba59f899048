"""Tables, statistics and pages, built from the store alone."""
