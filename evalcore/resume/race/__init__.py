"""A folder's races, replayed from its stored scores. The engine and the reports both ask here."""
