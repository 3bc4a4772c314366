"""From the network's chances to labels: one liver without holes, its tumours, and its vessels."""

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from liverrisk.ct.grid import around, array_spacing_mm, as_image, part_of, voxel_ml
from liverrisk.records.arrays import Floats, Mask, Pixels
from liverrisk.records.ct import Grid, Label

_SMALLEST_LIVER_CM2, _LEAST_CONFIDENCE = 25, 0.85
_SMALLEST_TUMOUR_ML, _TUMOUR_PEAK = 0.065, 0.8
"""A ball 5 mm across."""
_VESSEL_SIGMAS_MM, _VESSEL_OVER_LIVER_HU, _VESSELNESS = (1.5, 3.0), 15, 0.12
_VISIBLE_HU, _OIL_OR_CALCIUM_HU = 10, 160


def largest(mask: Mask) -> Mask:
    pieces, count = ndimage.label(mask)
    return np.asarray(pieces == np.bincount(pieces[mask]).argmax()) if count else mask


def cleaned(chances: Floats, hu: Floats, grid: Grid) -> Floats:
    """The same two maps, with whatever is not to be kept set to 0, and holes set to 1."""
    liver_p, tumour_p = chances
    liver = largest(np.maximum(liver_p, tumour_p * (liver_p > 0.2)) > 0.5)
    liver = np.stack([ndimage.binary_fill_holes(each) for each in liver])
    pieces, count = ndimage.label((tumour_p > 0.5) & liver)
    sizes_ml = np.bincount(pieces.ravel()) * voxel_ml(grid)
    sure = np.bincount(pieces[tumour_p >= _TUMOUR_PEAK], minlength=count + 1) > 0
    # The network takes liver with no vessels in it for tumour, so a candidate must also be visible.
    level = np.median(hu[liver & (pieces == 0)]) if (liver & (pieces == 0)).any() else np.inf
    unlike = np.abs(ndimage.gaussian_filter(hu.astype(np.float32), 1) - level)
    visible = np.append(
        False, np.array(ndimage.mean(unlike, pieces, range(1, count + 1))) >= _VISIBLE_HU
    )
    tumour = (sure & visible & (sizes_ml >= _SMALLEST_TUMOUR_ML))[pieces]
    tumour = np.stack([ndimage.binary_fill_holes(each) if each.any() else each for each in tumour])
    return np.stack(
        [
            np.where(kept == (chance > 0.5), chance, kept)
            for kept, chance in ((liver, liver_p), (tumour, tumour_p))
        ]
    ).astype(np.float32)


def shows_liver(liver_p: Floats, grid: Grid) -> bool:
    liver = liver_p > 0.5
    widest_cm2 = liver.sum(axis=(1, 2)).max() * grid.spacing_mm[0] * grid.spacing_mm[1] / 100
    return bool(widest_cm2 >= _SMALLEST_LIVER_CM2 and liver_p[liver].mean() >= _LEAST_CONFIDENCE)


def uncertainty(chances: Floats) -> Floats:
    """From 0 where the network is sure of both liver and tumour, to 1 where either is a toss-up."""
    return np.asarray((4 * chances * (1 - chances)).max(axis=0))


def vessels(hu: Floats, liver: Mask, grid: Grid) -> Floats:
    """Frangi's filter for bright tubes, scaled so that a vessel is over one half. Not validated."""
    found, box = np.zeros(hu.shape, np.float32), around(liver, 6, grid)
    if min(liver[box].shape) < 4:
        return found
    level = np.median(hu[liver])
    inside = ndimage.distance_transform_edt(liver[box], array_spacing_mm(grid)) > 3
    contrast = np.where(
        liver[box] & (hu[box] < level + _OIL_OR_CALCIUM_HU), np.clip(hu[box] - level, -20, 100), 0
    ).astype(np.float32)
    for sigma_mm in _VESSEL_SIGMAS_MM:
        smooth = sitk.SmoothingRecursiveGaussian(as_image(contrast, part_of(grid, box)), sigma_mm)
        tubes = sitk.ObjectnessMeasure(
            smooth * sigma_mm**2,
            gamma=8,
            scaleObjectnessMeasure=False,
            objectDimension=1,
            brightObject=True,
        )
        bright = sitk.GetArrayViewFromImage(smooth) > _VESSEL_OVER_LIVER_HU
        found[box] = np.maximum(found[box], sitk.GetArrayViewFromImage(tubes) * (inside & bright))
    return np.asarray(np.minimum(found / (2 * _VESSELNESS), 1))


def labels_on(target: sitk.Image, maps: Floats, grid: Grid) -> Pixels:
    """From maps of liver, tumour and vessel. They are interpolated, so outlines stay smooth."""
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
