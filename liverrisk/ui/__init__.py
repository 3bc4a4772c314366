"""Page components, and the guard that every page calls."""
