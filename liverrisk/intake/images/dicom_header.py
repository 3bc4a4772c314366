"""What a DICOM file says about its patient, date, scanner and view."""

import hashlib
import re
from collections.abc import Iterable
from datetime import date
from typing import IO

from pydicom import Dataset, dcmread

from liverrisk.intake.cells.text import as_text
from liverrisk.intake.identity.names import is_anonymised
from liverrisk.intake.images.image_file import ImageHeader
from liverrisk.intake.images.view_text import viewpoint_in
from liverrisk.records.connections import PacsReference
from liverrisk.records.facts.patient import Sex
from liverrisk.records.imports.identity import Identifier
from liverrisk.records.scans.organs import Turn

LARGEST_LOADED_BYTES = 1_000_000
"""A larger value, such as a scanner's private raw data, stays in the file unless it is used."""


def read_tags(stream: IO[bytes]) -> Dataset:
    """What comes before a DICOM file's pixels.

    Files with no preamble exist, so none is required. Junk is then read as a dataset too.
    """
    return dcmread(stream, LARGEST_LOADED_BYTES, stop_before_pixels=True, force=True)


def header_of(dataset: Dataset, pixels: Iterable[bytes]) -> ImageHeader:
    """Read a DICOM dataset's header. `pixels` are bytes to hash into its fingerprint."""

    def text(keyword: str) -> str:
        return as_text(str(dataset.get(keyword) or "").replace("^", " "))

    # The UID alone is not enough: some anonymisers give every image the same one.
    fingerprint = hashlib.sha256(text("SOPInstanceUID").encode())
    for part in pixels:
        fingerprint.update(part)
    dates = (_date(text(keyword)) for keyword in ("StudyDate", "AcquisitionDate", "ContentDate"))
    uids = [text(f"{level}InstanceUID") for level in ("Study", "Series", "SOP")]
    return ImageHeader(
        fingerprint.hexdigest(),
        is_dicom=True,
        patient_id=as_text(str(dataset.get("PatientID") or "")) or None,
        patient_name=text("PatientName") or None,
        birth_date=_date(text("PatientBirthDate")),
        sex={"M": Sex.MALE, "F": Sex.FEMALE}.get(text("PatientSex")),
        day=next(filter(None, dates), None),
        viewpoint=viewpoint_in(text("ViewName"))
        or viewpoint_in(text("ImageComments"))
        or viewpoint_in(text("SeriesDescription"), of_series=True),
        scanner=f"{text('Manufacturer')} {text('ManufacturerModelName')}".strip() or None,
        identifiers=_identifiers(dataset),
        anonymised=text("PatientIdentityRemoved") == "YES" or is_anonymised(text("PatientName")),
        comments=(text("ViewName"), text("ImageComments")),
        turn=_turn(dataset),
        reference=PacsReference(*uids) if all(uids) else None,
    )


def stored_header(stream: IO[bytes]) -> ImageHeader:
    """The header of a DICOM file that has already been imported.

    No pixels are read, so its fingerprint means nothing.
    """
    return header_of(read_tags(stream), [])


def _identifiers(dataset: Dataset) -> tuple[Identifier, ...]:
    """Patient ID, and each item of the Other Patient IDs Sequence (PS3.3 C.7.1.1)."""
    found = []
    for item in (dataset, *(dataset.get("OtherPatientIDsSequence") or ())):
        qualifiers = (item.get("IssuerOfPatientIDQualifiersSequence") or [Dataset()])[0]
        issuer = item.get("IssuerOfPatientID") or qualifiers.get("UniversalEntityID")
        value, type_, issuer = (
            as_text(str(each or ""))
            for each in (item.get("PatientID"), qualifiers.get("IdentifierTypeCode"), issuer)
        )
        # With no type, an id is a record number if it is the main one or its issuer is named.
        usual_type = "MR" if item is dataset or issuer else "other id"
        if value:
            found.append(Identifier(value, type_ or usual_type, issuer))
    return tuple(found)


def _turn(dataset: Dataset) -> Turn | None:
    """Where the image comes in its series, or `None` if the file does not say."""
    # Read raw, since a number that is malformed is no reason to refuse the image.
    element = dataset.get_item("InstanceNumber")
    number = element.value if element else None
    digits = (number.decode("latin-1") if isinstance(number, bytes) else str(number)).strip(" \0")
    if not (dataset.get("SeriesInstanceUID") and re.fullmatch("[0-9]{1,9}", digits)):
        return None
    names = (str(dataset.get(each)) for each in ("SeriesInstanceUID", "PatientID", "StudyDate"))
    digest = hashlib.sha256(" ".join(names).encode()).digest()
    return Turn(int.from_bytes(digest[:7]), int(digits))


def _date(text: str) -> date | None:
    try:
        return date.fromisoformat(re.sub(r"[.-]", "", text))
    except ValueError:
        return None
