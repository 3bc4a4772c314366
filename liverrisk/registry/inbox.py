"""Which files of the inbox folder have been read, and what was wrong with them."""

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


def seen(registry: Registry) -> set[InboxFile]:
    """Without their problems, to compare with what is in the folder now."""
    found = registry.rows("SELECT path, size, modified_ns FROM inbox_files")
    return {InboxFile(*row) for row in found}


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
