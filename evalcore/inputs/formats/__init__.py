"""The path by which the label sheet imports its reader."""
