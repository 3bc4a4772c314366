"""A CT with no liver says so, and a computed image is not taken for Hounsfield units."""

from dataclasses import replace

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from pydicom.data import get_testdata_file

from liverrisk.ct.anatomy import NoLiverError, find_liver
from liverrisk.ct.grid import as_image
from liverrisk.ct.masks import largest_piece
from liverrisk.intake.images.image_file import UnusedImageError
from liverrisk.intake.images.slice_dicom import values_of
from liverrisk.phantom.ct import ABDOMEN, simulate_abdomen
from liverrisk.records.scans.ct import Grid, Phase
from liverrisk.registry.facts import ct
from liverrisk.training.ct.slices import ct_scans
from liverrisk.workflows.ct.analysis import analyse_waiting
from tests.intake.test_ct_files import ct_slice
from tests.support import body_parts
from tests.support.common import TESTER, TODAY, bring, cli
from tests.support.slices import slices_in

COARSE = replace(ABDOMEN, spacing_mm=(1.5, 1.5, 16))


@pytest.fixture(scope="module")
def portal():
    """The phantom abdomen and its liver, on `COARSE`."""
    phases, liver = simulate_abdomen((Phase.PORTAL,), np.random.default_rng(0))
    return phases[Phase.PORTAL][::4].clip(-1024), liver[::4]


def as_files(hu, grid, **tags):
    across_mm, down_mm, along_mm = grid.spacing_mm
    return {
        f"{at}.dcm": ct_slice(at * along_mm, plane, at, PixelSpacing=[down_mm, across_mm], **tags)
        for at, plane in enumerate(hu.clip(-1024))
    }


def segmented(tmp_path, hu, grid):
    sitk.WriteImage(as_image(hu, grid), tmp_path / "ct.nii")
    return cli("segment-ct", tmp_path / "ct.nii", "--out", tmp_path / "mask.nii")[1]


def stored_anatomy(registry):
    return registry.rows("SELECT shows_liver, liver_cut_off FROM ct_analyses")


@pytest.mark.parametrize("part", ["head", "neck", "thigh", "thighs", "chest", "pelvis"])
def test_another_part_of_the_body_gets_no_liver(tmp_path, part):
    found = segmented(tmp_path, getattr(body_parts, part)()[4:9], body_parts.GRID)
    assert found["error"].startswith("No liver was recognised")
    assert not (tmp_path / "mask.nii").exists()


def test_a_real_head_gets_no_liver(tmp_path):
    head = pydicom.dcmread(get_testdata_file("693_J2KI.dcm", download=False))
    hu = np.stack([head.pixel_array + int(head.RescaleIntercept)] * 5)
    grid = Grid((0, 0, 0), (*map(float, head.PixelSpacing), 5), hu.shape[::-1])
    assert segmented(tmp_path, hu, grid)["error"].startswith("No liver was recognised")
    brain = largest_piece((hu > 10) & (hu < 60))
    with pytest.raises(NoLiverError, match="looks like a head"):
        find_liver(brain * 1.0, hu, grid)


@pytest.mark.parametrize("tags", [{"BodyPartExamined": "HEAD"}, {"BodyPartExamined": "LIVER"}, {}])
def test_a_stored_head_ct_has_no_volume_or_tumour_whatever_its_tags(registry, tags):
    bring(registry, as_files(body_parts.head()[4:9], body_parts.GRID, **tags))
    ((_, analysis),) = analyse_waiting(registry)
    assert (analysis.liver_ml, analysis.outlines, analysis.grid) == (None, [], None)
    assert "looks like a head" in analysis.reason
    assert ("tags say “head”" in analysis.reason) == ("HEAD" in tags.values())
    assert stored_anatomy(registry) == [(False, False)]


def test_part_of_a_liver_is_a_liver_cut_off_even_if_the_tags_say_neck(registry, portal):
    bring(registry, as_files(portal[0][8:], COARSE, StudyDescription="CT Neck"))
    ((_, analysis),) = analyse_waiting(registry)
    assert (analysis.reason, analysis.liver_ml) == (None, None)
    assert analysis.series[0].notes == ["Its tags say “neck”, but it shows a liver."]
    assert stored_anatomy(registry) == [(True, True)]


def test_a_ct_that_could_not_be_looked_at_is_not_said_to_lack_a_liver(registry):
    bring(registry, {str(z): ct_slice(z) for z in (0, 2, 4, 44, 46, 48)})
    ((_, analysis),) = analyse_waiting(registry)
    assert ("gap of 40 mm" in analysis.reason, analysis.shows_liver) == (True, None)


