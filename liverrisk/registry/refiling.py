"""Move facts to another patient. They keep their ids and authors, and where they were is kept."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime

from liverrisk.records.errors import RefusedError
from liverrisk.records.tables import FILED_TABLES
from liverrisk.registry.database import Batch, Registry
from liverrisk.registry.facts import FILED, REPEATS

_MERGED_ONCE = ("labs", "reports", "biopsies", "outcomes", "treatments")


@dataclass(frozen=True)
class Merge:
    batch_id: int
    recorded_at: datetime
    duplicate_id: str
    kept_id: str
    added_since: int
    """Records that an undoing would leave with the kept patient, whoever they were meant for."""


@dataclass(frozen=True)
class FiledStudy:
    date: date
    study_uid: str | None
    """A CT's. An ultrasound is all of that day's images."""
    files: dict[str, str]
    """For each file's SHA-256, its name."""


def merge(batch: Batch, duplicate: int, kept: int, *, enrolled_first: bool) -> None:
    """What both records hold is left standing once. Their clinical details must agree."""

    def retract(repeats: str) -> None:
        batch.insert(
            f"INSERT INTO retractions SELECT fact_id, $3, 'In both merged records', NULL {repeats}",
            duplicate,
            kept,
            batch.batch_id,
        )

    def known(key: str) -> str:
        return f"SELECT field FROM latest_details WHERE patient_key = {key} AND value IS NOT NULL"

    for table in _MERGED_ONCE:
        counts = "AND (old.held_because IS NULL OR new.held_because IS NOT NULL)" * (
            table == "labs"
        )
        retract(
            f"""FROM current_{table} new WHERE patient_key = $1 AND EXISTS (
                    FROM current_{table} old WHERE old.patient_key = $2 AND old.date = new.date
                        AND {REPEATS[table]} {counts})"""
        )
    if enrolled_first:
        retract("FROM current_details WHERE $1 > 0 AND patient_key = $2 AND field = 'enrolled'")
    # A record that no longer knows a detail gives way, with the values that it once had.
    for unknowing, knowing in (("$1", "$2"), ("$2", "$1")):
        retract(
            f"""FROM current_details WHERE patient_key = {unknowing}
                    AND field IN ({known(knowing)}) AND field NOT IN ({known(unknowing)})"""
        )
    retract(
        """FROM current_details WHERE patient_key = $1 AND date IS NULL AND field IN (
               SELECT field FROM current_details WHERE patient_key = $2 AND date IS NULL)"""
    )
    _refile(batch, duplicate, kept, "true")
    batch.insert("INSERT INTO merges VALUES (?, ?, ?)", duplicate, kept, batch.batch_id)


def merges(registry: Registry) -> list[Merge]:
    """Those that can be undone, newest first."""
    found = registry.rows(
        f"""SELECT m.batch_id, recorded_at, old.patient_id, kept.patient_id, (
               SELECT count(*) FROM ({FILED}) f WHERE f.patient_key = into_key
                   AND f.batch_id > m.batch_id AND stands(f.fact_id, f.batch_id))
           FROM current_merges m JOIN batches USING (batch_id)
           JOIN patients old ON old.patient_key = m.patient_key
           JOIN current_patients kept ON kept.patient_key = into_key ORDER BY 1 DESC"""
    )
    return [Merge(*row) for row in found]


def unmerge(batch: Batch, merge_id: int, reason: str) -> None:
    """Corrections made since go back with the facts that they corrected."""
    found = batch.cursor.execute(
        """SELECT patient_key, into_key FROM current_merges
           WHERE batch_id = ? AND into_key IN (SELECT patient_key FROM current_patients)""",
        [merge_id],
    ).fetchall()
    if not found:
        raise RefusedError("Someone has just changed these records. Look again, then retry.")
    ((duplicate, kept),) = found
    moved = f"""fact_id IN (
        WITH RECURSIVE moved AS (
            SELECT fact_id FROM refilings WHERE batch_id = {merge_id:d}
            UNION SELECT coalesce(replaced_by, typed.fact_id)
                FROM retractions r JOIN moved USING (fact_id)
                LEFT JOIN ({FILED}) typed ON replaced_by IS NULL AND typed.batch_id = r.batch_id)
        FROM moved)"""
    _refile(batch, kept, duplicate, moved)
    batch.insert("INSERT INTO withdrawals VALUES (?, ?, ?)", merge_id, batch.batch_id, reason)


def studies(registry: Registry, patient_key: int) -> list[FiledStudy]:
    """Newest first."""
    found = registry.rows(
        """SELECT date, study_uid, list((sha256, name) ORDER BY name) FROM (
               SELECT date, NULL AS study_uid, sha256, file_name AS name FROM current_images
               WHERE patient_key = $1
               UNION SELECT date, study_uid, sha256, '' FROM current_ct_slices
               WHERE patient_key = $1)
           GROUP BY ALL ORDER BY date DESC, study_uid""",
        patient_key,
    )
    return [FiledStudy(day, uid, dict(files)) for day, uid, files in found]


def move_study(
    batch: Batch, study: FiledStudy, report_ids: Sequence[int], from_key: int, to_key: int
) -> None:
    """With the earlier versions of each record."""
    reports = (
        f"FROM reports WHERE fact_id IN ({', '.join(f'{each:d}' for each in (0, *report_ids))})"
    )
    found = batch.cursor.execute(
        f"""SELECT fact_id FROM images
            WHERE $3::TEXT IS NULL AND patient_key = $1 AND date = $2 AND list_contains($4, sha256)
            UNION SELECT fact_id FROM ct_slices WHERE patient_key = $1 AND study_uid = $3
            UNION SELECT fact_id FROM ct_choices WHERE patient_key = $1 AND study_uid = $3
            UNION SELECT fact_id FROM reports r
                SEMI JOIN ({reports}) USING (patient_key, date, modality)
                WHERE NOT stands(r.fact_id, r.batch_id)
            UNION SELECT fact_id {reports}""",
        [from_key, study.date, study.study_uid, list(study.files)],
    ).fetchall()
    _refile(batch, from_key, to_key, f"fact_id IN ({', '.join(f'{each:d}' for (each,) in found)})")


def _refile(batch: Batch, from_key: int, to_key: int, which: str) -> None:
    batch.insert(
        f"""INSERT INTO refilings SELECT fact_id, $1, $2, $3 FROM ({FILED})
            WHERE patient_key = $2 AND {which}""",
        batch.batch_id,
        from_key,
        to_key,
    )
    for table in FILED_TABLES:
        batch.cursor.execute(
            f"""UPDATE {table} SET patient_key = $3 WHERE patient_key = $2
                AND fact_id IN (SELECT fact_id FROM refilings WHERE batch_id = $1)""",
            [batch.batch_id, from_key, to_key],
        )
    # A CT's analysis follows its slices, unless the other record has one of its own.
    left = """patient_key = $1
        AND study_uid NOT IN (SELECT study_uid FROM ct_slices WHERE patient_key = $1)"""
    batch.cursor.execute(
        f"""UPDATE ct_analyses SET patient_key = $2 WHERE {left}
            AND study_uid NOT IN (SELECT study_uid FROM ct_analyses WHERE patient_key = $2)""",
        [from_key, to_key],
    )
    batch.cursor.execute(f"DELETE FROM ct_analyses WHERE {left}", [from_key])
