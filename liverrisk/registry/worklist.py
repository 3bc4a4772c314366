"""The stored worklist: derived rows, brought up to date for the patients whose facts changed."""

from dataclasses import dataclass
from datetime import date

import pandas as pd

from liverrisk.records.tables import FACT_TABLES
from liverrisk.registry.database import Registry

_MATCHES = """compatible(loose_end, $1) AND list_has_any($2, marks) AND ($3 IS NULL OR owner = $3)
    AND (contains(lower(patient_id), $4) OR contains(lower(coalesce(name, '')), $4))"""


@dataclass(frozen=True)
class Filter:
    marks: tuple[str, ...]
    """A row's marks are its status, and "missed booking" or "has a note" where those apply too."""
    search: str = ""
    owner: str | None = None
    loose_ends: bool | None = False
    """`None` takes the main list and the loose ends together."""

    @property
    def parameters(self) -> tuple[object, ...]:
        return (
            self.loose_ends,
            list(map(str, self.marks)),
            self.owner,
            self.search.strip().lower(),
        )


def stale_patients(registry: Registry, day: date, version: str) -> list[int] | None:
    """`None` if everyone is: on a new day, or after a withdrawal or a change of policy."""
    stamp = registry.rows(
        "SELECT batch_id FROM worklist_stamp WHERE day = ? AND version = ?", day, version
    )
    if not stamp:
        return None
    return changed_patients(registry, stamp[0][0])


def changed_patients(registry: Registry, since: int) -> list[int] | None:
    """After that batch. `None` if a withdrawal or a refiling may have changed anyone."""
    if since == registry.latest_batch():
        return []
    sweeping = ("withdrawals", "merges", "refilings", "erasures")
    if any(registry.rows(f"FROM {each} WHERE batch_id > ? LIMIT 1", since) for each in sweeping):
        return None
    changed = " UNION ".join(
        f"""SELECT patient_key FROM {table} WHERE batch_id > $1
            UNION SELECT patient_key FROM {table}
            WHERE fact_id IN (SELECT fact_id FROM retractions WHERE batch_id > $1)"""
        for table in FACT_TABLES
    )
    found = registry.rows(
        f"{changed} UNION SELECT patient_key FROM patients WHERE batch_id > $1", since
    )
    return [key for (key,) in found if key is not None]


def store(
    registry: Registry,
    rows: pd.DataFrame,
    patient_keys: list[int] | None,
    day: date,
    batch_id: int,
    version: str,
) -> None:
    """Replace these patients' rows, or everyone's."""
    with registry.transaction() as cursor:
        cursor.execute(
            "DELETE FROM worklist WHERE $1 OR patient_key IN (SELECT unnest(CAST($2 AS "
            "INTEGER[])))",
            [patient_keys is None, str(patient_keys or [])],
        )
        if len(rows):
            cursor.register("fresh", rows)
            cursor.execute("INSERT INTO worklist BY NAME FROM fresh")
        cursor.execute("DELETE FROM worklist_stamp")
        cursor.execute("INSERT INTO worklist_stamp VALUES (?, ?, ?)", [day, batch_id, version])


def rows(
    registry: Registry, wanted: Filter, most: int | None = None, skip: int = 0
) -> pd.DataFrame:
    return registry.frame(
        f"FROM worklist WHERE {_MATCHES} ORDER BY urgency, due, patient_id LIMIT $5 OFFSET $6",
        *wanted.parameters,
        most,
        skip,
    )


def counts(registry: Registry, wanted: Filter) -> dict[str | None, int]:
    """By mark, and in all under `None`."""
    found = registry.rows(
        f"""WITH matching AS (FROM worklist WHERE {_MATCHES})
            SELECT mark, count(*) FROM (SELECT unnest(marks) AS mark FROM matching) GROUP BY mark
            UNION ALL SELECT NULL, count(*) FROM matching""",
        *wanted.parameters,
    )
    return dict(found)


def of_patients(registry: Registry, patient_ids: list[str]) -> pd.DataFrame:
    return registry.frame(
        """SELECT DISTINCT ON (patient_key) * FROM worklist WHERE list_contains(?, patient_id)
           ORDER BY loose_end, urgency, due""",
        patient_ids,
    )


def owners(registry: Registry) -> list[str]:
    found = registry.rows("SELECT DISTINCT owner FROM worklist WHERE owner IS NOT NULL ORDER BY 1")
    return [owner for (owner,) in found]
