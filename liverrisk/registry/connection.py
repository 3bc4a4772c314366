"""The one connection to a DuckDB file, which outlasts a full disk and a swap of the file."""

import errno
import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb

from liverrisk.records.errors import RefusedError, StorageError

Cursor = duckdb.DuckDBPyConnection

RESERVE_BYTES = 20_000_000
"""New records stop here, which leaves room to audit who reads the old ones."""
_CONFIG: dict[str, Any] = {
    "memory_limit": "1GB",
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}
_NO_ROOM = (
    *map(os.strerror, (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)),
    "not enough space",
    "max_temp_directory_size",
)
_DISK_FULL = "The disk is full. Earlier records are safe. Free some space, then try again."


class InUseError(RefusedError):
    """Another process has the file."""


class Connection:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self._duckdb: Cursor | None = connect(self.path)
        self._idle, self._cursors, self._failed = threading.Condition(), 0, False

    def close(self, *, untouched: bool = False) -> None:
        if self._duckdb:
            if untouched and not self._failed:
                self._duckdb.execute("PRAGMA disable_checkpoint_on_shutdown")
            self._duckdb.close()
            self._duckdb = None

    @contextmanager
    def cursor(self) -> Iterator[Cursor]:
        with self._idle:
            if self._failed and not self._cursors:
                self.close()
                self._duckdb, self._failed = connect(self.path), False
            if self._duckdb is None:
                raise StorageError("The registry is closed.")
            self._cursors += 1
        try:
            with self._duckdb.cursor() as cursor:
                yield cursor
        except duckdb.Error as error:
            # After a failed checkpoint DuckDB answers nothing until it has replayed its log.
            self._failed |= isinstance(error, duckdb.FatalException)
            _raise_if_full(error)
            raise
        finally:
            with self._idle:
                self._cursors -= 1
                self._idle.notify_all()

    def swap(self, replacement: Path) -> None:
        """For the holder of the write lock. Queries that are running finish first."""
        with self._idle:
            self._idle.wait_for(lambda: not self._cursors)
            with self.cursor() as cursor:
                cursor.execute("CHECKPOINT")  # The old file's log must not meet the new file.
            self.close()
            self._failed = True  # So the next cursor opens whichever file is then there.
            shutil.rmtree(_spill_folder(self.path), ignore_errors=True)
            replacement.replace(self.path)
            self._duckdb, self._failed = connect(self.path), False


def connect(path: Path, *, read_only: bool = False) -> Cursor:
    try:
        if not read_only:
            path.parent.mkdir(parents=True, exist_ok=True)
        # The prefix stops DuckDB from opening a CSV given by mistake as an in-memory database.
        # It would also end up in the default name of the folder that large queries spill to.
        config = _CONFIG | {"temp_directory": str(_spill_folder(path))}
        return duckdb.connect(f"duckdb:{path.resolve()}", read_only=read_only, config=config)
    except (duckdb.Error, OSError) as error:
        _raise_if_full(error)
        if any(sign in str(error) for sign in ("Conflicting lock", "already open", "being used")):
            raise InUseError(
                f"The registry {path} is in use by another LiverRisk process, probably the "
                "dashboard. Stop it first, or do this from the dashboard."
            ) from error
        raise RefusedError(f"{path} cannot be opened as a registry: {error}") from error


def log_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.wal")


def check_room(folder: Path, needed_bytes: int = 0) -> None:
    free_bytes, needed_bytes = shutil.disk_usage(folder).free, needed_bytes + RESERVE_BYTES
    if free_bytes < needed_bytes:
        raise StorageError(
            f"The disk is too full: this needs {needed_bytes / 1e6:,.0f} MB in {folder}, and "
            f"{free_bytes / 1e6:,.0f} MB is free. Earlier records are safe. Free some space, then "
            "try again."
        )


def _spill_folder(path: Path) -> Path:
    return Path(f"{path.resolve()}.tmp")


def _raise_if_full(error: Exception) -> None:
    if any(sign in str(error) for sign in _NO_ROOM):
        raise StorageError(_DISK_FULL) from error
