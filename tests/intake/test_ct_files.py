"""CT DICOM: order, units, geometry and phases that share a series."""

import random
from datetime import date

import numpy as np
import pytest
import SimpleITK as sitk
from pydicom import uid

from liverrisk.clinical.surveillance.plan import plan
from liverrisk.intake.images.ct_stacks import stacks_of
from liverrisk.intake.images.slice_dicom import read_slices
from liverrisk.intake.sources import sources_at
from liverrisk.records.errors import RefusedError
from liverrisk.records.policy import Policy
from liverrisk.workflows.ct.review import studies_of
from liverrisk.workflows.patient.corrections import withdraw_import
from tests.support.common import TESTER, TODAY, bring, dataset, history, reasons, written
from tests.support.slices import slices_in


def ct_slice(z_mm, hu=None, number=0, y_mm=0, intercept=-1024, slope=1, patient_id="007", **tags):
    """Unless `hu` is given, every pixel is its own height."""
    hu = np.full((16, 16), z_mm) if hu is None else hu
    made = dataset(np.zeros((2, 2), np.uint8), patient_id)
    made.set_pixel_data(((hu - intercept) / slope).astype(np.uint16), "MONOCHROME2", 16)
    made.update(
        {
            "SOPClassUID": uid.CTImageStorage, "Modality": "CT", "StudyInstanceUID": "1.2",
            "SOPInstanceUID": f"1.2.{number}.{abs(int(z_mm))}", "SeriesInstanceUID": "1.2.3",
            "InstanceNumber": number, "ImagePositionPatient": [0, y_mm, z_mm],
            "ImageOrientationPatient": [1, 0, 0, 0, 1, 0], "PixelSpacing": [2, 1],
            "RescaleIntercept": intercept, "RescaleSlope": slope, **tags,
        }
    )  # fmt: skip
    return written(made)


def stacks(files):
    files = random.Random(0).sample(files, len(files))
    return stacks_of(slices_in(*files))


def heights(stack):
    return sitk.GetArrayFromImage(stack.volume()[0])[:, 0, 0].tolist()


def test_slices_go_by_position_and_each_has_its_own_rescale():
    files = [
        ct_slice(z, number=(7 * z) % 11, intercept=-1024 + z, slope=2) for z in range(0, 24, 4)
    ]
    (stack,) = stacks(files)
    image, notes = stack.volume()
    assert (heights(stack), image.GetSpacing(), notes) == (list(range(0, 24, 4)), (1, 2, 4), [])


@pytest.mark.parametrize("told_apart_by", ["acquisition", "order", "turns"])
def test_phases_that_share_a_series_are_split(told_apart_by):
    def file(phase, z):
        number = {"turns": 2 * z + phase}.get(told_apart_by, 100 * phase + z)
        return ct_slice(
            z,
            np.full((16, 16), phase),
            number,
            AcquisitionNumber=phase * (told_apart_by == "acquisition"),
        )

    second = range(0, 20, 2) if told_apart_by == "turns" else range(-6, 26, 2)
    found = stacks([*(file(1, z) for z in range(0, 20, 2)), *(file(2, z) for z in second)])
    assert list(map(heights, found)) == [[1] * 10, [2] * len(second)]


@pytest.mark.parametrize("second", [range(2, 40, 4), range(52, -20, -4)])
def test_passes_that_interleave_or_turn_back_are_not_merged(second):
    places = [*((1, z) for z in range(0, 40, 4)), *((2, z) for z in second)]
    found = stacks(
        [ct_slice(z, np.full((16, 16), phase), n) for n, (phase, z) in enumerate(places)]
    )
    assert list(map(heights, found)) == [[1] * 10, [2] * len(second)]


