"""The slices in a CT or MRI file: whose they are, where they lie, and their values."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pydicom
from pydicom import Dataset, uid

from liverrisk.intake.cells.text import as_text
from liverrisk.intake.images.ct_kinds import computed_image, distant_body_part
from liverrisk.intake.images.dicom_header import header_of, read_tags
from liverrisk.intake.images.dicom_pixels import stored_values
from liverrisk.intake.images.functional_groups import tags_by_frame
from liverrisk.intake.images.image_file import ImageHeader, UnusedImageError
from liverrisk.intake.sources import Source
from liverrisk.records.errors import RefusedError
from liverrisk.records.facts.findings import Modality
from liverrisk.records.scans.arrays import Floats
from liverrisk.settings import MAX_CT_SIDE_PX, MAX_CT_SLICES

_MOST_TILT = np.cos(np.radians(35))
_PLAUSIBLE_PIXEL_MM = {Modality.CT: (0.1, 5), Modality.MRI: (0.1, 10)}
_MODALITIES = {
    uid.CTImageStorage: Modality.CT,
    uid.EnhancedCTImageStorage: Modality.CT,
    uid.LegacyConvertedEnhancedCTImageStorage: Modality.CT,
    uid.MRImageStorage: Modality.MRI,
    uid.EnhancedMRImageStorage: Modality.MRI,
    uid.LegacyConvertedEnhancedMRImageStorage: Modality.MRI,
}


@dataclass(frozen=True, kw_only=True)
class Slice:
    """One slice's header and geometry. Its pixels are decoded only by `values_of`."""

    source: Source
    frame: int
    """Its place in its file, which holds many if it is multi-frame."""
    header: ImageHeader
    modality: Modality
    study_uid: str
    series_uid: str
    series_number: int
    frame_of_reference: str
    description: str
    acquisition: int
    order: tuple[str, int, int]
    """Its time, instance number and frame, which only ever separate repeated positions."""
    weighting: tuple[str, ...]
    """What tells apart an MRI's images of one place, such as "TE 2.4", "b 800" and "water"."""
    position_mm: Floats
    axes: Floats
    """The directions along a row and down a column."""
    pixel_mm: tuple[float, float]
    """Across, then down."""
    shape: tuple[int, int]
    slope: float
    intercept: float
    tagged_as: str | None
    """The part of the body that its tags name, if that is one with no liver."""


@dataclass(frozen=True)
class SliceFile:
    """A CT or MRI file whose slices all decode, as an import needs to know it."""

    source: Source
    header: ImageHeader
    modality: Modality
    study_uid: str
    slice_count: int


def read_slices(source: Source) -> list[Slice]:
    """Read a DICOM file's CT or MRI slices, without decoding them. Empty if it is neither.

    Raises `UnusedImageError` if it holds only scouts, CT reformats or computed maps, and
    `RefusedError` if it is damaged or cannot be measured.
    """
    with _reading(), source.open() as stream:
        try:
            modality = _MODALITIES[read_tags(stream).SOPClassUID]
        except Exception:  # Nothing says that it is CT or MRI, so the ultrasound reader reports it.
            return []
        stream.seek(0)
        dataset = pydicom.dcmread(stream, force=True)
        if int(dataset.get("NumberOfFrames") or 1) > MAX_CT_SLICES:
            raise RefusedError(f"The limit is {MAX_CT_SLICES:,} slices.")
        used = _used_frames(dataset, modality)
        if max(dataset.Rows, dataset.Columns) > MAX_CT_SIDE_PX:
            raise RefusedError(f"A slice is at most {MAX_CT_SIDE_PX:,} pixels across.")
        positions = np.array([tags.ImagePositionPatient for tags in used.values()], float)
        pixels = hashlib.sha256(dataset.PixelData).digest()
        header = header_of(dataset, [pixels, positions.tobytes()])
        return [_slice(source, frame, header, modality, tags) for frame, tags in used.items()]


def values_of(slices: Iterable[Slice]) -> Iterator[Floats]:
    """Decode each slice, with its own rescale, so that a CT's are in Hounsfield units.

    A multi-frame file is read once for each run of its slices.
    """
    for _, run in groupby(slices, lambda each: each.header.fingerprint):
        own = list(run)
        with _reading():
            with own[0].source.open() as stream:
                dataset = pydicom.dcmread(stream, force=True)
            for each in own:
                yield stored_values(dataset, each.frame) * each.slope + each.intercept


def _used_frames(dataset: Dataset, modality: Modality) -> dict[int, Dataset]:
    """The tags of each frame that is of use, by its place in the file."""
    used, unused = {}, []
    for frame, tags in enumerate(tags_by_frame(dataset)):
        try:
            (_check_ct if modality is Modality.CT else _check_mri)(tags)
        except UnusedImageError as error:
            unused.append(error)
        else:
            used[frame] = tags
    if not used:
        raise unused[0]
    return used


