"""The liver studies that the PACS has listed for each patient, and how far fetching has got.

A study is *due* until it has been fetched whole, and again if the PACS then lists more files of it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from liverrisk.records.facts.findings import Event
from liverrisk.registry.database import Registry, utc_now

MOST_ATTEMPTS = 3
_BETWEEN_ATTEMPTS = timedelta(hours=1)
_CURRENT = "pacs_studies JOIN current_patients USING (patient_key)"
_IS_DUE = "(fetched_files IS NULL OR coalesce(files > fetched_files, false))"
_IN_ARCHIVE = "is_ultrasound AND coalesce(date >= $1::DATE, true)"
_AT_RANDOM = "md5(patient_key::TEXT)"
"""An order of patients that is the same each time, and has nothing to do with who they are."""


@dataclass(frozen=True)
class ListedStudy:
    """One patient's liver study at the PACS."""

    patient_key: int
    study_uid: str
    day: date | None
    is_ultrasound: bool
    files: int | None
    doubt: str | None = None
    """Why it may be someone else's. It names no patient."""


_LISTED = "patient_key, study_uid, date, is_ultrasound, files, doubt"


def unlisted_patients(
    registry: Registry, since: datetime, *, living_only: bool
) -> list[tuple[int, str]]:
    """The key and ID of each patient about whom the PACS has not been asked since then."""
    return registry.rows(
        f"""SELECT patient_key, patient_id FROM current_patients
            ANTI JOIN (FROM pacs_listings WHERE listed_at >= $1) USING (patient_key)
            ANTI JOIN (FROM current_outcomes WHERE $2 AND event = '{Event.DEATH}')
                USING (patient_key)
            ORDER BY {_AT_RANDOM}""",
        since,
        living_only,
    )


def last_listed_at(registry: Registry) -> datetime | None:
    query = "SELECT max(listed_at) FROM pacs_listings WHERE failure IS NULL"
    listed_at: datetime | None = registry.rows(query)[0][0]
    return listed_at


def save_listing(
    registry: Registry, patient_key: int, studies: Sequence[ListedStudy], failure: str | None = None
) -> None:
    """Store what the PACS now lists for a patient. After a `failure`, the earlier list stays."""
    with registry.transaction() as cursor:
        cursor.execute("DELETE FROM pacs_listings WHERE patient_key = ?", [patient_key])
        cursor.execute(
            "INSERT INTO pacs_listings VALUES (?, ?, ?)", [patient_key, utc_now(), failure]
        )
        if failure:
            return
        query = f"SELECT {_LISTED} FROM pacs_studies WHERE patient_key = ?"
        before = {ListedStudy(*row) for row in cursor.execute(query, [patient_key]).fetchall()}
        for gone in {each.study_uid for each in before} - {each.study_uid for each in studies}:
            cursor.execute(
                "DELETE FROM pacs_studies WHERE patient_key = ? AND study_uid = ?",
                [patient_key, gone],
            )
        for each in set(studies) - before:
            cursor.execute(
                f"""MERGE INTO pacs_studies USING (VALUES (?, ?, ?::DATE, ?, ?::INT, ?::TEXT))
                        new({_LISTED}) USING (patient_key, study_uid)
                    WHEN MATCHED THEN UPDATE SET date = new.date, files = new.files,
                        is_ultrasound = new.is_ultrasound, doubt = new.doubt
                    WHEN NOT MATCHED THEN INSERT ({_LISTED}, attempts) VALUES (new.patient_key,
                        new.study_uid, new.date, new.is_ultrasound, new.files, new.doubt, 0)""",
                list(vars(each).values()),
            )


def due_in_archive(registry: Registry, since: date | None, most_patients: int) -> list[ListedStudy]:
    """The archive's next patients' studies. The patients are in random order."""
    found = registry.rows(
        f"""SELECT {_LISTED} FROM {_CURRENT}
            WHERE {_IN_ARCHIVE} AND {_IS_DUE} AND doubt IS NULL
                AND (attempts = 0 OR attempts < {MOST_ATTEMPTS} AND tried_at < $2)
            QUALIFY dense_rank() OVER (ORDER BY {_AT_RANDOM}) <= $3
            ORDER BY {_AT_RANDOM}, date, study_uid""",
        since,
        utc_now() - _BETWEEN_ATTEMPTS,
        most_patients,
    )
    return [ListedStudy(*row) for row in found]


