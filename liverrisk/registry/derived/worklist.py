"""The stored worklist and risks: derived rows, brought up to date for the patients who changed."""

from dataclasses import astuple, dataclass
from datetime import date
from typing import Literal

import pandas as pd

from liverrisk.clinical.surveillance.steps import FINDINGS
from liverrisk.records.worklist import RISK_COLUMNS, Column, Filter, Order, RowKey
from liverrisk.registry.changed_patients import changed_patients
from liverrisk.registry.database import Registry

Table = Literal["worklist", "risks"]

_MATCHES = """compatible(loose_end, $1) AND list_has_any($2, marks) AND ($3 IS NULL OR owner = $3)
    AND (contains(lower(patient_id), $4) OR contains(lower(coalesce(name, '')), $4))"""
# Risks have different horizons, so they are compared as rates.
_RISK = "coalesce(-ln(1 - least(risk, 0.999)) / risk_years, last_amap_rate)"
_SORTED_BY = {
    Column.PATIENT: "lower(coalesce(name, patient_id))",
    Column.STEP: "urgency",
    Column.RISK: f"-{_RISK}",
    Column.OVERDUE: "due",
    Column.LAST_SCAN: "coalesce(last_scan, '-infinity')",
    Column.LAST_CONTACT: "coalesce(last_contact, '-infinity')",
    Column.BOOKING: "booked",
    Column.OWNER: "lower(owner)",
}


def _matching(order: Order) -> str:
    """SQL for a page of the rows that match, in order. $5 and $6 are its limit and offset."""
    findings = ", ".join(f"'{each}'" for each in FINDINGS)
    direction = "DESC" if order.is_reversed else "ASC"
    return f"""FROM worklist LEFT JOIN risks USING (patient_key) WHERE {_MATCHES}
        ORDER BY status NOT IN ({findings}), {_SORTED_BY[order.column]} {direction} NULLS LAST,
            urgency, {_RISK} DESC NULLS LAST, due, patient_id, subject
        LIMIT $5 OFFSET $6"""


def _parameters(wanted: Filter) -> tuple[object, ...]:
    """The values of $1 to $4 in the SQL condition `_MATCHES`."""
    marks = list(map(str, wanted.marks))
    return (wanted.loose_ends, marks, wanted.owner, wanted.search.strip().lower())


@dataclass(frozen=True)
class Stamp:
    """What the stored rows are up to date with. `batch_id` and `serial` are a `Position`'s."""

    day: date
    batch_id: int
    serial: int
    version: str


def stale_patients(registry: Registry, now: Stamp, table: Table = "worklist") -> list[int] | None:
    """The keys of the patients whose rows in `table` are out of date.

    `None` means everyone: on a new day, or after a change of policy or an erasure.
    """
    stamps = registry.rows(
        f"SELECT batch_id, serial FROM {table}_stamp WHERE day = ? AND version = ?",
        now.day,
        now.version,
    )
    if not stamps:
        return None
    ((batch_id, serial),) = stamps
    return changed_patients(registry, batch_id, serial)


def store(
    registry: Registry,
    rows: pd.DataFrame,
    patient_keys: list[int] | None,
    stamp: Stamp,
    table: Table = "worklist",
) -> None:
    """Replace these patients' rows in `table`, or everyone's if `patient_keys` is `None`."""
    with registry.transaction() as cursor:
        cursor.execute(
            f"DELETE FROM {table} WHERE $1 OR patient_key IN (SELECT unnest(CAST($2 AS "
            "INTEGER[])))",
            [patient_keys is None, str(patient_keys or [])],
        )
        if len(rows):
            cursor.register("fresh", rows)
            cursor.execute(f"INSERT INTO {table} BY NAME FROM fresh")
        cursor.execute(f"DELETE FROM {table}_stamp")
        cursor.execute(f"INSERT INTO {table}_stamp VALUES (?, ?, ?, ?)", astuple(stamp))


def rows(
    registry: Registry, wanted: Filter, most: int | None = None, skip: int = 0
) -> pd.DataFrame:
    """A page of the worklist rows that pass the filter, in its order.

    Findings are first in any order. Rows that tie go by status, and then by the highest risk.
    """
    sql = f"SELECT * EXCLUDE ({', '.join(RISK_COLUMNS)}) {_matching(wanted.order)}"
    return registry.frame(sql, *_parameters(wanted), most, skip)


def row_keys(registry: Registry, wanted: Filter, most: int) -> list[RowKey]:
    """The keys of the first rows that `rows` would give."""
    sql = f"SELECT patient_key, subject {_matching(wanted.order)}"
    return [RowKey(*each) for each in registry.rows(sql, *_parameters(wanted), most, 0)]


def counts(registry: Registry, wanted: Filter) -> dict[str | None, int]:
    """Count the rows that pass the filter, by mark. The total is under the key `None`."""
    found = registry.rows(
        f"""WITH matching AS (FROM worklist WHERE {_MATCHES})
            SELECT mark, count(*) FROM (SELECT unnest(marks) AS mark FROM matching) GROUP BY mark
            UNION ALL SELECT NULL, count(*) FROM matching""",
        *_parameters(wanted),
    )
    return dict(found)


def of_patients(registry: Registry, patient_ids: list[str]) -> pd.DataFrame:
    """Each of these patients' most urgent row, taken from the main list if they are on it."""
    return registry.frame(
        """SELECT DISTINCT ON (patient_key) * FROM worklist WHERE list_contains(?, patient_id)
           ORDER BY loose_end, urgency, due""",
        patient_ids,
    )


def stored_risks(registry: Registry, patient_keys: list[int]) -> pd.DataFrame:
    """The stored risks of those of these patients who have one."""
    return registry.frame(
        "FROM risks WHERE patient_key IN (SELECT unnest(?::INTEGER[]))", str(patient_keys)
    )


def owners(registry: Registry) -> list[str]:
    """The names of those who are responsible for any row of the worklist, sorted."""
    found = registry.rows("SELECT DISTINCT owner FROM worklist WHERE owner IS NOT NULL ORDER BY 1")
    return [owner for (owner,) in found]
