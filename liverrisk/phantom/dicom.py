"""A phantom image as the DICOM file that a scanner would write."""

import io
from datetime import date

from pydicom import Dataset, uid

from liverrisk.phantom.liver import PhantomImage

MANUFACTURER = "LiverRisk phantom"


def as_dicom(image: PhantomImage, patient_id: str = "", day: date | None = None) -> bytes:
    dataset = Dataset()
    dataset.SOPClassUID = uid.UltrasoundImageStorage
    dataset.Modality, dataset.Manufacturer = "US", MANUFACTURER
    dataset.PatientID = patient_id
    dataset.StudyDate = f"{day:%Y%m%d}" if day else ""
    dataset.set_pixel_data(image.grey, "MONOCHROME2", 8)
    dataset.SOPInstanceUID = uid.generate_uid(
        entropy_srcs=[patient_id, str(day), image.grey[::7, ::7].tobytes().hex()]
    )

    region = Dataset()
    region.RegionSpatialFormat = region.RegionDataType = 1
    region.RegionLocationMinX0 = region.RegionLocationMinY0 = 0
    region.RegionLocationMaxY1, region.RegionLocationMaxX1 = (size - 1 for size in image.grey.shape)
    region.PhysicalUnitsXDirection = region.PhysicalUnitsYDirection = 3
    region.PhysicalDeltaX = region.PhysicalDeltaY = image.mm_per_px / 10
    dataset.SequenceOfUltrasoundRegions = [region]

    stream = io.BytesIO()
    dataset.save_as(stream, enforce_file_format=True)
    return stream.getvalue()
