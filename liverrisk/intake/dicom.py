"""Ultrasound DICOM: stills and clips, with their panes, scale and patient."""

import hashlib
import logging
import re
import warnings
from dataclasses import dataclass
from datetime import date
from typing import IO

import numpy as np
import pydicom
from pydicom import Dataset, uid

from liverrisk.intake.dicom_pixels import frame_rgb
from liverrisk.intake.image_file import ImageFile, ImageHeader, UnusedImageError, check_frame_size
from liverrisk.intake.text import as_text
from liverrisk.intake.view_text import viewpoint_in
from liverrisk.records.arrays import Pixels
from liverrisk.records.errors import RefusedError
from liverrisk.records.imaging import Pane
from liverrisk.records.patient import Sex
from liverrisk.settings import MAX_FRAMES

# pydicom's complaints quote the offending value, which may be a patient's name.
warnings.filterwarnings("ignore", module="pydicom")
logging.getLogger("pydicom").disabled = True

FRAMES_PER_CLIP = 5
_TWO_D, _CENTIMETRES = 1, 3
_TISSUE, _COLOUR_FLOW, _PULSED_DOPPLER, _CONTINUOUS_DOPPLER = 1, 2, 3, 4
_MIN_PANE_PX = 64
_PLAUSIBLE_MM_PER_PX = (0.01, 2.0)
_VIDEO = "It is a compressed video (MPEG or H.264). Export stills, or the clip as JPEG frames."
_DOPPLER = "It is a Doppler image. Only plain B-mode is scored."


@dataclass(frozen=True)
class _Region:
    rows: slice
    columns: slice
    mm_per_px: float | None

    def overlaps(self, other: "_Region") -> bool:
        """By more than a shared border."""
        pairs = ((self.rows, other.rows), (self.columns, other.columns))
        return all(min(a.stop, b.stop) - max(a.start, b.start) > 2 for a, b in pairs)


def _check_ultrasound(header: Dataset) -> None:
    sop_class = header.get("SOPClassUID") or header.file_meta.get("MediaStorageSOPClassUID")
    if not sop_class or not sop_class.is_valid:
        raise UnusedImageError("It is not a DICOM image.")
    is_ultrasound = "Ultrasound" in sop_class.name or header.get("Modality") == "US"
    if not is_ultrasound or "Rows" not in header:
        raise UnusedImageError(f"It is DICOM, but not an ultrasound image ({sop_class.name}).")


def read_dicom(stream: IO[bytes]) -> ImageFile:
    try:
        # Files with no preamble exist. Forcing also accepts junk, which the check then refuses.
        _check_ultrasound(pydicom.dcmread(stream, force=True, stop_before_pixels=True))
        stream.seek(0)
        return _read(pydicom.dcmread(stream, force=True))
    except RefusedError:
        raise
    except Exception as error:  # Each codec fails in its own way.
        raise RefusedError(
            "The DICOM file is damaged, cut short, or in an encoding that cannot be read. "
            "Export it again, uncompressed or as JPEG."
        ) from error


def _read(dataset: Dataset) -> ImageFile:
    check_frame_size(dataset.Rows, dataset.Columns)
    frame_count = int(dataset.get("NumberOfFrames") or 1)
    if frame_count > MAX_FRAMES:
        raise RefusedError(f"The clip has {frame_count:,} frames; the limit is {MAX_FRAMES:,}.")
    if "TransferSyntaxUID" not in dataset.file_meta:
        implicit, little = dataset.original_encoding
        explicit = uid.ExplicitVRLittleEndian if little else uid.ExplicitVRBigEndian
        dataset.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian if implicit else explicit

    if dataset.file_meta.TransferSyntaxUID in uid.MPEGTransferSyntaxes:
        video = Pane((), image_shape=(dataset.Rows, dataset.Columns), unscorable=_VIDEO)
        return ImageFile(header_of(dataset, [dataset.PixelData]), (video,))
    sampled = np.unique(np.linspace(0, frame_count - 1, FRAMES_PER_CLIP).round().astype(int))
    frames = [frame_rgb(dataset, int(index)) for index in sampled]
    return ImageFile(
        header_of(dataset, [frame.tobytes() for frame in frames]), _panes(dataset, frames)
    )


def header_of(dataset: Dataset, pixels: list[bytes]) -> ImageHeader:
    def text(keyword: str) -> str:
        return as_text(str(dataset.get(keyword) or "").replace("^", " "))

    # The UID alone is not enough: some anonymisers give every image the same one.
    fingerprint = hashlib.sha256(text("SOPInstanceUID").encode())
    for part in pixels:
        fingerprint.update(part)
    dates = (_date(text(keyword)) for keyword in ("StudyDate", "AcquisitionDate", "ContentDate"))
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
    )


def _date(text: str) -> date | None:
    try:
        return date.fromisoformat(re.sub(r"[.-]", "", text))
    except ValueError:
        return None


def _panes(dataset: Dataset, frames: list[Pixels]) -> tuple[Pane, ...]:
    declared = dataset.get("SequenceOfUltrasoundRegions") or []
    kinds = {region.get("RegionDataType") for region in declared}
    doppler = kinds & {_COLOUR_FLOW, _PULSED_DOPPLER, _CONTINUOUS_DOPPLER}
    regions: list[_Region] = []
    for item in declared:
        region = _tissue_region(item, dataset.Rows, dataset.Columns)
        if region and not any(map(region.overlaps, regions)):
            regions.append(region)
    whole = _Region(slice(0, dataset.Rows), slice(0, dataset.Columns), None)
    return tuple(
        Pane(
            tuple(frame[region.rows, region.columns] for frame in frames),
            region.mm_per_px,
            (region.rows.start, region.columns.start),
            (dataset.Rows, dataset.Columns),
            _DOPPLER if doppler else None,
        )
        for region in regions or [whole]
    )


def _tissue_region(item: Dataset, rows: int, columns: int) -> _Region | None:
    """A region that overflows the image describes some other image, before it was resized."""
    if (item.get("RegionSpatialFormat"), item.get("RegionDataType")) != (_TWO_D, _TISSUE):
        return None
    left, top, right, bottom = (
        int(item.get(f"RegionLocation{corner}") or 0)
        for corner in ("MinX0", "MinY0", "MaxX1", "MaxY1")
    )
    if right > columns or bottom > rows or min(right - left, bottom - top) < _MIN_PANE_PX:
        return None
    across_mm, down_mm = (10 * abs(item.get(f"PhysicalDelta{axis}") or 0) for axis in "XY")
    calibrated = (
        {item.get(f"PhysicalUnits{axis}Direction") for axis in "XY"} == {_CENTIMETRES}
        and _PLAUSIBLE_MM_PER_PX[0] <= across_mm <= _PLAUSIBLE_MM_PER_PX[1]
        and abs(across_mm - down_mm) <= 0.02 * across_mm
    )
    return _Region(
        slice(top, bottom + 1), slice(left, right + 1), across_mm if calibrated else None
    )
