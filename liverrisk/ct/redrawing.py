"""A reader's changes to the outlines: a lesion drawn in 3-D from a box, and what it replaces."""

from collections.abc import Mapping

import numpy as np
from scipy import ndimage

from liverrisk.ct.grid import array_spacing_mm, bounding_box
from liverrisk.ct.masks import largest_piece, without_holes
from liverrisk.records.scans.arrays import Floats, Mask, Pixels
from liverrisk.records.scans.ct import NO_DATA_HU, Grid, Label, Phase

_HU_EDGES = np.arange(-60, 301, 4)
_ROUNDS, _OVOID_PULL, _OUTSIDE_LIVER = 2, 1.5, 0.5
_LIES_WITHIN = 0.8
"""The share of a new outline that must be inside an older one."""


def outline_in_box(
    phases: Mapping[Phase, Floats],
    liver: Mask,
    grid: Grid,
    at_slice: int,
    rows: tuple[float, float],
    columns: tuple[float, float],
) -> Mask:
    """The lesion in a box, whose edges `rows` and `columns` are in pixels.

    A voxel joins if its values, in all the phases, are commoner inside the lesion than around it.
    Whole histograms are compared, since a mixed lesion's average can equal the liver's. Where they
    tell nothing, the outline is the ovoid that fits the box.
    """
    spacing = array_spacing_mm(grid)
    radii_mm = np.abs([np.ptp(rows), np.ptp(columns)]) * spacing[1:] / 2
    radii = np.maximum(np.array([radii_mm.mean(), *radii_mm]) / spacing, 0.75)
    centre = np.array([at_slice, np.mean(rows), np.mean(columns)])
    middle = np.zeros(liver.shape, bool)
    middle[tuple(np.clip(centre.round().astype(int), 0, np.array(liver.shape) - 1))] = True
    box = bounding_box(middle, 1.4 * radii_mm.max() + 4, grid)
    z, y, x = (
        ((np.arange(side)[part] - at) / radius).astype(np.float32)
        for side, part, at, radius in zip(liver.shape, box, centre, radii, strict=True)
    )
    reach = np.sqrt(z[:, None, None] ** 2 + y[:, None] ** 2 + x**2)
    in_box = (np.abs(y[:, None]) <= 1.05) & (np.abs(x) <= 1.05)
    bins = [
        np.digitize(ndimage.gaussian_filter(hu[box].astype(np.float32), 1.2 / spacing), _HU_EDGES)
        for hu in phases.values()
        if hu[box][reach <= 1].min() > NO_DATA_HU
    ]
    found, around = reach <= 0.75, (reach > 1.15) & (reach <= 1.6)
    prior = _OVOID_PULL * np.minimum(1 - reach, 0.5) - _OUTSIDE_LIVER * ~liver[box]
    for _ in range(_ROUNDS):
        evidence = sum((_log_odds(each, found, around) for each in bins), np.zeros_like(reach))
        votes = np.tanh(evidence / 2) + prior
        votes = ndimage.gaussian_filter(votes, max(radii_mm.mean() / 12, 0.7) / spacing)
        found = without_holes(largest_piece((votes > 0) & in_box))
    lesion = np.zeros(liver.shape, bool)
    lesion[box] = found if found[reach <= 0.5].any() else reach <= 1
    return lesion


def outlines_met(lesion: Mask, numbered: Pixels) -> tuple[list[int], list[int]]:
    """The numbers of the outlines that a new one replaces, and of those that it only touches.

    It replaces one that it mostly covers or lies within, so that either mistake can be drawn again.
    """
    (box,) = ndimage.find_objects(lesion.astype(np.uint8))
    box = tuple(slice(max(axis.start - 1, 0), axis.stop + 1) for axis in box)
    touched = numbered[box][ndimage.maximum_filter(lesion[box], 3)]
    sizes = np.bincount(numbered[numbered > 0], minlength=int(touched.max()) + 1)
    shared = np.bincount(numbered[lesion], minlength=len(sizes))
    met = [int(each) for each in np.unique(touched) if each]
    replaced = [n for n in met if shared[n] > min(sizes[n] / 2, _LIES_WITHIN * lesion.sum())]
    return replaced, [each for each in met if each not in replaced]


def labels_without(labels: Pixels, removed: Mask, model: Pixels, redrawn: Mask | None) -> Pixels:
    """The labels, with what some removed outlines covered as the model had it.

    An outline that strayed over a vessel, the stomach or another lesion must not leave liver in its
    place. Only the lesion itself becomes liver: the model's marks under `redrawn`, or the largest.
    """
    marks, _ = ndimage.label(removed & (model == Label.TUMOUR), np.ones((3, 3, 3)))
    own = np.bincount(marks[marks > 0], minlength=1).argmax() if redrawn is None else marks[redrawn]
    restored = np.where(removed, model, labels)
    restored[np.isin(marks, np.unique(own)) & (marks > 0)] = Label.LIVER
    return restored


def _log_odds(bins: Floats, inside: Mask, around: Mask) -> Floats:
    """For each voxel, how much commoner its bin of HU is inside the lesion than around it."""
    lesion, other = (
        ndimage.gaussian_filter1d(
            np.bincount(bins[mask], minlength=len(_HU_EDGES) + 1) / max(mask.sum(), 1), 1
        )
        for mask in (inside, around)
    )
    return np.asarray(np.log((lesion + 1e-3) / (other + 1e-3)).astype(np.float32)[bins])
