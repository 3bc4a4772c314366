"""Ultrasound images: store them, and find them with what was measured on them."""

import datetime
import json
from collections.abc import Collection
from dataclasses import dataclass

import pandas as pd

from liverrisk.records.connections import PacsReference
from liverrisk.records.errors import RefusedError
from liverrisk.records.scans.ultrasound import (
    ImageId,
    other_organ_reason,
)
from liverrisk.records.scans.views import Viewpoint, ViewSource
from liverrisk.registry.database import Batch, Registry
from liverrisk.registry.facts.writing import PATIENT_GONE


@dataclass(frozen=True)
class ImageRow:
    """An ultrasound image to store: one pane of a file, which may show several side by side.

    With no `patient_id`, it waits to be matched to a patient. The `header_` fields are what the
    file itself says about its patient.
    """

    patient_id: str | None
    date: datetime.date
    sha256: str
    pane: int
    fingerprint: str
    file_name: str
    scanner: str | None = None
    mm_per_px: float | None = None
    viewpoint: Viewpoint | None = None
    view_source: ViewSource | None = None
    excluded: bool = False
    header_id: str | None = None
    header_name: str | None = None
    header_birth_date: datetime.date | None = None
    waiting_because: str | None = None
    study_uid: str | None = None
    series_uid: str | None = None
    instance_uid: str | None = None
    """With the two above, where the PACS has the file, if its bytes are not kept here."""


def owners(registry: Registry, fingerprints: Collection[str]) -> dict[str, str | None]:
    """The patient ID for each of these fingerprints that is stored; `None` if it is unmatched."""
    if not fingerprints:
        return {}
    return dict(
        registry.rows(
            f"""SELECT fingerprint, patient_id
                FROM current_images LEFT JOIN current_patients USING (patient_key)
                WHERE {may_have(registry, fingerprints)}
                    AND fingerprint IN (SELECT unnest(?::JSON::TEXT[]))""",
            json.dumps(list(fingerprints)),
        )
    )


def may_have(registry: Registry, fingerprints: Collection[str]) -> str:
    """An SQL condition on `images` that skips most of the rows with none of these fingerprints."""
    with registry.cursor() as cursor:
        return registry.fingerprint_index.narrowing(cursor, fingerprints)


def append(batch: Batch, rows: list[ImageRow]) -> None:
    """Store images as facts of this batch. Any files that are kept must be stored already."""
    if rows:
        frame = pd.DataFrame(map(vars, rows)).astype(
            dict.fromkeys(("viewpoint", "view_source", *PacsReference._fields), "string")
        )
        batch.cursor.register("new_images", frame)
        if batch.cursor.execute(
            """SELECT CAST(patient_id AS TEXT) FROM new_images WHERE patient_id IS NOT NULL
               EXCEPT SELECT patient_id FROM current_patients"""
        ).fetchall():
            raise RefusedError(PATIENT_GONE)
        batch.insert(
            """INSERT INTO images BY NAME
               SELECT nextval('fact_ids') AS fact_id, ? AS batch_id, p.patient_key,
                   new.* EXCLUDE (patient_id)
               FROM new_images new
               LEFT JOIN current_patients p ON p.patient_id = CAST(new.patient_id AS TEXT)""",
            batch.batch_id,
        )


def has_file(registry: Registry, patient_key: int, sha256: str) -> bool:
    """Whether a file is that of one of this patient's standing images."""
    query = "FROM current_images WHERE patient_key = ? AND sha256 = ? LIMIT 1"
    return bool(registry.rows(query, patient_key, sha256))


def standing_id(batch: Batch, patient_id: str, image: ImageId) -> int:
    """The fact id that one of a patient's images now has. Refused if it is no longer theirs."""
    found = batch.cursor.execute(
        """SELECT fact_id FROM current_images JOIN current_patients USING (patient_key)
           WHERE patient_id = ? AND sha256 = ? AND pane = ?""",
        [patient_id, *image],
    ).fetchall()
    if not found:
        raise RefusedError("That image is no longer in this patient's record. Nothing was saved.")
    return int(found[0][0])


def reading_stored_by(batch: Batch) -> int:
    """The fact id of the scan's reading that this batch has just stored."""
    query = "SELECT max(fact_id) FROM reports WHERE batch_id = ?"
    return int(batch.cursor.execute(query, [batch.batch_id]).fetchall()[0][0])


