"""Undo a merge, sending each record to the patient under whose ID it came."""

from dataclasses import dataclass
from datetime import datetime

from liverrisk.records.errors import RefusedError
from liverrisk.registry.database import Batch, Registry
from liverrisk.registry.facts.writing import FILED
from liverrisk.registry.identity.arrivals import SAME_FACT
from liverrisk.registry.identity.refiling import refile
from liverrisk.registry.storage.connection import Cursor

_IMPORTED_ROWS = (
    "details",
    "labs",
    "reports",
    "biopsies",
    "outcomes",
    "diagnoses",
    "endoscopies",
    "appointments",
)


@dataclass(frozen=True)
class Merge:
    """A merge of a duplicate patient into the record that was kept. `batch_id` is its id."""

    batch_id: int
    recorded_at: datetime
    duplicate_id: str
    kept_id: str


@dataclass(frozen=True)
class AddedSince:
    """Counts of the standing records that were added after a merge."""

    returning: int
    """Those that go back: they came under the duplicate's ID, or correct or report on one that did.
    """
    staying: int
    """Those that stay, because they came under the kept ID."""
    unknown: int
    """Those that stay because their ID is unknown: typed, or imported before IDs were noted."""


def merges(registry: Registry) -> list[Merge]:
    """The merges that can be undone, newest first."""
    found = registry.rows(
        """SELECT m.batch_id, recorded_at, old.patient_id, kept.patient_id
           FROM current_merges m JOIN batches USING (batch_id)
           JOIN patients old ON old.patient_key = m.patient_key
           JOIN current_patients kept ON kept.patient_key = into_key ORDER BY 1 DESC"""
    )
    return [Merge(*row) for row in found]


def added_since(registry: Registry, merge_id: int) -> AddedSince:
    """Count the records added since a merge, by where undoing it would send them."""
    with registry.cursor() as cursor:
        _, kept = _sort_out(cursor, merge_id)
        (counts,) = cursor.execute(
            f"""SELECT count(*) FILTER (returns), count(*) FILTER (NOT returns AND arrived),
                    count(*) FILTER (NOT returns AND NOT arrived)
                FROM (
                    SELECT fact_id IN (FROM going_back) AS returns,
                        fact_id IN (SELECT fact_id FROM carried) AS arrived
                    FROM ({FILED}) f
                    WHERE patient_key = ? AND batch_id > ? AND stands(f.fact_id, f.batch_id))""",
            [kept, merge_id],
        ).fetchall()
    return AddedSince(*counts)


def unmerge(batch: Batch, merge_id: int, reason: str) -> None:
    """Undo a merge, and give the duplicate its own records back.

    A record that came under both IDs ends up with both patients.
    """
    duplicate, kept = _sort_out(batch.cursor, merge_id)
    refile(batch, kept, duplicate, "fact_id IN (FROM going_back)")
    batch.insert("INSERT INTO withdrawals VALUES (?, ?, ?)", merge_id, batch.batch_id, reason)
    # An import that carried the other patient's ID holds that patient's copy, not the original.
    batch.cursor.execute(
        f"""CREATE OR REPLACE TEMP TABLE owed AS
                SELECT DISTINCT fact_id, batch_id,
                    if(for_duplicate, {duplicate:d}, {kept:d}) AS patient_key
                FROM carried WHERE for_duplicate <> (fact_id IN (FROM going_back));
            DELETE FROM repeats USING owed
                WHERE repeats.fact_id = owed.fact_id AND repeats.batch_id = owed.batch_id"""
    )
    for table in _IMPORTED_ROWS:
        _copy_owed(batch, table)


def _copy_owed(batch: Batch, table: str) -> None:
    """Give each patient a copy of the facts that came under their ID but are the other's."""
    # A list's row is stored with the name that the merged patient had, whichever it gave.
    not_a_name = "AND new.field <> 'name'" if table == "details" else ""
    pairs = f"""(
        SELECT f.* REPLACE (owed.batch_id AS batch_id, owed.patient_key AS patient_key)
        FROM current_{table} f JOIN owed USING (fact_id)) new"""
    same = f"current_{table} old ON old.patient_key = new.patient_key AND {SAME_FACT[table]}"
    batch.insert(
        f"""INSERT INTO {table} SELECT * REPLACE (nextval('fact_ids') AS fact_id) FROM (
                SELECT DISTINCT ON (fact_id) * FROM {pairs} ANTI JOIN {same}
                WHERE true {not_a_name} ORDER BY fact_id, batch_id)"""
    )
    batch.cursor.execute(
        f"""INSERT INTO repeats (fact_id, batch_id) SELECT DISTINCT old.fact_id, new.batch_id
            FROM {pairs} JOIN {same} WHERE old.batch_id <> new.batch_id"""
    )
    batch.cursor.execute(  # For undoing an earlier merge of either record.
        f"""INSERT INTO arrivals SELECT DISTINCT old.fact_id, a.batch_id, a.patient_key
            FROM {pairs} JOIN {same}
            JOIN arrivals a ON a.fact_id = new.fact_id AND a.batch_id = new.batch_id"""
    )


