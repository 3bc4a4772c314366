"""The errors that every layer may raise, and whose messages are shown to the user."""


class RefusedError(Exception):
    """Something cannot be done, and the message tells the user why."""


class StorageError(Exception):
    """The registry cannot be written just now. The input is not at fault, so it may be retried."""


class OvertakenByErasureError(StorageError):
    """Work that began before an erasure may not write. It can start afresh at once."""
