"""From the network's chances to labels: one liver without holes, and its plausible tumours."""

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from liverrisk.ct.grid import array_spacing_mm, as_image, bounding_box, voxel_ml
from liverrisk.records.scans.arrays import Floats, Mask, Pixels
from liverrisk.records.scans.ct import Grid, Label

_SMALLEST_TUMOUR_ML, _TUMOUR_PEAK = 0.065, 0.8
"""A tumour needs the volume of a ball 5 mm across, and one voxel with at least this chance."""
_VISIBLE_HU, _ACROSS_SLICES_MM = 10, 2
_SMOOTHED_FROM_MM, _SATELLITE_MM = 12, 4
"""The least radius of a tumour that is smoothed, and of a nodule that is kept beside it."""
_MOST_BALLS = 4
"""A nodule's greatest volume, as a multiple of the largest ball that fits in it."""
_SPUR_SHARE, _SMOOTHING_SHARE = 1 / 4, 1 / 8
"""As shares of a tumour's radius: that of the thickest spur, and the reach of the smoothing."""


def largest_piece(mask: Mask) -> Mask:
    """The largest connected piece of a mask."""
    pieces, count = ndimage.label(mask)
    return np.asarray(pieces == np.bincount(pieces[mask]).argmax()) if count else mask


def without_holes(mask: Mask) -> Mask:
    """A mask with the holes in each of its slices filled."""
    return np.stack([ndimage.binary_fill_holes(each) if each.any() else each for each in mask])


def liver_with_tumours(chances: Floats) -> Floats:
    """The chance of liver, raised where the network is surer that it is the liver's tumour."""
    liver_p, tumour_p = chances[:2]
    return np.asarray(np.maximum(liver_p, np.where(liver_p > 0.2, tumour_p, 0)))


def tidy_chances(chances: Floats, hu: Floats, grid: Grid) -> Floats:
    """Tidy the maps of liver, tumour and vessel: one liver, no holes, and plausible tumours."""
    liver_p, tumour_p, vessel_p = chances
    liver = without_holes(largest_piece(liver_with_tumours(chances) > 0.5))
    tumour = plausible_tumours(tumour_p, liver, hu, grid)
    return np.stack([held_to(liver, liver_p), held_to(tumour, tumour_p), vessel_p])


def held_to(mask: Mask, chance: Floats) -> Floats:
    """A map that is over one half just where `mask` is. It keeps the chances that agree with it."""
    return np.where(mask == (chance > 0.5), chance, mask).astype(np.float32)


def plausible_tumours(tumour_p: Floats, liver: Mask, hu: Floats, grid: Grid) -> Mask:
    """The tumours in a liver that are large enough, confidently found, and visibly unlike it."""
    # A tumour shows on neighbouring slices too, and most of the network's slips do not.
    tumour_p = ndimage.gaussian_filter1d(tumour_p, _ACROSS_SLICES_MM / grid.spacing_mm[2], axis=0)
    marked = _without_spurs(without_holes((tumour_p > 0.5) & liver), grid) & liver
    if not (liver & ~marked).any():
        return np.zeros_like(marked)
    pieces, count = ndimage.label(marked)
    sizes = np.bincount(pieces.ravel())
    sure = np.bincount(pieces[tumour_p >= _TUMOUR_PEAK], minlength=count + 1) > 0
    # The network takes liver with no vessels in it for tumour, so a candidate must also be visible.
    smooth = ndimage.gaussian_filter(hu.astype(np.float32), 1.5 / array_spacing_mm(grid))
    unlike_hu = np.abs(smooth[marked] - np.median(smooth[liver & ~marked]))
    visible = np.bincount(pieces[marked], unlike_hu, count + 1) >= _VISIBLE_HU * sizes
    return np.asarray((sure & visible & (sizes * voxel_ml(grid) >= _SMALLEST_TUMOUR_ML))[pieces])


def _without_spurs(tumours: Mask, grid: Grid) -> Mask:
    """Smooth each large tumour in 3-D, and part it from any nodule that only touches it.

    The network outlines slice by slice, and a diameter is the longest on any of them, so one
    slice's spur would set a tumour's size.
    """
    pieces, _ = ndimage.label(tumours)
    spacing, smoothed = array_spacing_mm(grid), tumours.copy()
    sizes_ml = np.bincount(pieces.ravel())[1:] * voxel_ml(grid)
    for number in np.flatnonzero(sizes_ml >= _ball_ml(_SMOOTHED_FROM_MM)) + 1:
        box = bounding_box(pieces == number, 6, grid)
        piece = pieces[box] == number
        depth_mm = ndimage.distance_transform_edt(piece, spacing)
        if (radius_mm := depth_mm.max()) < _SMOOTHED_FROM_MM:
            continue
        spur_mm, sigma = _SPUR_SHARE * radius_mm, _SMOOTHING_SHARE * radius_mm / spacing
        body = piece & (ndimage.distance_transform_edt(depth_mm <= spur_mm, spacing) <= spur_mm + 1)
        body = ndimage.gaussian_filter(body.astype(np.float32), sigma) > 0.47
        cut_off = piece & ~ndimage.binary_dilation(body, np.ones((3, 5, 5)))
        smoothed[box] = (smoothed[box] & ~piece) | body | nodules(cut_off, grid, _SATELLITE_MM)
    return smoothed


def nodules(mask: Mask, grid: Grid, least_radius_mm: float) -> Mask:
    """The parts of a mask that are thick and round enough to be nodules, and not shavings."""
    spacing = array_spacing_mm(grid)
    depth_mm = ndimage.distance_transform_edt(mask, spacing)
    if not (core := depth_mm >= least_radius_mm).any():
        return np.asarray(core)
    thick = mask & (ndimage.distance_transform_edt(~core, spacing) <= least_radius_mm + 1)
    pieces, count = ndimage.label(thick)
    radii_mm = np.zeros(count + 1)
    np.maximum.at(radii_mm, pieces[thick], depth_mm[thick])
    is_round = np.bincount(pieces.ravel()) * voxel_ml(grid) <= _MOST_BALLS * _ball_ml(radii_mm)
    return np.asarray(is_round[pieces] & thick)


def _ball_ml(radius_mm: Floats | float) -> Floats:
    return np.asarray(4 / 3 * np.pi * (radius_mm / 10) ** 3)


def uncertainty_map(chances: Floats) -> Floats:
    """From 0 where the network is sure of both liver and tumour, to 1 where either is a toss-up."""
    return np.asarray((4 * chances[:2] * (1 - chances[:2])).max(axis=0))


def resample_labels(target: sitk.Image, maps: Floats, grid: Grid) -> Pixels:
    """A `Label` for each voxel of `target`, from maps of liver, tumour and vessel on `grid`.

    The maps are interpolated, so outlines stay smooth.
    """
    liver, tumour, vessel = (
        sitk.GetArrayFromImage(
            sitk.Resample(as_image(np.round(each * 255).astype(np.uint8), grid), target)
        )
        > 127
        for each in maps
    )
    labels = liver.astype(np.uint8)
    labels[liver & vessel], labels[liver & tumour] = Label.VESSEL, Label.TUMOUR
    return labels
