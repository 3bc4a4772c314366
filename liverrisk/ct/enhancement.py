"""How a lesion enhances against the liver around it (after Mulé, JHEP Rep 2023), as nine signs.

Each is a difference in HU, except `capsule_share`. A sign whose phase is missing is left out.
"""

from collections.abc import Mapping
from enum import IntFlag

import numpy as np
from scipy import ndimage
from scipy.cluster.vq import kmeans, vq

from liverrisk.ct.grid import array_spacing_mm, bounding_box
from liverrisk.records.scans.arrays import Floats, Integers, Mask, Pixels
from liverrisk.records.scans.ct import NO_DATA_HU, VENOUS, Grid, Phase

_PARENCHYMA_MM = (4, 16)
_PARTS, _SMALLEST_PART = 3, 0.12
_VISIBLE_HU = 10
_DEAD_HU = -15
"""Tissue that is this much darker than the liver in the arterial phase has taken up no contrast."""
_DEEPEST_RIM_MM, _LIVING_WITHIN_HU = 9, 20
_MIXED_DEPTH_MM, _MIXED_QUANTILE = (8, 25), (0.5, 0.95)
"""The quantile that stands for a core's enhancement: its median if small, and a patch if large."""
_SECTORS, _CAPSULE_WITHIN_MM, _CAPSULE_BESIDE_MM = 16, 3, 4


class Paint(IntFlag):
    """Bit flags that mark the voxels where each feature was seen, and the liver compared with."""

    APHE = 1
    WASHOUT = 2
    CAPSULE = 4
    PARENCHYMA = 8


def measure(
    phases: Mapping[Phase, Floats], lesion: Mask, parenchyma: Mask, grid: Grid
) -> tuple[dict[str, float], Pixels]:
    """Measure a lesion's signs. Returns them by name, with a volume of `Paint` flags.

    The phases must be registered to one another. There are no signs if too little liver surrounds
    the lesion.
    """
    whole = np.zeros(lesion.shape, np.uint8)
    box, spacing = bounding_box(lesion, _PARENCHYMA_MM[1], grid), array_spacing_mm(grid)
    lesion, paint = lesion[box], whole[box]
    away_mm = ndimage.distance_transform_edt(~lesion, spacing)
    liver = parenchyma[box] & (away_mm > _PARENCHYMA_MM[0]) & (away_mm <= _PARENCHYMA_MM[1])
    if liver.sum() < 30:
        return {}, whole
    paint[liver] = Paint.PARENCHYMA
    contrast = {
        phase: hu[box].astype(np.float32) - np.median(hu[box][liver])
        for phase, hu in phases.items()
        if phase is not Phase.UNENHANCED and (hu[box][lesion | liver] > NO_DATA_HU).mean() > 0.9
    }
    venous = [phase for phase in VENOUS if phase in contrast]
    signs = (
        _capsule_signs([contrast[phase] for phase in venous], lesion, spacing, paint)
        if venous
        else {}
    )
    if Phase.ARTERIAL in contrast:
        signs |= _aphe_and_washout_signs(
            [contrast[phase] for phase in (Phase.ARTERIAL, *venous)], lesion, spacing, paint
        )
    return {name: round(float(value), 2) for name, value in signs.items()}, whole


