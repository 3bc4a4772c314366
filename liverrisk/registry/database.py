"""Open the registry, and hand out cursors and transactions."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

import duckdb
import pandas as pd

from liverrisk.records.errors import RefusedError
from liverrisk.registry.files import FileStore
from liverrisk.registry.migrate import migrate

_CONFIG: dict[str, Any] = {
    "memory_limit": "1GB",
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}


@dataclass
class Batch:
    """One transaction: all that one person recorded in one action."""

    cursor: duckdb.DuckDBPyConnection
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
        self._connection = _connect(path)
        self._write_lock = threading.RLock()
        try:
            migrate(self._connection, simulated=simulated)
        except BaseException:
            self._connection.close()
            raise
        self.simulated = bool(self.rows("SELECT simulated FROM about")[0][0])
        self.files = FileStore(self.cursor, self.transaction)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._write_lock:
            self._connection.close()

    def latest_batch(self) -> int:
        """It rises with every change to the facts, so it can key a cache."""
        return int(self.rows("SELECT coalesce(max(batch_id), 0) FROM batches")[0][0])

    def cursor(self) -> duckdb.DuckDBPyConnection:
        return self._connection.cursor()

    def rows(self, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
        with self.cursor() as cursor:
            return cursor.execute(sql, parameters).fetchall()

    def frame(self, sql: str, *parameters: object) -> pd.DataFrame:
        with self.cursor() as cursor:
            return cursor.execute(sql, parameters).df()

    @contextmanager
    def transaction(self) -> Iterator[duckdb.DuckDBPyConnection]:
        """For derived data. Closing the cursor rolls back whatever was not committed."""
        with self._write_lock, self.cursor() as cursor:
            cursor.begin()
            yield cursor
            cursor.commit()

    @contextmanager
    def batch(self, actor: str, source: str, *, is_import: bool = False) -> Iterator[Batch]:
        """For facts, which carry who recorded them and when."""
        with self.transaction() as cursor:
            batch = Batch(cursor, cursor.execute("SELECT nextval('batch_ids')").fetchall()[0][0])
            yield batch
            if batch.facts:
                now = datetime.now(UTC).replace(tzinfo=None)
                cursor.execute(
                    "INSERT INTO batches VALUES (?, ?, ?, ?, ?, ?)",
                    [batch.batch_id, now, actor, source, is_import, batch.facts],
                )


def _connect(path: Path) -> duckdb.DuckDBPyConnection:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # The prefix stops DuckDB from opening a CSV given by mistake as an in-memory database.
        # It would also end up in the default name of the folder that large queries spill to.
        config = _CONFIG | {"temp_directory": f"{path.resolve()}.tmp"}
        return duckdb.connect(f"duckdb:{path.resolve()}", config=config)
    except (duckdb.Error, OSError) as error:
        if any(sign in str(error) for sign in ("Conflicting lock", "already open", "being used")):
            raise RefusedError(
                f"The registry {path} is in use by another LiverRisk process, probably the "
                "dashboard. Stop it first, or do this from the dashboard."
            ) from error
        raise RefusedError(f"{path} cannot be opened as a registry: {error}") from error