def _slice(
    source: Source, frame: int, header: ImageHeader, modality: Modality, tags: Dataset
) -> Slice:
    down_mm, across_mm = map(float, tags.PixelSpacing)
    study_uid, is_mri = str(tags.get("StudyInstanceUID") or header.day), modality is Modality.MRI
    sign = -1 if is_mri and tags.PhotometricInterpretation == "MONOCHROME1" else 1
    number = str(tags.get("SeriesNumber", ""))
    return Slice(
        source=source,
        frame=frame,
        header=header,
        modality=modality,
        # An MRI never joins a CT, even if an anonymiser has given them one UID, or none.
        study_uid=f"MRI {study_uid}" if is_mri else study_uid,
        series_uid=str(tags.get("SeriesInstanceUID", "")),
        series_number=int(number) if number.isdecimal() else 0,
        frame_of_reference=str(tags.get("FrameOfReferenceUID", "")),
        description=as_text(f"Series {number} {tags.get('SeriesDescription', '')}"),
        acquisition=int(tags.get("AcquisitionNumber") or 0),
        order=(str(tags.get("AcquisitionTime") or ""), int(tags.get("InstanceNumber") or 0), frame),
        weighting=_weighting(tags) if is_mri else (),
        position_mm=np.array(tags.ImagePositionPatient, float),
        axes=_axes(tags),
        pixel_mm=(across_mm, down_mm),
        shape=(tags.Rows, tags.Columns),
        slope=sign * float(tags.get("RescaleSlope") or 1),
        intercept=sign * float(tags.get("RescaleIntercept") or 0),
        tagged_as=distant_body_part(tags),
    )


def _weighting(tags: Dataset) -> tuple[str, ...]:
    numbers = {"TE": "EchoTime", "b": "DiffusionBValue", "time": "TemporalPositionIdentifier"}
    kind = tags.get("ImageType") or ()
    return (
        *(
            "" if tags.get(keyword) in (None, "") else f"{name} {float(tags.get(keyword)):.4g}"
            for name, keyword in numbers.items()
        ),
        "" if isinstance(kind, str) else as_text(" ".join(kind[2:]).lower()),
    )


def _axes(tags: Dataset) -> Floats:
    return np.array(tags.ImageOrientationPatient, float).reshape(2, 3)


def _check_ct(tags: Dataset) -> None:
    """Refuse a CT slice that is not axial, not in Hounsfield units, or cannot be measured."""
    is_scout = "LOCALIZER" in tags.get("ImageType", ())
    if not is_scout:
        _check_has(tags, Modality.CT, "ImageOrientationPatient")
    if is_scout or abs(np.cross(*_axes(tags))[2]) < _MOST_TILT:
        raise UnusedImageError("It is a CT scout or reformat. Only axial slices are used.")
    if what := computed_image(tags):
        raise UnusedImageError(f"It is {what}. Only CT in true Hounsfield units is used.")
    _check_measurable(tags, Modality.CT, "RescaleSlope", "RescaleIntercept")


def _check_mri(tags: Dataset) -> None:
    """Refuse an MRI slice that is a localiser, in colour, of another part, or cannot be measured.

    No model looks for a liver in an MRI, so its tags alone say what it shows.
    """
    if "LOCALIZER" in tags.get("ImageType", ()):
        raise UnusedImageError("It is an MRI localiser.")
    if not str(tags.get("PhotometricInterpretation", "MONO")).startswith("MONO"):
        raise UnusedImageError("It is an MRI map in colour. Only grey images are shown.")
    if part := distant_body_part(tags):
        raise UnusedImageError(f"It is an MRI whose tags say “{part}”. Only the liver's are used.")
    _check_measurable(tags, Modality.MRI, "ImageOrientationPatient")


def _check_measurable(tags: Dataset, modality: Modality, *also_needed: str) -> None:
    _check_has(tags, modality, "ImagePositionPatient", "PixelSpacing", *also_needed)
    least_mm, most_mm = _PLAUSIBLE_PIXEL_MM[modality]
    if not all(least_mm <= float(each) <= most_mm for each in tags.PixelSpacing):
        raise RefusedError(
            f"This {modality} slice's pixel spacing is not from {least_mm} to {most_mm} mm."
        )


def _check_has(tags: Dataset, modality: Modality, *keywords: str) -> None:
    if missing := [name for name in keywords if tags.get(name) in (None, "")]:
        raise RefusedError(
            f"This {modality} slice lacks {' and '.join(missing)}, so it cannot be measured."
        )


@contextmanager
def _reading() -> Iterator[None]:
    """Turn any failure to parse or decode a file into a `RefusedError`."""
    try:
        yield
    except RefusedError:
        raise
    except Exception as error:  # Each codec fails in its own way.
        raise RefusedError("The DICOM file is damaged, cut short, or cannot be decoded.") from error
