"""The images whose original files were left in the PACS."""

import json
from collections.abc import Collection
from dataclasses import dataclass

from liverrisk.records.connections import PacsReference
from liverrisk.registry.database import Registry

_UNSCORED = """FROM current_images
    ANTI JOIN (FROM measurements WHERE model_version = $1) USING (sha256, pane)
    WHERE instance_uid IS NOT NULL AND patient_key IS NOT NULL"""
_COLUMNS = "sha256, fingerprint, max(pane) + 1, study_uid, series_uid, instance_uid"


@dataclass(frozen=True)
class LeftInPacs:
    """An ultrasound file that can be fetched again, and known by its fingerprint when it comes."""

    sha256: str
    fingerprint: str
    panes: int
    reference: PacsReference


def find(registry: Registry, sha256: str) -> LeftInPacs | None:
    query = (
        f"SELECT {_COLUMNS} FROM images WHERE sha256 = ? AND instance_uid IS NOT NULL GROUP BY ALL"
    )
    return next(iter(_files(registry, query, sha256)), None)


def any_other(registry: Registry, study_uids: Collection[str]) -> LeftInPacs | None:
    """One file at random, of a study that is not among these."""
    query = f"""SELECT {_COLUMNS} FROM (
        FROM current_images WHERE study_uid NOT IN (SELECT unnest(?::JSON::TEXT[]))
        ORDER BY random() LIMIT 1) GROUP BY ALL"""
    return next(iter(_files(registry, query, json.dumps(list(study_uids)))), None)


def count_unscored(registry: Registry, model_version: str) -> int:
    """How many such files this model version has yet to score."""
    return int(registry.rows(f"SELECT count(DISTINCT sha256) {_UNSCORED}", model_version)[0][0])


def unscored(registry: Registry, model_version: str, most: int) -> list[LeftInPacs]:
    """The next of those files, a patient's together, with the patients in random order."""
    return _files(
        registry,
        f"""SELECT {_COLUMNS} {_UNSCORED} GROUP BY ALL
            ORDER BY min(md5(patient_key::TEXT)), study_uid, series_uid LIMIT {most:d}""",
        model_version,
    )


def _files(registry: Registry, query: str, parameter: str) -> list[LeftInPacs]:
    return [
        LeftInPacs(sha256, fingerprint, panes, PacsReference(*uids))
        for sha256, fingerprint, panes, *uids in registry.rows(query, parameter)
    ]