def _sort_out(cursor: Cursor, merge_id: int) -> tuple[int, int]:
    """Make the temporary tables `carried` and `going_back`. Returns the duplicate's and kept keys.

    `carried` has what imports have brought since, and whether under the duplicate's ID.
    """
    found = cursor.execute(
        """SELECT patient_key, into_key FROM current_merges
           WHERE batch_id = ? AND into_key IN (SELECT patient_key FROM current_patients)""",
        [merge_id],
    ).fetchall()
    if not found:
        raise RefusedError(
            "That merge has just been undone, or its patient has been merged again or erased. "
            "Nothing was changed."
        )
    ((duplicate, kept),) = found
    cursor.execute(
        f"""CREATE OR REPLACE TEMP TABLE carried AS
                WITH RECURSIVE parts AS (
                    SELECT {duplicate:d} AS patient_key
                    UNION SELECT m.patient_key FROM current_merges m
                        JOIN parts ON m.into_key = parts.patient_key)
                SELECT DISTINCT fact_id, a.batch_id, a.patient_key IN (FROM parts) AS for_duplicate,
                    a.batch_id = f.batch_id AS stored_it
                FROM arrivals a JOIN ({FILED}) f USING (fact_id)
                WHERE a.batch_id > {merge_id:d} AND f.patient_key = {kept:d}
                    AND (is_live(a.batch_id) OR a.batch_id = f.batch_id);
            CREATE OR REPLACE TEMP TABLE going_back AS
                SELECT fact_id FROM refilings WHERE batch_id = {merge_id:d}
                UNION SELECT fact_id FROM carried WHERE for_duplicate AND stored_it"""
    )
    _add_corrections(cursor)
    _add_work_on_studies(cursor, merge_id, kept)
    _add_corrections(cursor)
    # The ascites that a typed reading recorded.
    cursor.execute(
        """INSERT INTO going_back SELECT fact_id FROM details SEMI JOIN (
               FROM reports WHERE fact_id IN (FROM going_back) AND findings IS NOT NULL
           ) USING (batch_id, patient_key)"""
    )
    # Bookings, contacts and closures that are about nothing but these records.
    cursor.execute(
        """INSERT INTO going_back SELECT fact_id FROM (
               SELECT fact_id, unnest(json_extract(about, '$[*].fact_id'))::BIGINT AS about_id
               FROM actions WHERE patient_key = ? AND batch_id > ?)
           WHERE about_id IS NOT NULL GROUP BY fact_id
           HAVING bool_and(about_id IN (FROM going_back))""",
        [kept, merge_id],
    )
    return duplicate, kept


def _add_corrections(cursor: Cursor) -> None:
    """Add to `going_back` the corrections of the facts in it, and the corrections of those."""
    cursor.execute(
        """INSERT INTO going_back WITH RECURSIVE versions AS (
               FROM going_back
               UNION SELECT replaced_by FROM retractions JOIN versions USING (fact_id)
                   WHERE replaced_by IS NOT NULL)
           FROM versions EXCEPT FROM going_back"""
    )


def _add_work_on_studies(cursor: Cursor, merge_id: int, kept: int) -> None:
    """Add to `going_back` the readers' work on studies that are going back.

    A CT's outlines go with it, and so does a reading typed for a day whose scans all go.
    """
    cursor.execute(
        """INSERT INTO going_back
           SELECT fact_id FROM ct_choices SEMI JOIN (
               FROM ct_slices WHERE fact_id IN (FROM going_back)) USING (patient_key, study_uid)
           UNION SELECT fact_id FROM reports SEMI JOIN (
               SELECT date, modality FROM (
                   SELECT fact_id, patient_key, date, 'ultrasound' AS modality FROM current_images
                   UNION ALL SELECT fact_id, patient_key, date, modality FROM current_ct_slices)
               WHERE patient_key = $2 GROUP BY ALL HAVING bool_and(fact_id IN (FROM going_back))
           ) USING (date, modality)
           WHERE patient_key = $2 AND batch_id > $1
               AND batch_id IN (SELECT batch_id FROM batches WHERE NOT is_import)""",
        [merge_id, kept],
    )