def unmatched_images(registry: Registry) -> pd.DataFrame:
    """The images that wait to be matched to a patient, in the order they were stored."""
    return registry.frame(
        """SELECT fact_id, sha256, pane, fingerprint, file_name, date, header_id, header_name,
               header_birth_date, waiting_because
           FROM current_images WHERE patient_key IS NULL ORDER BY fact_id"""
    )


def unscored_files(registry: Registry, model_version: str) -> dict[str, int]:
    """The matched, stored files that this model version has yet to score, newest first.

    Each SHA-256 maps to a count of panes, up to the last one that is unscored.
    """
    found = registry.rows(
        """SELECT sha256, max(pane) + 1 FROM current_images
           ANTI JOIN (FROM measurements WHERE model_version = ?) USING (sha256, pane)
           WHERE patient_key IS NOT NULL AND instance_uid IS NULL
           GROUP BY sha256 ORDER BY max(fact_id) DESC""",
        model_version,
    )
    return dict(found)


def removed(registry: Registry, fingerprints: Collection[str]) -> set[str]:
    """Those of these fingerprints that were stored once, and no longer stand."""
    if not fingerprints:
        return set()
    found = registry.rows(
        f"""SELECT fingerprint FROM images WHERE {may_have(registry, fingerprints)}
                AND fingerprint IN (SELECT unnest(?::JSON::TEXT[]))""",
        json.dumps(list(fingerprints)),
    )
    return {fingerprint for (fingerprint,) in found} - owners(registry, fingerprints).keys()


def texture(registry: Registry, image: ImageId, model_version: str) -> list[float] | None:
    """An image's classical texture features. They are stored only if its file is not."""
    query = "SELECT texture FROM measurements WHERE sha256 = ? AND pane = ? AND model_version = ?"
    features: list[float] | None = registry.rows(query, *image, model_version)[0][0]
    return features


def outline(registry: Registry, sha256: str, pane: int, model_version: str) -> list[list[int]]:
    """The outline, in pixels, that this model version stored for a pane that it measured."""
    found = registry.rows(
        "SELECT outline_px FROM measurements WHERE sha256 = ? AND pane = ? AND model_version = ?",
        sha256,
        pane,
        model_version,
    )
    return list(found[0][0])


def outlines(
    registry: Registry, patient_key: int, days: list[datetime.date], model_version: str
) -> dict[ImageId, list[list[int]]]:
    """What `outline` gives, for each of a patient's images of these days that has one."""
    found = registry.rows(
        """SELECT sha256, pane, outline_px FROM measurements
           SEMI JOIN (FROM current_images WHERE patient_key = ? AND list_contains(?, date))
               USING (sha256, pane)
           WHERE model_version = ? AND outline_px IS NOT NULL""",
        patient_key,
        days,
        model_version,
    )
    return {ImageId(sha256, pane): outline_px for sha256, pane, outline_px in found}


def recently_scanned(registry: Registry, day: datetime.date, patients: int) -> list[int]:
    """The keys of the patients with the latest ultrasound images up to `day`, at most this many."""
    found = registry.rows(
        """SELECT patient_key FROM current_images WHERE patient_key IS NOT NULL AND date <= ?
           GROUP BY patient_key ORDER BY max(date) DESC, patient_key LIMIT ?""",
        day,
        patients,
    )
    return [key for (key,) in found]


def patients_of_several_scanners(registry: Registry) -> list[int]:
    """The keys of the patients who have ultrasound images from more than one scanner."""
    found = registry.rows(
        """SELECT patient_key FROM current_images WHERE patient_key IS NOT NULL
           GROUP BY patient_key HAVING min(scanner) < max(scanner)"""
    )
    return [key for (key,) in found]


def unassessed_images(
    registry: Registry, batch_id: int, model_version: str
) -> list[tuple[str, str]]:
    """File names and reasons, for a batch's images that were kept but have no score that counts."""
    found = registry.rows(
        """SELECT DISTINCT file_name, reason, other_organ, doubt
           FROM current_images JOIN measurements USING (sha256, pane)
           WHERE batch_id = ? AND model_version = ? AND (reason IS NOT NULL
               OR coalesce(other_organ, doubt) IS NOT NULL AND NOT is_vouched_for(view_source))
           ORDER BY ALL""",
        batch_id,
        model_version,
    )
    return [
        (name, other_organ_reason(organ) if organ else reason or doubt)
        for name, reason, organ, doubt in found
    ]
