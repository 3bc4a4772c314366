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
from liverrisk.records.admin import Occasion
from liverrisk.records.errors import OvertakenByErasureError, RefusedError
from liverrisk.registry.storage import backups, migrate
from liverrisk.registry.storage.connection import Connection, Cursor, check_room, log_of
from liverrisk.registry.storage.copying import discard, partial_of
from liverrisk.registry.storage.files import FileStore
from liverrisk.registry.storage.hash_index import HashIndex


@dataclass
class Batch:
    """One transaction: all that one person recorded in one action."""

    cursor: Cursor
    batch_id: int
    facts: int = 0
    """How many new rows it has stored."""
    repeats: int = 0
    """How many facts it brought that were stored already."""

    @property
    def is_recorded(self) -> bool:
        """Whether it stored or repeated anything. Otherwise it leaves no trace."""
        return bool(self.facts or self.repeats)

    def insert(self, sql: str, *parameters: object) -> int:
        """Run an INSERT, and return how many rows it added."""
        added = int(self.cursor.execute(sql, parameters).fetchall()[0][0])
        self.facts += added
        return added

    def note_repeats(self, sql: str, *parameters: object) -> None:
        """Run an INSERT that notes repeats, which do not count as new facts."""
        self.repeats += int(self.cursor.execute(sql, parameters).fetchall()[0][0])

    def column_types(self, table: str) -> dict[str, str]:
        """The SQL type of each of a table's columns, by name."""
        return {
            name: kind for name, kind, *_ in self.cursor.execute(f"DESCRIBE {table}").fetchall()
        }


class Registry:
    """An open registry: the DuckDB file that holds all of a clinic's records and files.

    One process owns the file, and its threads share this object. Leaving a `with` block closes it.
    """

    def __init__(self, path: Path, *, create: bool = True, simulated: bool = False) -> None:
        """Open the file, creating it if `create` allows, and upgrade an older format.

        `simulated` applies only when the file is created; it can never change afterwards.
        """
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
        self.state_token: object | None = object()
        """While this stays the same object, so does all the data. `None` while it is changing."""
        self._swaps, self._thread = 0, threading.local()
        try:
            self._upgrade(simulated=simulated)
        except BaseException:
            self.connection.close(untouched=True)
            raise
        self.simulated = bool(self.rows("SELECT simulated FROM about")[0][0])
        self.files = FileStore(
            self.cursor, self.transaction_with_room, self.connection.shrink_cache
        )
        self.fingerprint_index = HashIndex("images", "fingerprint", rising="fact_id")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self.write_lock:
            self.connection.close()

    def latest_batch(self) -> int:
        """The id of the latest batch, or 0 if there is none."""
        return int(self.rows("SELECT coalesce(max(batch_id), 0) FROM batches")[0][0])

    def cursor(self) -> AbstractContextManager[Cursor]:
        """A cursor for reading, to use in a `with` block. Write with `batch` or `transaction`."""
        if not hasattr(self._thread, "swaps"):
            self.start_afresh()
        return self.connection.cursor()

    def start_afresh(self) -> None:
        """Declare that this thread holds nothing that it read earlier.

        After an erasure, a thread that was already reading cannot write until it has called this.
        """
        self._thread.swaps = self._swaps

    def swap(self, replacement: Path) -> None:
        """Put another file in the registry's place, as the last step of an erasure.

        Other threads must then call `start_afresh` before they write.
        """
        with self.write_lock:
            try:
                with self._changing():
                    self.connection.swap(replacement)
            finally:
                self.files.index.forget()
                self.fingerprint_index.forget()
            self._swaps += 1
            self.start_afresh()

    def rows(self, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
        """Run a query, and return its rows as tuples."""
        with self.cursor() as cursor:
            return cursor.execute(sql, parameters).fetchall()

    def frame(self, sql: str, *parameters: object) -> pd.DataFrame:
        """Run a query, and return its rows as a data frame."""
        with self.cursor() as cursor:
            return cursor.execute(sql, parameters).df()

    @contextmanager
    def transaction(self) -> Iterator[Cursor]:
        """Open a write transaction for data that needs no author, such as derived rows.

        It holds the write lock, and commits when the block ends. An error rolls it back, since
        closing the cursor drops whatever was not committed.
        """
        with self.write_lock, self.cursor() as cursor:
            # Work that began before an erasure could write that patient back.
            if self._thread.swaps != self._swaps:
                raise OvertakenByErasureError(
                    "A patient was erased meanwhile, so this stopped. Try again."
                )
            cursor.begin()
            yield cursor
            with self._changing():
                cursor.commit()

    @contextmanager
    def batch(self, actor: Actor, source: str, *, is_import: bool = False) -> Iterator[Batch]:
        """Open a write transaction for facts, and record who made it and when.

        `source` says for the access log what was done or imported. A viewer is refused.
        """
        actor.require(Role.CLINICIAN)
        with self.transaction_with_room() as cursor:
            batch = Batch(cursor, cursor.execute("SELECT nextval('batch_ids')").fetchall()[0][0])
            yield batch
            if batch.is_recorded:
                cursor.execute(
                    "INSERT INTO batches VALUES (?, ?, ?, ?, ?, ?)",
                    [batch.batch_id, utc_now(), actor.name, source, is_import, batch.facts],
                )

    def is_being_written(self) -> bool:
        """Whether another thread is in the middle of a write, such as an import."""
        if not self.write_lock.acquire(blocking=False):
            return True
        self.write_lock.release()
        return False

    @contextmanager
    def rehearsal(self) -> Iterator[Batch]:
        """A batch that is always rolled back, for showing exactly what a change would do."""
        with self.write_lock, self.cursor() as cursor:
            cursor.begin()
            (last,) = cursor.execute("SELECT coalesce(max(batch_id), 0) FROM batches").fetchall()[0]
            yield Batch(cursor, last + 1)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        self.state_token = None
        try:
            yield
        finally:  # A commit can fail after it has reached the log.
            self.state_token = object()

    def transaction_with_room(self) -> AbstractContextManager[Cursor]:
        """As `transaction`, for new records, which are refused when the disk is nearly full."""
        check_room(self.connection.path.parent)
        return self.transaction()

    def _upgrade(self, *, simulated: bool) -> None:
        """Make the file private to its owner and migrate it, backing up an older format first."""
        path = self.connection.path
        with self.cursor() as cursor:
            version = migrate.format_version(cursor)
        for own in (path, log_of(path)):  # Such as one that was copied here.
            if own.exists() and own.stat().st_mode & 0o077:
                own.chmod(0o600)
        discard(partial_of(path))
        if 0 < version < max(migrate.MIGRATIONS):
            backups.write(self.connection, backups.new_path(path, Occasion.UPGRADE))
        with self.cursor() as cursor:
            migrate.migrate(cursor, version, simulated=simulated)


def utc_now() -> datetime:
    """The present time in UTC, with no zone attached, which is how the registry keeps times."""
    return datetime.now(UTC).replace(tzinfo=None)
