"""One module for each command, with a Typer function named `command`."""
