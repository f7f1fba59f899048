"""What a report says, as plain data: its sentences, caveats and tables."""
