"""The hospital's other systems, and the studies that its PACS holds."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import NamedTuple

from liverrisk.records.imports.identity import Claim


class Connection(StrEnum):
    """A link to another system. The first two are *feeds*: that system sends unasked."""

    DICOM = "dicom"
    HL7 = "hl7"
    PACS = "pacs"
    CLUSTER = "cluster"


class PacsReference(NamedTuple):
    """The UIDs by which a PACS finds one file."""

    study_uid: str
    series_uid: str
    instance_uid: str


@dataclass(frozen=True)
class PacsStudy:
    """A study as a PACS lists it. A PACS need not give its date, modalities or number of files."""

    study_uid: str
    claim: Claim
    day: date | None
    description: str
    modalities: frozenset[str]
    """DICOM's codes, such as "US"."""
    files: int | None
