"""One derived row for each patient and time origin, to filter and count without leaving DuckDB."""

from collections.abc import Mapping
from datetime import date

import pandas as pd

from liverrisk.records.cohort import FIELDS, TODAYS, Filters, Selection
from liverrisk.registry import worklist
from liverrisk.registry.database import Registry


def stamp(registry: Registry, version: str) -> tuple[date, int] | None:
    """The day and the batch that the rows are up to date with."""
    found = registry.rows("SELECT day, batch_id FROM cohort_stamp WHERE version = ?", version)
    return (found[0][0], found[0][1]) if found else None


def stale_patients(registry: Registry, since_batch: int) -> list[int] | None:
    """Those whose facts changed, or whose images were still being scored. `None` is everyone."""
    changed = worklist.changed_patients(registry, since_batch)
    waiting = registry.rows("SELECT DISTINCT patient_key FROM cohort WHERE unscored")
    return None if changed is None else sorted({*changed, *(key for (key,) in waiting)})


def store(
    registry: Registry,
    rows: pd.DataFrame,
    patient_keys: list[int] | None,
    states: Mapping[str, int],
    *stamped: object,
) -> None:
    """Replace these patients' rows, or everyone's. `states` has each worklist status's band."""
    with registry.transaction() as cursor:
        cursor.register("fresh", rows)
        if patient_keys is None:
            cursor.execute("CREATE OR REPLACE TABLE cohort AS FROM fresh ORDER BY origin")
        elif patient_keys:
            cursor.register("stale", pd.DataFrame({"patient_key": patient_keys}))
            cursor.execute("DELETE FROM cohort WHERE patient_key IN (FROM stale)")
            cursor.execute("INSERT INTO cohort BY NAME FROM fresh")
        cursor.register(
            "states", pd.DataFrame({"status": list(states), "band": list(states.values())})
        )
        cursor.execute(
            f"""UPDATE cohort SET {TODAYS}_band = now.band FROM (
                    SELECT patient_key, min(band) AS band FROM worklist JOIN states USING (status)
                    GROUP BY ALL) now
                WHERE cohort.patient_key = now.patient_key AND {TODAYS}_band <> now.band"""
        )
        cursor.execute("DELETE FROM cohort_stamp")
        cursor.execute("INSERT INTO cohort_stamp VALUES (?, ?, ?)", stamped)


def counts(registry: Registry, selection: Selection) -> dict[str, dict[str, int]]:
    """For each field's bands, the patients that every other field's filter lets through."""
    filters = {name: bands for name, bands in selection.filters.items() if bands}
    bits = {name: 1 << place for place, name in enumerate(filters)}
    misses = " + ".join(
        [
            "0",
            *(
                f"{bit} * (NOT {_kept({name: filters[name]})})::INTEGER"
                for name, bit in bits.items()
            ),
        ]
    )
    # One count over every field's bands is quicker than a histogram for each field.
    starts = {name: 1000 * place for place, name in enumerate(FIELDS)}
    cells = ", ".join(f"{start} + {name}_band" for name, start in starts.items())
    found = registry.rows(
        f"""SELECT misses, cell, count(*) FROM (
                SELECT {misses} AS misses, unnest([{cells}]) AS cell FROM cohort
                WHERE origin = ? AND {selection.endpoint.name}_excluded = ''
                    AND bit_count(misses) <= 1)
            GROUP BY ALL""",
        str(selection.origin),
    )
    patients = {(missed, cell): count for missed, cell, count in found}
    return {
        name: {
            band: sum(patients.get((missed, cell), 0) for missed in {0, bits.get(name, 0)})
            for cell, band in enumerate(FIELDS[name].bands, start)
        }
        for name, start in starts.items()
    }


def rows(registry: Registry, selection: Selection) -> pd.DataFrame:
    """With the endpoint's `years`, `event`, and `excluded`, which is a reason or empty."""
    endpoint = selection.endpoint.name
    return registry.frame(
        f"""SELECT *, {endpoint}_years AS years, {endpoint}_event AS event,
                {endpoint}_excluded AS excluded
            FROM cohort WHERE origin = ? AND {_kept(selection.filters)} ORDER BY patient_id""",
        str(selection.origin),
    )


def _kept(filters: Filters) -> str:
    """Only positions in `FIELDS` reach the SQL."""
    conditions = [
        f"{name}_band IN "
        f"(-1{''.join(f', {at}' for at, band in enumerate(own.bands) if band in filters[name])})"
        for name, own in FIELDS.items()
        if filters.get(name)
    ]
    return f"({' AND '.join(conditions) or 'true'})"
