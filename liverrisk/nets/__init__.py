"""Network definitions and their weight files."""
