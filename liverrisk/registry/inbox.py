"""Which files of the inbox folder have been read, and what was wrong with them."""

import hashlib
import os
from dataclasses import astuple, dataclass

import pandas as pd

from liverrisk.registry.database import Registry


@dataclass(frozen=True)
class InboxFile:
    path: str
    size: int
    modified_ns: int
    problems: int = 0
    first_problem: str | None = None


def unread(registry: Registry, files: set[InboxFile]) -> set[InboxFile]:
    """A path that named an erased patient is known by its hash alone."""
    seen = set(registry.rows("SELECT path, size, modified_ns FROM inbox_files"))

    def is_seen(file: InboxFile) -> bool:
        return (file.path, file.size, file.modified_ns) in seen or (
            hashlib.sha256(os.fsencode(file.path)).hexdigest(),
            file.size,
            file.modified_ns,
        ) in seen

    return {file for file in files if not is_seen(file)}


def with_problems(registry: Registry) -> list[InboxFile]:
    return [
        InboxFile(*row)
        for row in registry.rows("FROM inbox_files WHERE problems > 0 ORDER BY path")
    ]


def record(registry: Registry, files: list[InboxFile]) -> None:
    with registry.transaction() as cursor:
        cursor.register("files_read", pd.DataFrame(map(astuple, files)).add_prefix("c"))
        cursor.execute("DELETE FROM inbox_files WHERE path IN (SELECT c0 FROM files_read)")
        cursor.execute("INSERT INTO inbox_files FROM files_read")


def forget(registry: Registry, paths: list[str]) -> None:
    """So that they are read again."""
    with registry.transaction() as cursor:
        cursor.execute("DELETE FROM inbox_files WHERE path IN (SELECT unnest(?))", [paths])
