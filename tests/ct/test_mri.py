"""An MRI is sorted into series, awaits its report, and gives key images to its reading."""

import zlib
from datetime import date
from pathlib import Path

import cv2
import numpy as np
import pytest
from pydicom.data import get_testdata_file

from liverrisk.clinical.surveillance.plan import plan
from liverrisk.intake.images.mri_stacks import decoded, mri_stacks
from liverrisk.records.errors import RefusedError
from liverrisk.records.policy import Policy
from liverrisk.workflows.admin.refiling import movable_studies, move_study
from liverrisk.workflows.ct import key_images
from liverrisk.workflows.ct.analysis import analyse_waiting
from liverrisk.workflows.ct.review import OpenStudy, studies_of
from liverrisk.workflows.ct.slice_runs import run_of_slices
from tests.intake.test_ct_files import ct_slice
from tests.support.common import TESTER, TODAY, bring, history, reasons
from tests.support.slices import CORONAL, enhanced, mri_slice, slices_in


def series_of(*files):
    return [decoded(*each) for each in mri_stacks(slices_in(*files))]


def test_a_series_is_split_only_where_it_repeats_a_level_and_no_slice_is_dropped():
    echoes = [
        mri_slice((0, 0, z), np.full((4, 4), te * (z + 1)), EchoTime=te)
        for z in range(3)
        for te in (2, 4)
    ]
    breaths = [mri_slice((0, 0, z), series=2, AcquisitionNumber=z % 2) for z in range(4)]
    dynamic = [mri_slice((0, 0, n % 3), series=10, InstanceNumber=n) for n in range(6)]
    found = series_of(*reversed([*echoes, *breaths, *dynamic]))
    assert sorted((each.title, len(values)) for each, values in found[:2]) == [
        ("Series 1, TE 2", 3),
        ("Series 1, TE 4", 3),
    ]
    assert [(each.title, each.levels_mm) for each, _ in found[2:]] == [
        ("Series 2", [0, 1, 2, 3]),
        ("Series 10", [0, 1, 2]),
        ("Series 10 (2)", [0, 1, 2]),
    ]
    for (one, values), (other, same) in zip(
        series_of(enhanced(echoes)), series_of(*echoes), strict=True
    ):
        assert (one, values[:, 0, 0].tolist()) == (other, [1333, 2667, 4000])
        assert np.array_equal(values, same)


@pytest.mark.parametrize(
    ("axes", "sides"),
    [
        (CORONAL, ("R", "H")),
        ([0, 1, 0, 0, 0, -1], ("A", "H")),
        ([-1, 0, 0, 0, -1, 0], ("L", "P")),
    ],
)
def test_the_patients_sides_follow_the_plane(axes, sides):
    ((series, _),) = series_of(mri_slice((0, 0, 0), ImageOrientationPatient=axes))
    assert (series.sides, series.pixel_mm) == (sides, (1, 2))


def test_a_scanners_own_file_is_read():
    file = Path(get_testdata_file("MR_small.dcm", download=False))
    ((series, values),) = series_of(file.read_bytes())
    assert (series.pixel_mm, values.shape, values.max()) == ((0.3125, 0.3125), (1, 64, 64), 4000)


def test_what_is_not_a_measurable_liver_mri_says_so(registry):
    for tags, why in (
        ({"ImageType": ["ORIGINAL", "PRIMARY", "LOCALIZER"]}, "localiser"),
        ({"StudyDescription": "MRI knee"}, "“knee”"),
        ({"PixelSpacing": None}, "This MRI slice lacks PixelSpacing"),
    ):
        assert why in reasons(bring(registry, {"a": mri_slice((0, 0, 0), **tags)}))


def test_it_awaits_its_report_as_an_mri_and_is_served_only_as_its_patients(registry):
    bring(registry, {f"{z}": mri_slice((0, 0, z)) for z in range(10)})
    ((_, analysis),) = analyse_waiting(registry)
    assert (analysis.outlines, analysis.grid, list(analysis.arrays)) == ([], None, ["mri1"])
    step = plan(history(registry), Policy()).steps[-1]
    assert (step.action, step.due) == ("Record the result of the MRI", date(2026, 2, 17))

    key, volume = history(registry).key, ("mri1", analysis.arrays["mri1"])
    last = np.frombuffer(zlib.decompress(run_of_slices(registry, key, *volume, 8)), "<i2")
    assert (last.size, last[0], last[1]) == (2 * 16 * 16, 4000, 444)
    study = OpenStudy(registry, TESTER, studies_of(registry, key)[0])
    image = key_images.take(study, "mri1", 9, (0, 4000), ((1, 2), (4, 6)))
    picture = cv2.imdecode(np.frombuffer(image.jpeg, np.uint8), cv2.IMREAD_GRAYSCALE)
    assert (image.caption, picture.shape) == ("Series 1, slice 1, 5.0 mm", (512, 256))

    bring(registry, {"ct": ct_slice(0)})  # It has the same study UID.
    filed = {each.modality: each for each in movable_studies(registry, history(registry))}
    move_study(registry, TESTER, filed["MRI"], "007", "A2", [], "Misfiled", TODAY)
    assert [history(registry, each).viewable for each in ("007", "A2")] == ["CT", "MRI"]
    with pytest.raises(RefusedError, match="no longer this patient's"):
        run_of_slices(registry, key, *volume, 0)
