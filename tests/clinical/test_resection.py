"""The liver that remains after a resection."""

import pytest

from liverrisk.clinical.tumour.resection import Resection, remnant_after
from liverrisk.records.scans.ct import SegmentVolume
from liverrisk.records.standing import CannotAssess

WHOLE_ML = {1: 40, 2: 120, 3: 90, 4: 200, 5: 250, 6: 200, 7: 300, 8: 500}
VOLUMES = {n: SegmentVolume(ml, 200 if n == 8 else 0) for n, ml in WHOLE_ML.items()}


@pytest.mark.parametrize(
    ("removed", "volume_ml", "tumour_left_ml"),
    [
        (Resection.RIGHT, 450, 0),
        (Resection.EXTENDED_RIGHT, 250, 0),
        (Resection.LEFT, 1090, 200),
        (Resection.EXTENDED_LEFT, 540, 0),
        (Resection.LEFT_LATERAL, 1290, 200),
        (Resection.LEFT_MEDIAL, 1300, 200),
        (Resection.RIGHT_ANTERIOR, 950, 0),
        (Resection.RIGHT_POSTERIOR, 1000, 200),
        (Resection.CENTRAL, 750, 0),
        ([8, 1, 8], 1160, 0),
    ],
)
def test_the_remnant_is_a_share_of_the_liver_without_its_tumours(
    removed, volume_ml, tumour_left_ml
):
    remnant = remnant_after(removed, VOLUMES)
    assert (remnant.volume_ml, remnant.tumour_left_ml) == (volume_ml, tumour_left_ml)
    assert remnant.percent == pytest.approx(volume_ml / 15)
    assert remnant.standing == "measured, not validated"


@pytest.mark.parametrize("removed", [[], [0], [5, 9], range(1, 9)])
def test_an_impossible_resection_has_no_remnant(removed):
    assert "1 to 8" in remnant_after(removed, VOLUMES).reason


def test_a_liver_without_segment_volumes_has_no_remnant():
    assert isinstance(remnant_after(Resection.RIGHT, {}), CannotAssess)
