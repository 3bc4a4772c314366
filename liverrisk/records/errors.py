class RefusedError(Exception):
    """Something cannot be done. The message tells the user why, and what to do instead."""
