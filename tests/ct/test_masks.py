"""From chances to tumours, segments and distances, on shapes whose truth is known."""

import numpy as np
import pytest

from liverrisk.ct import couinaud, lesions, masks, other_phases, placement
from liverrisk.records.scans.ct import ANALYSIS_JSON, NO_DATA_HU, Grid, Label

GRID = Grid((0, 0, 0), (1.5, 1.5, 3), (100, 100, 40))
Z, Y, X = (axis * mm for axis, mm in zip(np.ogrid[:40, :100, :100], (3, 1.5, 1.5), strict=True))
LIVER = np.ones((40, 100, 100), bool)


def ball(x, y, z, diameter_mm):
    return (X - x) ** 2 + (Y - y) ** 2 + (Z - z) ** 2 <= (diameter_mm / 2) ** 2


def vein(x, y, diameter_mm):
    return (np.hypot(X - x, Y - y) <= diameter_mm / 2) & LIVER


def diameters_mm(tumours):
    return [each.diameter_mm for each in lesions.outlines_of(tumours * np.uint8(2), GRID)[0]]


def test_a_spur_or_a_touching_nodule_does_not_set_a_large_tumours_size():
    spur = (Z == 60) & (abs(X - 60) < 5) & (Y > 60) & (Y < 125)
    marked = ball(60, 60, 60, 80) | spur | ball(107, 60, 60, 16)
    kept = masks.plausible_tumours(marked * 0.9, LIVER, 100 - 40 * marked, GRID)
    assert diameters_mm(marked)[0] > 100
    assert diameters_mm(kept) == pytest.approx([80, 16], abs=3)


def test_a_diameter_does_not_span_parts_that_lie_apart_on_a_slice():
    slanting = (abs(Y - 60) < 5) & (abs(abs(X - 75) - Z) < 6) & (Z < 60)
    assert diameters_mm(slanting)[0] < 30


def test_another_phase_adds_only_what_is_new_and_is_no_vessel():
    known, new, portal_vein = ball(30, 30, 60, 24), ball(100, 30, 60, 15), vein(30, 100, 12)
    beyond_the_scan = ball(100, 100, 12, 15)
    marked = ball(33, 30, 60, 26) | new | (portal_vein & (abs(Z - 60) < 9)) | beyond_the_scan
    hu = np.where(Z < 30, NO_DATA_HU, 70 + 40 * marked)
    chances, maps = np.stack([LIVER, marked]) * 0.9, np.stack([LIVER, known, portal_vein]) * 1.0
    assert np.array_equal(other_phases.further_tumours(chances, hu, maps, GRID), new)


def test_a_round_blush_that_the_network_misses_is_found_but_not_a_streak():
    blush, streak = ball(100, 30, 60, 16), vein(30, 100, 4)
    hu = 90 + 35 * (blush | streak) + np.random.default_rng(0).normal(0, 12, LIVER.shape)
    nothing = np.stack([LIVER, ~LIVER, ~LIVER]) * 0.9
    found = other_phases.further_tumours(nothing, hu, nothing, GRID)
    assert diameters_mm(found) == pytest.approx([16], abs=3)
    assert blush[found].mean() > 0.9


@pytest.fixture(scope="module")
def territories():
    """Four sectors of equal width, cut in two at 60 mm."""
    sector = np.minimum(X // 37.5, 3).astype(int)
    return np.array([(6, 7), (5, 8), (4, 4), (3, 2)], np.uint8)[sector, (Z >= 60) * 1] * LIVER


def test_stray_chances_do_not_break_the_planes(territories):
    noisy = np.where(np.random.default_rng(0).random(LIVER.shape) < 0.1, 5, territories)
    chances = np.stack([noisy == each for each in range(1, 9)]).astype(np.float32)
    assert np.array_equal(couinaud.by_planes(chances, LIVER), territories)


def test_a_liver_that_is_cut_through_or_lies_on_the_left_is_not_divided():
    hu, liver = np.full(LIVER.shape, 50), ball(50, 75, 60, 80)
    assert couinaud.can_divide(hu, liver)
    assert not couinaud.can_divide(hu[:25], liver[:25])
    assert not couinaud.can_divide(hu, liver[..., ::-1])


def test_lesions_have_their_segments_and_segments_their_volumes(territories):
    tumours = ball(42, 40, 90, 36) | ball(94, 40, 90, 20) | ball(94, 40, 30, 14)
    labels = LIVER + tumours.astype(np.uint8)
    outlines, numbered = lesions.outlines_of(labels, GRID)
    placed = placement.with_segments(outlines, numbered, territories, GRID)
    assert [(each.segments, each.main_segment) for each in placed] == [
        ([8, 7], "8"),
        ([4], "4a"),
        ([4], "4b"),
    ]
    volumes = placement.segment_volumes(labels, territories, GRID)
    assert [each.whole_ml for each in volumes.values()] == pytest.approx(
        [0, 337.5, 337.5, 675, *[337.5] * 4]
    )
    assert volumes[4].tumour_ml == pytest.approx(np.pi / 6 * (2**3 + 1.4**3), rel=0.1)


@pytest.mark.parametrize(("vein_x", "gap_mm"), [(105, 30), (75, 0), (None, None)])
def test_the_gap_is_to_a_large_vessel_and_not_a_nearer_twig(vein_x, gap_mm):
    labels = LIVER.astype(np.uint8)
    labels[vein(45, 60, 2)] = Label.VESSEL
    if vein_x:
        labels[vein(vein_x, 60, 10)] = Label.VESSEL
    labels[ball(60, 60, 60, 20)] = Label.TUMOUR
    (outline,) = placement.with_vessel_distances(
        *lesions.outlines_of(labels, GRID), labels == 3, GRID
    )
    assert outline.vessel_distance_mm == pytest.approx(gap_mm, abs=1)


def test_an_analysis_stored_before_there_were_segments_is_still_read():
    analysis = ANALYSIS_JSON.validate_json(
        """{"slices_state": "2-abc 9 9", "liver_ml": 1500, "outlines": [{"number": 1,
        "diameter_mm": 20, "volume_ml": 4, "centre_mm": [0, 0, 0], "widest_slice": 3}]}"""
    )
    (outline,) = analysis.outlines
    assert (analysis.segment_volumes, outline.segments, outline.vessel_distance_mm) == (
        {},
        [],
        None,
    )
