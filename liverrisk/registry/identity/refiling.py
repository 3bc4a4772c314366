"""Move facts to another patient, for a merge or a misfiled study.

The facts keep their ids and authors, and the registry records whose they were.
"""

from collections.abc import Sequence

from liverrisk.records.admin import FiledStudy
from liverrisk.records.facts.findings import Modality
from liverrisk.records.tables import FILED_TABLES
from liverrisk.registry.database import Batch, Registry
from liverrisk.registry.facts.writing import FILED, REPEATS, with_other_versions

_MERGED_ONCE = ("labs", "reports", "biopsies", "endoscopies", "outcomes", "treatments")


def merge(batch: Batch, duplicate: int, kept: int, *, enrolled_first: bool) -> None:
    """Merge the patient with the key `duplicate` into the one with the key `kept`.

    What both records hold is left standing once. Their clinical details must agree. With
    `enrolled_first`, the duplicate's date of enrolment replaces the kept record's.
    """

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
        counts = ""
        if table == "labs":
            counts = "AND (old.held_because IS NULL OR new.held_because IS NOT NULL)"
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
    refile(batch, duplicate, kept, "true")
    batch.insert("INSERT INTO merges VALUES (?, ?, ?)", duplicate, kept, batch.batch_id)


def studies(registry: Registry, patient_key: int) -> list[FiledStudy]:
    """A patient's ultrasound, CT and MRI studies, newest first."""
    found = registry.rows(
        """SELECT date, modality, study_uid, list((sha256, name) ORDER BY name) FROM (
               SELECT date, 'ultrasound' AS modality, NULL AS study_uid, sha256, file_name AS name
               FROM current_images WHERE patient_key = $1
               UNION SELECT date, modality, study_uid, sha256, '' FROM current_ct_slices
               WHERE patient_key = $1)
           GROUP BY ALL ORDER BY date DESC, study_uid""",
        patient_key,
    )
    return [FiledStudy(day, Modality(kind), uid, dict(files)) for day, kind, uid, files in found]


def move_study(
    batch: Batch, study: FiledStudy, report_ids: Sequence[int], from_key: int, to_key: int
) -> None:
    """Move a study and these reports to another patient, with each record's earlier versions."""
    report_ids = with_other_versions(batch, report_ids)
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
    refile(batch, from_key, to_key, f"fact_id IN ({', '.join(f'{each:d}' for (each,) in found)})")


def refile(batch: Batch, from_key: int, to_key: int, which: str) -> None:
    """Move those of one patient's facts for which the SQL condition `which` is true."""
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
    # Readings quote their reports, so none may stay behind. Those still wanted are made again.
    batch.cursor.execute("DELETE FROM report_readings WHERE patient_key = ?", [from_key])
    # A CT's analysis follows its slices, unless the other record has one of its own.
    left = """patient_key = $1
        AND study_uid NOT IN (SELECT study_uid FROM ct_slices WHERE patient_key = $1)"""
    batch.cursor.execute(
        f"""UPDATE ct_analyses SET patient_key = $2 WHERE {left}
            AND study_uid NOT IN (SELECT study_uid FROM ct_analyses WHERE patient_key = $2)""",
        [from_key, to_key],
    )
    batch.cursor.execute(f"DELETE FROM ct_analyses WHERE {left}", [from_key])