def test_in_a_whole_body_scan_the_liver_is_found_though_the_brain_is_larger(portal):
    hu, liver = (each[5:8] for each in portal)
    rows, columns = np.ogrid[-96:96, -112:112]
    reach = np.broadcast_to(np.hypot(rows / 62, columns / 50), (8, 192, 224))
    head = np.select([reach < 0.9, reach < 1], [35, 900], -1000)
    outlined = np.concatenate([liver, np.zeros_like(liver[:1]), reach < 0.85])
    found = find_liver(outlined * 1.0, np.concatenate([hu, head[:1], head]), COARSE)
    assert (np.array_equal(found[:3], liver), found[3:].any()) == (True, False)


def test_every_public_liver_lies_where_a_liver_does(shared):
    """Also with the organs mirrored, and in a scan of the chest that only reaches its dome."""
    scans = [*ct_scans(shared / "data", held_out=True), *ct_scans(shared / "data", held_out=False)]
    refused = []
    for scan in scans:
        hu, grid, files = scan.volume()
        liver = scan.labels[files] > 0
        levels = np.flatnonzero(liver.any(axis=(1, 2)))
        whole, dome = levels[:: len(levels) // 4], levels[len(levels) * 3 // 4 :: 4]
        for name, part in (
            ("whole", np.s_[whole]),
            ("mirrored", np.s_[whole, :, ::-1]),
            ("dome", dome),
        ):
            try:
                find_liver(liver[part] * 1.0, hu[part], grid)
            except NoLiverError:
                refused.append((scan.name, name))
    assert (len(scans), refused) == (28, [])


@pytest.mark.parametrize(
    "tags",
    [
        {"ImageType": ["DERIVED", "PRIMARY", "AXIAL", "CT_SOM5 MIP"]},
        {"ImageType": ["DERIVED", "SECONDARY", "MINIP"]},
        {"ImageType": ["ORIGINAL", "PRIMARY", "AXIAL", "MAT_SPECIFIC"], "RescaleType": "HU"},
        {"ImageType": ["DERIVED", "PRIMARY", "AXIAL", "MAT_REMOVED"]},
        {"ImageType": ["DERIVED", "SECONDARY", "AXIAL"], "SeriesDescription": "DE Liver Iodine"},
        {"SeriesDescription": "Ax_MIP 10mm"},
        {"SeriesDescription": "Iodine (Water)", "RescaleType": "US"},
        {"SeriesDescription": "Liver VNC"},
        {"SeriesDescription": "Liver blood volume"},
        {"ImageType": ["DERIVED", "PRIMARY", "AXIAL", "MAX_IP"]},
        {"DerivationDescription": "Maximum intensity projection"},
        {"RescaleType": "MGML"},
    ],
)
def test_maps_and_projections_are_not_taken_for_hounsfield_units(tags):
    with pytest.raises(UnusedImageError, match="Hounsfield"):
        slices_in(ct_slice(0, **tags))


@pytest.mark.parametrize(
    "tags",
    [
        {"ImageType": ["DERIVED", "PRIMARY", "AXIAL", "CT_SOM5 MPR"]},
        {"ImageType": ["ORIGINAL", "PRIMARY", "AXIAL", "VMI"], "SeriesDescription": "70 keV"},
        {"SeriesDescription": "Portal, iodine 350", "RescaleType": "US"},
        {"SeriesDescription": "Arterial 1 mm for MIP"},
    ],
)
def test_plain_scans_with_like_descriptions_are_used(tags):
    assert next(values_of(slices_in(ct_slice(7, **tags)))).max() == 7


def test_an_iodine_map_with_no_telling_tags_is_known_by_its_values(registry, portal):
    iodine = (portal[0][4:9] - 50).clip(0, 150)
    iodine[:, :12, :12] = -1024
    bring(registry, as_files(iodine, COARSE))
    ((_, analysis),) = analyse_waiting(registry)
    assert ("not Hounsfield" in analysis.reason, analysis.shows_liver) == (True, None)


def test_a_mip_that_was_stored_earlier_is_left_out_of_the_analysis(registry, portal):
    bring(registry, as_files(portal[0][8:], COARSE))
    mip = as_files(portal[0][8:] + 30, COARSE, SeriesInstanceUID="1.2.9", SeriesDescription="MIP")
    files = [(registry.files.put_bytes(data), name) for name, data in mip.items()]
    with registry.batch(TESTER, "An earlier import") as batch:
        ct.append(batch, "007", TODAY, "1.2", files)
    ((_, analysis),) = analyse_waiting(registry)
    assert ([each.key for each in analysis.series], analysis.reason) == (["1.2.3/1"], None)