def due_tonight(registry: Registry, since: date, started_at: datetime) -> list[ListedStudy]:
    """The due studies from that day on, which have not been tried since the night's start.

    One whose size the PACS does not give may have been growing, if it was fetched when new.
    """
    found = registry.rows(
        f"""SELECT {_LISTED} FROM {_CURRENT}
            WHERE date >= ? AND doubt IS NULL AND coalesce(tried_at < ?, true)
                AND ({_IS_DUE} OR files IS NULL AND tried_at < date + 2)
            ORDER BY date DESC, patient_key, study_uid""",
        since,
        started_at,
    )
    return [ListedStudy(*row) for row in found]


def note_attempt(registry: Registry, study: ListedStudy, files: int, failure: str | None) -> None:
    """Record that a study has been fetched and its `files` imported, or what went wrong."""
    with registry.transaction() as cursor:
        cursor.execute(
            """UPDATE pacs_studies SET tried_at = $3, failure = $4,
                   attempts = if($4::TEXT IS NULL, 0, attempts + 1),
                   fetched_files = if($4::TEXT IS NULL, $5, fetched_files)
               WHERE patient_key = $1 AND study_uid = $2""",
            [study.patient_key, study.study_uid, utc_now(), failure, study.files or files],
        )


def forget_failures(registry: Registry) -> None:
    """Make whatever has failed due again at once."""
    with registry.transaction() as cursor:
        cursor.execute(
            """UPDATE pacs_studies SET attempts = 0, failure = NULL, tried_at = NULL
                   WHERE failure IS NOT NULL;
               DELETE FROM pacs_listings WHERE failure IS NOT NULL"""
        )


def failures(registry: Registry) -> list[tuple[str, date | None, str]]:
    """The patient's ID, the study's date and the reason, for each search or fetch that failed."""
    return registry.rows(
        f"""SELECT patient_id, date, failure FROM {_CURRENT} WHERE failure IS NOT NULL
            UNION ALL SELECT patient_id, NULL, failure
            FROM pacs_listings JOIN current_patients USING (patient_key) WHERE failure IS NOT NULL
            ORDER BY 2 DESC NULLS FIRST, 1"""
    )


def doubts(registry: Registry, since: date | None) -> list[tuple[str, date | None, str]]:
    """The patient's ID, the date and the reason, for each study that is passed over."""
    return registry.rows(
        f"""SELECT patient_id, date, doubt FROM {_CURRENT}
            WHERE coalesce(date >= $1::DATE, true) AND {_IS_DUE} AND doubt IS NOT NULL
            ORDER BY 2 DESC, 1""",
        since,
    )


def fetched_studies(registry: Registry, patient_key: int) -> dict[str, bool]:
    """For each of a patient's studies that was fetched whole, by UID, whether they still have it.

    That is whether they have images of its day: a study may be withdrawn, moved or left unmatched.
    """
    found = registry.rows(
        f"""WITH days AS (
                SELECT date FROM current_images WHERE patient_key = $1
                UNION SELECT date FROM current_ct_slices WHERE patient_key = $1)
            SELECT study_uid, coalesce(date IN (FROM days), true)
            FROM pacs_studies WHERE patient_key = $1 AND NOT {_IS_DUE}""",
        patient_key,
    )
    return dict(found)


@dataclass(frozen=True)
class Holdings:
    """The archive's studies, without those that may be someone else's.

    Files are counted only for the studies whose size the PACS gave.
    """

    patients: int
    studies: int
    sized_studies: int
    files: int
    first_day: date | None
    studies_fetched: int
    studies_given_up: int
    recent_studies_left: int

    @property
    def is_sized(self) -> bool:
        """Whether `files` is of all the studies."""
        return self.sized_studies == self.studies

    @property
    def studies_left(self) -> int:
        return self.studies - self.studies_fetched - self.studies_given_up


def holdings(registry: Registry, since: date | None, recent_from: date) -> Holdings:
    """What the PACS has been found to hold, of studies from `since` on."""
    (row,) = registry.rows(
        f"""SELECT count(DISTINCT patient_key), count(*), count(files), coalesce(sum(files), 0),
                min(date), count(*) FILTER (NOT {_IS_DUE}),
                count(*) FILTER ({_IS_DUE} AND attempts >= {MOST_ATTEMPTS}),
                count(*) FILTER ({_IS_DUE} AND attempts < {MOST_ATTEMPTS} AND date >= $2)
            FROM {_CURRENT} WHERE {_IN_ARCHIVE} AND doubt IS NULL""",
        since,
        recent_from,
    )
    return Holdings(*row)
