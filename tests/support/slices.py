"""CT and MRI files in the forms that scanners write: one slice to a file, or enhanced."""

import io

import numpy as np
import pydicom
from pydicom import Dataset, uid

from liverrisk.intake.images.slice_dicom import read_slices
from liverrisk.intake.sources import Source
from tests.support.common import dataset, written

AXIAL, CORONAL = [1, 0, 0, 0, 1, 0], [1, 0, 0, 0, 0, -1]
_GROUPS = {
    "PlanePositionSequence": {"ImagePositionPatient": ""},
    "PlaneOrientationSequence": {"ImageOrientationPatient": ""},
    "PixelMeasuresSequence": {"PixelSpacing": ""},
    "PixelValueTransformationSequence": {"RescaleSlope": "", "RescaleIntercept": ""},
    "FrameContentSequence": {"AcquisitionNumber": "FrameAcquisitionNumber"},
    "CTImageFrameTypeSequence": {"ImageType": "FrameType"},
    "MREchoSequence": {"EchoTime": "EffectiveEchoTime"},
}


def slices_in(*files):
    return [each for file in files for each in read_slices(Source.of_bytes("slice", file))]


def mri_slice(position_mm, values=None, series=1, patient_id="007", day="20260217", **tags):
    """Unless `values` are given, it has one bright corner. Pixels are 1 mm across and 2 mm down."""
    values = np.pad([[900]], (0, 15), constant_values=100) if values is None else values
    made = dataset(np.zeros((2, 2), np.uint8), patient_id, day)
    made.set_pixel_data(values.astype(np.uint16), "MONOCHROME2", 16)
    made.update(
        {
            "SOPClassUID": uid.MRImageStorage, "Modality": "MR", "StudyInstanceUID": "1.2",
            "SOPInstanceUID": uid.generate_uid(entropy_srcs=[f"{series} {position_mm} {tags}"]),
            "SeriesInstanceUID": f"1.2.{series}", "SeriesNumber": series, "PixelSpacing": [2, 1],
            "ImagePositionPatient": list(position_mm), "ImageOrientationPatient": AXIAL, **tags,
        }
    )  # fmt: skip
    return written(made)


def enhanced(files, **tags):
    """Single-frame files as one enhanced file. What all frames have in common is shared."""
    frames = [pydicom.dcmread(io.BytesIO(each)) for each in files]
    made, shared, own = pydicom.dcmread(io.BytesIO(files[0])), Dataset(), [Dataset() for _ in files]
    for group, names in _GROUPS.items():
        items = [Dataset() for _ in frames]
        for name in names.keys() & set(made.dir()):
            delattr(made, name)
            for item, frame in zip(items, frames, strict=True):
                setattr(item, names[name] or name, frame.get(name))
        is_shared = all(each == items[0] for each in items)
        for holder, item in zip([shared] if is_shared else own, items, strict=False):
            setattr(holder, group, [item])
    made.set_pixel_data(np.stack([each.pixel_array for each in frames]), "MONOCHROME2", 16)
    is_ct = made.Modality == "CT"
    made.SOPClassUID = uid.EnhancedCTImageStorage if is_ct else uid.EnhancedMRImageStorage
    made.SOPInstanceUID = f"{frames[0].SOPInstanceUID[:60]}.1"
    made.SharedFunctionalGroupsSequence, made.PerFrameFunctionalGroupsSequence = [shared], own
    made.update(tags)
    return written(made)
