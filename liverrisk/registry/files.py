"""Original files, stored inside the registry and found by their SHA-256.

DuckDB rewrites a growing table of large values at every checkpoint, so one table would take
minutes and gigabytes. Files go on "shelves" instead: small uncompressed tables, each filled once.
A large file is cut into chunks and may run over several shelves.
"""

import hashlib
import io
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import IO

import duckdb

SHELF_BYTES = 30_000_000
CHUNK_BYTES = 2_000_000


class FileStore:
    def __init__(
        self,
        cursor: Callable[[], AbstractContextManager[duckdb.DuckDBPyConnection]],
        transaction: Callable[[], AbstractContextManager[duckdb.DuckDBPyConnection]],
    ) -> None:
        self._cursor = cursor
        self._transaction = transaction

    def put(self, stream: IO[bytes]) -> str:
        """Commit the bytes and return their SHA-256. Safe to repeat, or to retry after a crash."""
        digest, size = hashlib.sha256(), 0
        while chunk := stream.read(CHUNK_BYTES):
            digest.update(chunk)
            size += len(chunk)
        sha256 = digest.hexdigest()
        stored = -1
        while stored < size:
            with self._transaction() as cursor:
                stored = _continue_storing(cursor, sha256, stream, size)
        return sha256

    def put_bytes(self, data: bytes) -> str:
        return self.put(io.BytesIO(data))

    def get(self, sha256: str) -> bytes:
        with self._cursor() as cursor:
            shelves = cursor.execute(
                "SELECT shelf FROM files WHERE sha256 = ? ORDER BY shelf", [sha256]
            ).fetchall()
            data = b"".join(
                chunk
                for (shelf,) in shelves
                for (chunk,) in cursor.execute(
                    f"SELECT chunk FROM shelf_{shelf:d} WHERE sha256 = ? ORDER BY start", [sha256]
                ).fetchall()
            )
        if hashlib.sha256(data).hexdigest() != sha256:
            raise OSError(f"Stored file {sha256} is missing or damaged.")
        return data


def _continue_storing(
    cursor: duckdb.DuckDBPyConnection, sha256: str, stream: IO[bytes], size: int
) -> int:
    """Fill the last shelf with the next part of the file; return how much of it is now stored."""
    start, shelf, used = cursor.execute(
        """SELECT coalesce(sum(size) FILTER (sha256 = ?), 0), coalesce(max(shelf), 0),
                  coalesce(sum(size) FILTER (shelf = (SELECT max(shelf) FROM files)), 0)
           FROM files""",
        [sha256],
    ).fetchall()[0]
    if start == size:
        return size
    if shelf == 0 or used >= SHELF_BYTES:
        shelf, used = shelf + 1, 0
        cursor.execute(
            f"""CREATE TABLE IF NOT EXISTS shelf_{shelf:d} (
                sha256 TEXT, start BIGINT, chunk BLOB USING COMPRESSION uncompressed)"""
        )
    end: int = start
    stream.seek(start)
    while end < size and used + end - start < SHELF_BYTES:
        chunk = stream.read(CHUNK_BYTES)
        if not chunk:
            raise OSError("The file became shorter while it was being stored.")
        cursor.execute(f"INSERT INTO shelf_{shelf:d} VALUES (?, ?, ?)", [sha256, end, chunk])
        end += len(chunk)
    cursor.execute("INSERT INTO files VALUES (?, ?, ?)", [sha256, shelf, end - start])
    return end
