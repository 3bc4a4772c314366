"""Divide an outlined liver into Couinaud's eight segments.

A network sees the whole liver at once. Its answer is then made into the classical scheme: upright
sectors between the hepatic veins, each cut in two at the level of its portal vein.
"""

from functools import cache

import numpy as np
import SimpleITK as sitk
import torch
from scipy import ndimage
from torch.nn import functional

from liverrisk.ct.grid import as_image, resample
from liverrisk.ct.network import WINDOW_HU
from liverrisk.ct.version import COUINAUD_FILE
from liverrisk.nets.couinaud import LIVER_SHAPE, CouinaudNet
from liverrisk.nets.weights import load_weights
from liverrisk.records.scans.arrays import Floats, Mask, Pixels
from liverrisk.records.scans.ct import Grid
from liverrisk.settings import shipped

_FRAME_SD = np.array([(-2.1, 3.1), (-2.5, 2.5), (-2.8, 2.3)])
"""How far the network's view reaches along x, y and z, in the liver's standard deviations."""
_SECTORS = np.array([(2, 3), (4, 4), (8, 5), (7, 6)])
"""Each sector's upper and lower segment, from the patient's left to right."""
_BRIGHTEST_VEIN_HU = 50
_NUDGES = np.array([(0, 0, 0), (1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)])
"""Shifts of the view, in voxels, over which the network's answers are averaged."""
_LARGEST_CUT_SHARE, _SOFT_TISSUE_HU = 0.3, -30


@cache
def shipped_couinaud() -> CouinaudNet:
    """The network for segments that comes with LiverRisk, loaded once in each process."""
    return load_weights(CouinaudNet(), shipped("models") / COUINAUD_FILE)


def can_divide(hu: Floats, liver: Mask) -> bool:
    """Whether a liver is nearly all in the scan, and lies on the patient's right.

    The network has seen no other kind, and would still find eight segments in it.
    """
    areas = liver.sum(axis=(1, 2))
    if areas[[0, -1]].max() >= _LARGEST_CUT_SHARE * areas.max():
        return False
    body = hu[areas > 0] > _SOFT_TISSUE_HU
    return bool(ndimage.center_of_mass(liver)[2] < ndimage.center_of_mass(body)[2])


def territories(network: CouinaudNet, hu: Floats, liver: Mask, tumour: Mask, grid: Grid) -> Pixels:
    """The segment, 1 to 8, of every voxel. They reach beyond the liver, to fit a redrawn one."""
    frame = frame_of(liver, grid)
    seen = torch.from_numpy(pictures(hu, liver, tumour, grid, frame))
    answers = []
    with torch.inference_mode():
        for nudge in _NUDGES:
            logits = network(seen.roll(nudge.tolist(), (1, 2, 3))[None])
            chances = functional.interpolate(logits, LIVER_SHAPE, mode="trilinear").softmax(dim=1)
            answers.append(chances[0].roll((-nudge).tolist(), (1, 2, 3)).numpy())
    target = as_image(liver.astype(np.uint8), grid)
    on_grid = (
        sitk.Resample(as_image(each, frame), target, useNearestNeighborExtrapolator=True)
        for each in np.mean(answers, axis=0)
    )
    return by_planes(np.stack([sitk.GetArrayFromImage(each) for each in on_grid]), liver)


def frame_of(liver: Mask, grid: Grid) -> Grid:
    """The coarse grid on which the network sees this liver, stretched to the liver's own spread."""
    places_mm = np.argwhere(liver)[:, ::-1] * grid.spacing_mm + grid.origin_mm
    starts, ends = places_mm.mean(axis=0) + _FRAME_SD.T * places_mm.std(axis=0)
    left, front, foot = starts.tolist()
    x, y, z = ((ends - starts) / LIVER_SHAPE[::-1]).tolist()
    return Grid((left, front, foot), (x, y, z), LIVER_SHAPE[::-1])


def pictures(hu: Floats, liver: Mask, tumour: Mask, grid: Grid, frame: Grid) -> Floats:
    """What the network sees, on `frame`: the liver's shape, the CT, and its bright veins."""
    smooth = ndimage.gaussian_filter(np.clip(hu, *WINDOW_HU).astype(np.float32), (0, 1, 1))
    veins = np.clip((smooth - np.median(smooth[liver])) / _BRIGHTEST_VEIN_HU, 0, 1)
    grey = (smooth - WINDOW_HU[0]) / np.ptp(WINDOW_HU)
    return np.stack(
        [averaged_onto(frame, each, grid) for each in (liver, grey, 3 * veins * (liver & ~tumour))]
    )


def averaged_onto(frame: Grid, volume: Floats, grid: Grid) -> Floats:
    """A volume on a coarser grid, blurred first so that thin veins are not lost between voxels."""
    sigma = 0.35 * np.divide(frame.spacing_mm, grid.spacing_mm)[::-1]
    blurred = ndimage.gaussian_filter(volume.astype(np.float32), sigma, truncate=2)
    return resample(frame, as_image(blurred, grid), sitk.sitkLinear)


def by_planes(chances: Floats, liver: Mask) -> Pixels:
    """Segments with upright and level borders, from each voxel's chance of each of the eight.

    Only the caudate lobe keeps its own shape.
    """
    weights = liver + np.float32(1e-3)
    by_column = (chances * weights).sum(axis=1)
    sector = by_column[_SECTORS - 1].sum(axis=1).argmax(axis=0)
    by_slice = (chances * weights).sum(axis=(2, 3))
    is_below = np.zeros((len(liver), len(_SECTORS)), int)
    for side in ([0], [2, 3]):
        upper, lower = by_slice[_SECTORS[side] - 1].sum(axis=0)
        is_below[: np.cumsum(lower - upper).argmax() + 1, side] = 1
    segments = _SECTORS[sector, is_below[:, sector]].astype(np.uint8)
    segments[chances.argmax(axis=0) == 0] = 1
    return np.asarray(segments)
