"""From overrides to validated cells and tasks, with every check that comes before spending."""
