"""Find the tumours that only another phase shows. A small HCC is often seen in no other way."""

import numpy as np
from scipy import ndimage

from liverrisk.ct import masks
from liverrisk.ct.grid import array_spacing_mm
from liverrisk.records.scans.arrays import Floats, Mask
from liverrisk.records.scans.ct import NO_DATA_HU, Grid

_MOST_OUTLINED, _MOST_ON_VESSELS, _LEAST_IN_LIVER = 0.3, 0.3, 0.6
_BLUSH_HU, _BLUSH_RADIUS_MM, _BESIDE_MM = 18, 3.5, 4


def further_tumours(chances: Floats, hu: Floats, maps: Floats, grid: Grid) -> Mask:
    """The tumours in one registered phase that the reference phase's `maps` have all but missed.

    `chances` are the network's in that phase. A tumour that is already outlined is left as it is:
    two breath-holds never match exactly, so joining its outlines would enlarge it.
    """
    liver, outlined, vessels = maps > 0.5
    # A blush on a vein is the vein, and at the liver's edge it may be a neighbour that has moved.
    vessels = ndimage.binary_dilation(vessels & liver & ~outlined)
    own_liver = (masks.liver_with_tumours(chances) > 0.5) & (hu > NO_DATA_HU)
    marked = masks.plausible_tumours(chances[1], own_liver, hu, grid)
    marked |= _blushes(hu, liver & own_liver, outlined, vessels, grid)
    pieces, _ = ndimage.label(marked)
    sizes = np.bincount(pieces.ravel())

    def share_on(mask: Mask) -> Floats:
        return np.asarray(np.bincount(pieces[mask], minlength=len(sizes)) / np.maximum(sizes, 1))

    is_new = (
        (share_on(outlined) < _MOST_OUTLINED)
        & (share_on(vessels) < _MOST_ON_VESSELS)
        & (share_on(liver) >= _LEAST_IN_LIVER)
    )
    return np.asarray(is_new[pieces] & (pieces > 0) & liver)


def _blushes(hu: Floats, liver: Mask, outlined: Mask, vessels: Mask, grid: Grid) -> Mask:
    """The round patches that are brighter than the liver around them, and are no vein.

    The network sees one phase at a time, so takes many of these for veins. The reference phase
    says where the veins really are. The liver's edge and a known tumour's corona are left out.
    """
    spacing = array_spacing_mm(grid)
    tissue = (ndimage.distance_transform_edt(liver & ~outlined, spacing) > _BESIDE_MM) & ~vessels

    def mean_around(reach_mm: float) -> Floats:
        total, weight = (
            ndimage.gaussian_filter(each.astype(np.float32), reach_mm / spacing)
            for each in (hu * tissue, tissue)
        )
        return np.asarray(total / np.maximum(weight, 1e-3))

    bright = tissue & (mean_around(1.5) - mean_around(20) > _BLUSH_HU)
    return masks.nodules(bright, grid, _BLUSH_RADIUS_MM)
