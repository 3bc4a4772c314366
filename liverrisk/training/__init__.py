"""Public data to the files in models/, with their evaluation."""
