"""What an administrator works with: backups, erasures, and studies that can be moved."""

from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum
from pathlib import Path

from liverrisk.records.facts.findings import Modality
from liverrisk.records.imports.identity import keyed_hash


class Occasion(StrEnum):
    """Why a backup was made. It is part of the file's name."""

    SCHEDULED = "scheduled"
    REQUESTED = "requested"
    UPGRADE = "before-upgrade"
    RESTORE = "before-restore"


@dataclass(frozen=True)
class Backup:
    """One file in a registry's backup folder."""

    path: Path
    made_at: datetime
    occasion: Occasion
    size_bytes: int


@dataclass(frozen=True)
class Erasure:
    """The record that a patient was erased: when, by whom and why, with hashes of their IDs.

    `secret` is the key of those hashes. *Lifting* an erasure lets the IDs be used again.
    """

    erasure_id: str
    erased_at: datetime
    """In UTC."""
    actor: str
    reason: str
    secret: str
    id_hashes: list[str]
    only_keys: list[int] | None = None
    """The keys of the erased records, if only withdrawn ones were erased.

    Their ID then belongs to someone else, and is not barred.
    """
    lifted_at: datetime | None = None
    lifted_by: str | None = None
    lifted_because: str | None = None

    @property
    def bars_ids(self) -> bool:
        """Whether imports must still refuse the erased patient's IDs."""
        return self.only_keys is None and self.lifted_at is None

    def covers(self, alias_key: str) -> bool:
        """Whether this normalised ID or other number was one of the erased patient's."""
        return keyed_hash(self.secret, alias_key) in self.id_hashes


@dataclass(frozen=True)
class FiledStudy:
    """An ultrasound, CT or MRI that is stored under a patient, and can be moved to another."""

    date: date
    modality: Modality
    study_uid: str | None
    """A CT's or MRI's UID. `None` for an ultrasound, which is all of that day's images."""
    files: dict[str, str]
    """For each file's SHA-256, its name."""
