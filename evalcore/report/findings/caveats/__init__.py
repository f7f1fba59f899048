"""What a reader must know before trusting the tables, with a module for each subject."""
