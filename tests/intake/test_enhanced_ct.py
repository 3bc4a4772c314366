"""Multi-frame CT, whose geometry and units are in functional groups."""

import io
import random

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from pydicom import uid

from liverrisk.intake.images.ct_stacks import stacks_of
from liverrisk.records.errors import RefusedError
from tests.intake.test_ct_files import ct_slice
from tests.support.common import bring, history, reasons, written
from tests.support.slices import enhanced, slices_in


def volumes(*files):
    images = (stack.volume()[0] for stack in stacks_of(slices_in(*files)))
    return [
        (e.GetOrigin(), e.GetSpacing(), e.GetDirection(), sitk.GetArrayFromImage(e).tobytes())
        for e in images
    ]


@pytest.mark.parametrize("syntax", [None, uid.RLELossless])
def test_two_phases_in_one_file_give_the_volumes_that_single_slices_do(syntax):
    rng = np.random.default_rng(0)
    files = [
        ct_slice(z, 2 * rng.integers(0, 99, (16, 16)), 10 * phase + z // 4, z / 4, -1024 + z, 2,
                 AcquisitionNumber=phase)
        for phase in (1, 2)
        for z in range(0, 24, 4)
    ]  # fmt: skip
    made = pydicom.dcmread(io.BytesIO(enhanced(random.Random(0).sample(files, len(files)))))
    if syntax:
        made.compress(syntax)
    assert len(volumes(*files)) == 2
    assert volumes(written(made)) == volumes(*files)


def test_the_real_study_gives_the_same_volumes_as_one_enhanced_file(shared):
    folder = shared / "data" / "ct" / "multiphase" / "19980314" / "series4"
    files = []
    for path in sorted(folder.iterdir()):
        plain = pydicom.dcmread(path)
        plain.decompress()
        plain.RescaleIntercept -= 2048  # `enhanced` writes no signed values.
        plain.set_pixel_data((plain.pixel_array + 2048).astype(np.uint16), "MONOCHROME2", 16)
        files.append(written(plain))
    assert volumes(enhanced(files)) == volumes(*(e.read_bytes() for e in sorted(folder.iterdir())))


def test_a_scout_among_the_frames_is_left_out_and_a_projection_is_not_used():
    scout = ct_slice(99, ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"])
    files = [ct_slice(z, ImageType=["ORIGINAL", "PRIMARY", "VOLUME"]) for z in range(6)]
    assert volumes(enhanced([scout, *files])) == volumes(*files)
    with pytest.raises(RefusedError, match="intensity projection"):
        slices_in(enhanced(files, VolumeBasedCalculationTechnique="MAX_IP"))


def test_it_is_stored_once_and_refused_if_its_frames_cannot_be_placed(registry):
    files = [ct_slice(z) for z in range(6)]
    for file, why in (
        (enhanced(files, PerFrameFunctionalGroupsSequence=[]), "where each of its frames lies"),
        (enhanced(files, SharedFunctionalGroupsSequence=[]), "lacks ImageOrientationPatient"),
        (enhanced(files)[:-200], "damaged"),
    ):
        assert why in reasons(bring(registry, {"a": file}))
    first, again = (bring(registry, {"a": enhanced(files)}) for _ in range(2))
    assert (first.stored, again.stored, again.duplicates) == (1, 0, 1)
    assert len(history(registry).ct_dates) == 1
