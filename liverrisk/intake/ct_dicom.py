"""One CT slice: whose it is, where it lies, and its Hounsfield units."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pydicom
from pydicom import Dataset, uid
from pydicom.pixels.processing import apply_rescale

from liverrisk.intake.dicom import header_of
from liverrisk.intake.image_file import ImageHeader, UnusedImageError
from liverrisk.intake.sources import Source
from liverrisk.intake.text import as_text
from liverrisk.records.arrays import Floats, Integers
from liverrisk.records.errors import RefusedError
from liverrisk.settings import MAX_CT_SIDE_PX

_AIR_HU, _METAL_HU = -1024, 3071
_MOST_TILT = np.cos(np.radians(35))
_MULTIFRAME = (uid.EnhancedCTImageStorage, uid.LegacyConvertedEnhancedCTImageStorage)


@dataclass(frozen=True)
class CtSlice:
    source: Source
    header: ImageHeader
    study_uid: str
    series_uid: str
    description: str
    acquisition: int
    order: tuple[str, int]
    """Its time and instance number, which only ever separate repeated positions."""
    position_mm: Floats
    axes: Floats
    """The directions along a row and down a column."""
    pixel_mm: tuple[float, float]
    """Across, then down."""
    shape: tuple[int, int]

    def hu(self) -> Integers:
        with _reading(), self.source.open() as stream:
            dataset = pydicom.dcmread(stream, force=True)
            rescaled = apply_rescale(dataset.pixel_array, dataset)
        return np.asarray(np.clip(np.round(rescaled), _AIR_HU, _METAL_HU), np.int16)


def read_ct_slice(source: Source) -> CtSlice | None:
    """`None` for DICOM that is not CT."""
    with _reading(), source.open() as stream:
        try:
            dataset = pydicom.dcmread(stream, force=True, stop_before_pixels=True)
            kind = dataset.get("SOPClassUID")
        except Exception:  # Nothing says that it is CT, so the ultrasound reader reports it.
            return None
        if kind in _MULTIFRAME:
            raise RefusedError("It is multi-frame (enhanced) CT. Export it as one file per slice.")
        if kind != uid.CTImageStorage:
            return None
        axes = np.array(dataset.get("ImageOrientationPatient") or [0] * 6, float).reshape(2, 3)
        if "LOCALIZER" in dataset.get("ImageType", ()) or abs(np.cross(*axes)[2]) < _MOST_TILT:
            raise UnusedImageError("It is a CT scout or reformat. Only axial slices are used.")
        _check_measurable(dataset)
        if max(dataset.Rows, dataset.Columns) > MAX_CT_SIDE_PX:
            raise RefusedError(f"A CT slice is at most {MAX_CT_SIDE_PX:,} pixels across.")
        stream.seek(0)
        pixels = hashlib.sha256(pydicom.dcmread(stream, force=True).PixelData).digest()
        position = np.array(dataset.ImagePositionPatient, float)
        down_mm, across_mm = map(float, dataset.PixelSpacing)
        header = header_of(dataset, [pixels, position.tobytes()])
        return CtSlice(
            source,
            header,
            str(dataset.get("StudyInstanceUID") or header.day),
            str(dataset.get("SeriesInstanceUID", "")),
            as_text(
                f"Series {dataset.get('SeriesNumber', '')} {dataset.get('SeriesDescription', '')}"
            ),
            int(dataset.get("AcquisitionNumber") or 0),
            (str(dataset.get("AcquisitionTime") or ""), int(dataset.get("InstanceNumber") or 0)),
            position,
            axes,
            (across_mm, down_mm),
            (dataset.Rows, dataset.Columns),
        )


def _check_measurable(dataset: Dataset) -> None:
    if str(dataset.get("RescaleType") or "HU").upper() not in ("HU", "US"):
        raise UnusedImageError("It is a CT map in other units than HU.")
    wanted = ("ImagePositionPatient", "PixelSpacing", "RescaleSlope", "RescaleIntercept")
    if missing := [name for name in wanted if dataset.get(name) in (None, "")]:
        raise RefusedError(
            f"This CT slice lacks {' and '.join(missing)}, so it cannot be measured."
        )
    if not all(0.1 <= float(each) <= 5 for each in dataset.PixelSpacing):
        raise RefusedError("This CT slice's pixel spacing is not from 0.1 to 5 mm.")


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except RefusedError:
        raise
    except Exception as error:  # Each codec fails in its own way.
        raise RefusedError("The DICOM file is damaged, cut short, or cannot be decoded.") from error
