"""`evalcore label`: a sheet of answers for a person to grade blind, and its way back into the folder."""