def test_one_phase_with_an_acquisition_number_for_each_turn_stays_whole():
    (stack,) = stacks([ct_slice(z, AcquisitionNumber=z // 4) for z in range(0, 20, 2)])
    assert len(stack.slices) == 10


def test_gaps_and_repeats_are_mended_and_reported():
    (stack,) = stacks([ct_slice(z, number=n) for n, z in enumerate([0, 2, 4, 4, 8, 10, 12])])
    assert (heights(stack), len(stack.volume()[1])) == ([0, 2, 4, 6, 8, 10, 12], 2)
    with pytest.raises(RefusedError, match="gap of 40 mm"):
        stacks([ct_slice(z) for z in (0, 2, 4, 44, 46, 48)])[0].volume()


def test_a_tilted_gantry_leaves_a_point_where_it_was_in_the_patient():
    down = [0, 0.96, 0.28]
    hu = np.zeros((16, 16))
    hu[9, 5] = 900
    files = [
        ct_slice(z, hu * (z == 20), ImageOrientationPatient=[1, 0, 0, *down])
        for z in range(0, 25, 5)
    ]
    image, notes = stacks(files)[0].volume()
    values = np.maximum(sitk.GetArrayFromImage(image), 0)
    centre = [np.average(axis, weights=values) for axis in np.indices(values.shape)][::-1]
    expected = np.array([5, 0, 20]) + 18 * np.array(down)
    assert image.TransformContinuousIndexToPhysicalPoint(centre) == pytest.approx(expected, abs=0.1)
    assert notes == ["Gantry tilt was corrected."]


def test_the_real_study_is_read_as_simpleitk_reads_it(shared):
    folder = shared / "data" / "ct" / "multiphase" / "19980314" / "series4"
    arterial, portal = stacks_of(one for each in sources_at(folder) for one in read_slices(each))
    assert (len(arterial.slices), len(portal.slices)) == (79, 115)
    ours, theirs = (
        arterial.volume()[0],
        sitk.ReadImage([each.source.name for each in arterial.slices]),
    )
    for part in ("GetOrigin", "GetSpacing", "GetDirection"):
        assert getattr(ours, part)() == pytest.approx(getattr(theirs, part)(), abs=1e-4)
    assert np.array_equal(
        sitk.GetArrayFromImage(ours), sitk.GetArrayFromImage(theirs).clip(-1024, 3071)
    )


def test_a_study_is_stored_once_whichever_lots_it_comes_in_and_can_be_withdrawn(registry):
    files = {f"{z}": ct_slice(z) for z in range(0, 20, 2)}
    first = bring(registry, dict(list(files.items())[:4]))
    second = bring(registry, files)
    assert (first.stored, second.stored, second.duplicates) == (4, 6, 4)
    assert [each.date for each in studies_of(registry, history(registry).key)] == [
        date(2026, 2, 17)
    ]
    steps = plan(history(registry), Policy()).steps
    assert [(step.action[:15], step.due) for step in steps] == [
        ("Ultrasound and ", TODAY),
        ("Record the resu", date(2026, 2, 17)),
    ]
    for each in (first, second):
        withdraw_import(registry, TESTER, each.batch_id, "A trial")
    assert studies_of(registry, history(registry).key) == []


def test_a_study_that_cannot_be_filed_is_refused_once_and_says_why(registry):
    early = bring(registry, {f"{z}": ct_slice(z, StudyDate="20990101") for z in range(9)})
    assert (len(early.refused), early.stored, "9 slices" in reasons(early)) == (
        1,
        0,
        True,
    )
    bring(registry, {"a": ct_slice(0)})
    assert "already filed" in reasons(bring(registry, {"a": ct_slice(0, patient_id="A2")}))
    for file, why in (
        (ct_slice(2)[:-200], "damaged"),
        (ct_slice(2, RescaleSlope=None), "lacks RescaleSlope"),
        (ct_slice(2, ImageOrientationPatient=[1, 0, 0, 0, 0, -1]), "reformat"),
        (ct_slice(2, NumberOfFrames=2), "multi-frame"),
    ):
        assert why in reasons(bring(registry, {"a": file}))
