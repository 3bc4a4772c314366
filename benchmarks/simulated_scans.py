"""Many different ultrasound files of the size that scanners write, for timing."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date

import numpy as np

from benchmarks.orthanc import in_study
from liverrisk.phantom.dicom import as_dicom
from liverrisk.phantom.liver import SimulatedLiver, render
from liverrisk.records.scans.views import Viewpoint
from liverrisk.ultrasound.beam import resize

FILES_PER_STUDY = 20


def studies_of(patient_ids: list[str]) -> Iterator[bytes]:
    """The files of one old study for each patient: 600 kB each, uncompressed."""
    rng = np.random.default_rng(0)
    phantoms = [render(SimulatedLiver(), viewpoint, 0) for viewpoint in Viewpoint]
    for patient_id in patient_ids:
        for number in range(FILES_PER_STUDY):
            phantom = phantoms[number % len(phantoms)]
            grey = resize(phantom.grey, (672, 896))
            noisy = np.maximum(grey, 3) - rng.integers(0, 4, grey.shape, np.uint8) * (grey > 0)
            image = replace(phantom, grey=noisy * (grey > 0))
            yield in_study(as_dicom(image, patient_id, date(2020, 1, 1)), patient_id, number)
