"""Which files of the inbox folder have been read."""

import hashlib
import os
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from liverrisk.registry.database import Registry


class InboxFile(NamedTuple):
    """One version of a file in the watched folder. A new size or time makes it a new file."""

    path: str
    size: int
    modified_ns: int

    @property
    def hash(self) -> str:
        """A hash of the path, size and time (not the contents), by which attempts are counted."""
        return hashlib.blake2b(ascii(tuple(self)).encode(), digest_size=16).hexdigest()

    @property
    def stored_path(self) -> str:
        """The path as the registry keeps it.

        A name in another character set is no valid text, and is kept as its hash.
        """
        return self.path if self.path.isprintable() else _hashed(self.path)


def unread(registry: Registry, files: set[InboxFile]) -> set[InboxFile]:
    """Those of the files that have not been read, or that have changed since.

    A path that named an erased patient is known by its hash alone.
    """
    seen = set(
        registry.rows(
            """SELECT path, size, modified_ns FROM inbox_files
               WHERE modified_ns IN (SELECT unnest(?::HUGEINT[]))""",
            str([file.modified_ns for file in files]),
        )
    )
    return {
        file
        for file in files
        if (file.path, file.size, file.modified_ns) not in seen
        and (_hashed(file.path), file.size, file.modified_ns) not in seen
    }


def finish(registry: Registry, files: Sequence[InboxFile]) -> None:
    """Mark these files as read."""
    rows = [(file.stored_path, file.size, file.modified_ns) for file in files]
    with registry.transaction() as cursor:
        cursor.register("files_read", pd.DataFrame(rows, columns=["path", "size", "modified_ns"]))
        cursor.execute(
            """DELETE FROM inbox_files WHERE path IN (SELECT path FROM files_read);
               INSERT INTO inbox_files FROM files_read"""
        )


def _hashed(path: str) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()
