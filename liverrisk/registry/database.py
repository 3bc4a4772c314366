"""Open the registry, and hand out cursors and transactions."""

import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

import pandas as pd

from liverrisk.records.access import Actor, Role
from liverrisk.records.errors import RefusedError, StorageError
from liverrisk.registry import backups, migrate
from liverrisk.registry.connection import Connection, Cursor, check_room, log_of
from liverrisk.registry.copying import discard, partial_of
from liverrisk.registry.files import FileStore


@dataclass
class Batch:
    """One transaction: all that one person recorded in one action."""

    cursor: Cursor
    batch_id: int
    facts: int = 0

    def insert(self, sql: str, *parameters: object) -> int:
        """Run an INSERT, and return how many rows it added."""
        added = int(self.cursor.execute(sql, parameters).fetchall()[0][0])
        self.facts += added
        return added


class Registry:
    """One process owns the file. Its threads share this object."""

    def __init__(self, path: Path, *, create: bool = True, simulated: bool = False) -> None:
        """`simulated` applies only when the file is created; it can never change afterwards."""
        if not create and not path.exists():
            raise RefusedError(
                f"There is no registry at {path}. Check --db, or create one with `liverrisk "
                "import`."
            )
        # DuckDB creates its log and spill files whenever it likes, and they hold patient data too.
        os.umask(0o077)
        self.path = path
        self.connection = Connection(path)
        self.write_lock = threading.RLock()
        self._swaps, self._thread = 0, threading.local()
        try:
            self._upgrade(simulated=simulated)
        except BaseException:
            self.connection.close(untouched=True)
            raise
        self.simulated = bool(self.rows("SELECT simulated FROM about")[0][0])
        self.files = FileStore(self.cursor, self._transaction_with_room)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self.write_lock:
            self.connection.close()

    def latest_batch(self) -> int:
        """It rises with every change to the facts, so it can key a cache."""
        return int(self.rows("SELECT coalesce(max(batch_id), 0) FROM batches")[0][0])

    def cursor(self) -> AbstractContextManager[Cursor]:
        if not hasattr(self._thread, "swaps"):
            self.start_afresh()
        return self.connection.cursor()

    def start_afresh(self) -> None:
        """This thread holds nothing that it read earlier, so it may write after an erasure."""
        self._thread.swaps = self._swaps

    def swap(self, replacement: Path) -> None:
        with self.write_lock:
            self.connection.swap(replacement)
            self._swaps += 1
            self.start_afresh()

    def rows(self, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
        with self.cursor() as cursor:
            return cursor.execute(sql, parameters).fetchall()

    def frame(self, sql: str, *parameters: object) -> pd.DataFrame:
        with self.cursor() as cursor:
            return cursor.execute(sql, parameters).df()

    @contextmanager
    def transaction(self) -> Iterator[Cursor]:
        """For derived data. Closing the cursor rolls back whatever was not committed."""
        with self.write_lock, self.cursor() as cursor:
            # Work that began before an erasure could write that patient back.
            if self._thread.swaps != self._swaps:
                raise StorageError("A patient was erased meanwhile, so this stopped. Try again.")
            cursor.begin()
            yield cursor
            cursor.commit()

    @contextmanager
    def batch(self, actor: Actor, source: str, *, is_import: bool = False) -> Iterator[Batch]:
        """For facts, which carry who recorded them and when. A viewer records none."""
        actor.require(Role.CLINICIAN)
        with self._transaction_with_room() as cursor:
            batch = Batch(cursor, cursor.execute("SELECT nextval('batch_ids')").fetchall()[0][0])
            yield batch
            if batch.facts:
                cursor.execute(
                    "INSERT INTO batches VALUES (?, ?, ?, ?, ?, ?)",
                    [batch.batch_id, utc_now(), actor.name, source, is_import, batch.facts],
                )

    def _transaction_with_room(self) -> AbstractContextManager[Cursor]:
        check_room(self.connection.path.parent)
        return self.transaction()

    def _upgrade(self, *, simulated: bool) -> None:
        path = self.connection.path
        with self.cursor() as cursor:
            version = migrate.format_version(cursor)
        for own in (path, log_of(path)):  # Such as one that was copied here.
            if own.exists() and own.stat().st_mode & 0o077:
                own.chmod(0o600)
        discard(partial_of(path))
        if 0 < version < len(migrate.MIGRATIONS):
            backups.write(self.connection, backups.new_path(path, backups.Occasion.UPGRADE))
        with self.cursor() as cursor:
            migrate.migrate(cursor, version, simulated=simulated)


def utc_now() -> datetime:
    """As the registry keeps times: with no zone."""
    return datetime.now(UTC).replace(tzinfo=None)
