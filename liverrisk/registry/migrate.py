"""Bring a registry's format up to date. Each numbered migration runs once."""

import hashlib
from pathlib import Path

import duckdb

from liverrisk.records.errors import RefusedError

_FOLDER = Path(__file__).parent
MIGRATIONS = sorted((_FOLDER / "migrations").glob("[0-9][0-9][0-9]_*.sql"))


def migrate(connection: duckdb.DuckDBPyConnection, version: int, *, simulated: bool) -> None:
    views = (_FOLDER / "views.sql").read_text(encoding="utf-8")
    # With nothing to change nothing is written, so a registry opens quickly, even on a full disk.
    stamp = hashlib.sha256(views.encode()).hexdigest()
    made = "FROM duckdb_views() WHERE view_name = 'current_patients' AND comment = ?"
    if version == len(MIGRATIONS) and connection.execute(made, [stamp]).fetchall():
        return
    connection.begin()
    connection.execute("CREATE TABLE IF NOT EXISTS migrations (version INTEGER NOT NULL)")
    for number, script in enumerate(MIGRATIONS[version:], start=version + 1):
        connection.execute(script.read_text(encoding="utf-8"))
        connection.execute("INSERT INTO migrations VALUES (?)", [number])
    if version == 0:
        connection.execute("INSERT INTO about VALUES (?)", [simulated])
    connection.execute(views)
    connection.execute(f"COMMENT ON VIEW current_patients IS '{stamp}'")
    connection.commit()
    # Replaying a schema change from the log after a crash can fail, so leave none there.
    connection.execute("CHECKPOINT")


def format_version(connection: duckdb.DuckDBPyConnection) -> int:
    """0 for a new file. Refuses any that this version cannot read."""
    tables = {name for (name,) in connection.execute("SHOW TABLES").fetchall()}
    if not tables:
        return 0
    if not {"migrations", "about"} <= tables:
        raise RefusedError("That file is a DuckDB database, but not a LiverRisk registry.")
    version = int(connection.execute("SELECT max(version) FROM migrations").fetchall()[0][0])
    if version > len(MIGRATIONS):
        raise RefusedError(
            f"This registry has format {version}, and this LiverRisk reads up to "
            f"{len(MIGRATIONS)}. It was left untouched: upgrade LiverRisk to open it."
        )
    return version