def _aphe_and_washout_signs(
    contrast: list[Floats], lesion: Mask, spacing: Floats, paint: Pixels
) -> dict[str, float]:
    """The signs of APHE and washout within a lesion, which are also marked in `paint`.

    `contrast` is each phase's HU above the liver's, with the arterial phase first.
    """
    depth_mm = ndimage.distance_transform_edt(lesion, spacing)
    inside = depth_mm >= min(2.0, depth_mm.max() / 2)
    sigma = np.clip(depth_mm.max() / 8, 1, 2) / spacing
    weight = ndimage.gaussian_filter(inside.astype(np.float32), sigma)[inside]
    curves = np.column_stack(
        [
            ndimage.gaussian_filter(np.clip(each, -150, 150) * inside, sigma)[inside] / weight
            for each in contrast
        ]
    )
    depth, arterial = depth_mm[inside], curves[:, 0]
    is_core = depth >= min(np.quantile(depth, 0.7), _DEEPEST_RIM_MM)
    is_rim = depth <= min(np.quantile(depth, 0.35), _DEEPEST_RIM_MM / 1.5)
    # APHE need only be in part of a lesion, and a large HCC is often dead in the middle. So a
    # core's brightest patches count, not its mean, and a rim only if it goes half the way round.
    quantile = np.interp(depth.max(), _MIXED_DEPTH_MM, _MIXED_QUANTILE)
    core_hu, living_hu = np.quantile(arterial[is_core], [quantile, quantile - 0.15])
    _, back, left = (np.argwhere(inside) - ndimage.center_of_mass(inside)).T
    sector = _sector(back, left)
    rims_hu = [arterial[is_rim & (sector == each)].mean() for each in np.unique(sector[is_rim])]
    brightest_hu = np.quantile(arterial, 0.9)
    signs = {
        "brightest_tenth_arterial": brightest_hu,
        "living_core_arterial": core_hu,
        "ring_over_core_arterial": np.median(rims_hu) - core_hu,
    }
    marks = np.where(arterial > _VISIBLE_HU, Paint.APHE.value, 0)
    if len(contrast) > 1:
        # A part that never took up contrast, such as necrosis, is dark without having washed out.
        parts, part_of = _sub_segments(curves)
        late, voxels_late = parts[:, 1:].min(axis=1), curves[:, 1:].min(axis=1)
        is_living = parts[:, 0] >= parts[:, 0].max() - _LIVING_WITHIN_HU
        core_late = np.median(voxels_late[is_core & (arterial >= living_hu)])
        signs |= {
            "living_part_venous": late[is_living].min(),
            "living_core_venous": max(core_late, late[is_living].min()),
            "never_enhanced": min(brightest_hu - _DEAD_HU, 0),
            "rim_over_core_venous": (curves[is_rim].mean(0) - curves[is_core].mean(0))[1:].min(),
        }
        washed_out = is_living & (late < -_VISIBLE_HU)
        marks |= np.where(washed_out[part_of], Paint.WASHOUT.value, 0)
    paint[inside] |= marks.astype(np.uint8)
    return signs


def _sector(back: Floats, left: Floats) -> Integers:
    """The sector of a slice in which each offset from a lesion's middle lies."""
    return np.asarray(
        ((np.arctan2(back, left) / (2 * np.pi) + 0.5) * _SECTORS).astype(int) % _SECTORS
    )


def _sub_segments(curves: Floats) -> tuple[Floats, Integers]:
    """Parts whose voxels enhance alike over time: each one's mean curve, and each voxel's part."""
    sample = curves[:: len(curves) // 3000 + 1].astype(float)
    parts, _ = kmeans(sample, min(_PARTS, len(sample)), iter=2, rng=0)
    shares = np.bincount(vq(sample, parts)[0], minlength=len(parts)) / len(sample)
    parts = parts[shares >= _SMALLEST_PART]
    return parts, vq(curves.astype(float), parts)[0]


def _capsule_signs(
    venous: list[Floats], lesion: Mask, spacing: Floats, paint: Pixels
) -> dict[str, float]:
    """The two signs of a capsule, which is also marked in `paint`.

    A capsule is a thin line that is brighter than both of its sides and than the liver. It is
    looked for sector by sector.
    """
    areas = lesion.sum(axis=(1, 2))
    slices = np.flatnonzero(areas >= 0.6 * areas.max())
    out_mm = np.stack(
        [
            ndimage.distance_transform_edt(~each, spacing[1:])
            - ndimage.distance_transform_edt(each, spacing[1:])
            for each in lesion[slices]
        ]
    )
    _, row, column = ndimage.center_of_mass(lesion)
    rows, columns = np.indices(lesion.shape[1:])
    sector = _sector(rows - row, columns - column)
    reach = _CAPSULE_WITHIN_MM + _CAPSULE_BESIDE_MM
    band, offsets = np.abs(out_mm) <= reach + 1, np.arange(-reach, reach + 1)
    near = np.exp(-0.5 * ((out_mm[band][:, None] - offsets) / 0.8) ** 2)
    members = np.broadcast_to(sector, band.shape)[band] == np.arange(_SECTORS)[:, None]
    support = members @ near

    ridges, side = [], _CAPSULE_BESIDE_MM
    for contrast in venous:
        profile = (
            members
            @ (near * np.clip(contrast[slices][band], -100, 100)[:, None])
            / np.maximum(support, 1e-6)
        )
        profile[support < 0.5] = 0
        beside = np.maximum(np.maximum(profile[:, : -2 * side], profile[:, 2 * side :]), 0)
        ridges.append(profile[:, side:-side] - beside)
    ridge = max(ridges, key=lambda each: each.max(axis=1).mean())
    height, place_mm = ridge.max(axis=1), ridge.argmax(axis=1) - _CAPSULE_WITHIN_MM
    on_ridge = (height > _VISIBLE_HU)[sector] & (np.abs(out_mm - place_mm[sector]) <= 1.2)
    paint[slices] |= np.where(on_ridge, Paint.CAPSULE.value, 0).astype(np.uint8)
    return {
        "capsule_contrast": np.quantile(height, 0.7),
        "capsule_share": (height > _VISIBLE_HU).mean(),
    }
