"""Simulated CT: a lesion of known enhancement, and a plain abdomen to put it in."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from liverrisk.records.scans.arrays import Floats, Mask
from liverrisk.records.scans.ct import VENOUS, Grid, Phase

ABDOMEN = Grid((-168.0, -140.0, -100.0), (1.5, 1.5, 4.0), (224, 192, 50))
LIVER_HU = {Phase.UNENHANCED: 55, Phase.ARTERIAL: 68, Phase.PORTAL: 112, Phase.DELAYED: 90}
_AORTA_HU = {Phase.UNENHANCED: 42, Phase.ARTERIAL: 330, Phase.PORTAL: 165, Phase.DELAYED: 112}
_SPLEEN_HU = {Phase.UNENHANCED: 45, Phase.ARTERIAL: 115, Phase.PORTAL: 120, Phase.DELAYED: 88}


@dataclass(frozen=True)
class Nodule:
    """A liver lesion to paint into a simulated CT.

    Levels are in Hounsfield units (HU) over the liver's. A pair gives the arterial phase and then
    the venous ones.
    """

    centre_mm: tuple[float, float, float]
    diameter_mm: float
    body_hu: tuple[float, float] = (40, -25)
    rim_hu: tuple[float, float] | None = None
    """The levels of its outer third, up to 7 mm deep, where that differs from its body."""
    necrotic_share: float = 0
    """The share of its volume that is dead, and does not enhance."""
    capsule_hu: float = 0
    """The level of its capsule in the venous phases; 0 for no capsule."""
    capsule_share: float = 1
    """How much of the way round it the capsule reaches, from 0 to 1."""
    dead_in_middle: bool = False
    """Whether its dead part gathers at its centre, as in a large tumour, or lies in patches."""
    mosaic_hu: float = 0
    """How much its living parts differ from one another in the arterial phase."""


def insert_nodule(
    phases: Mapping[Phase, Floats],
    liver: Mask,
    grid: Grid,
    nodule: Nodule,
    rng: np.random.Generator,
) -> Mask:
    """Paint a nodule into the liver in each phase's volume, and return the nodule's mask.

    The volumes are changed in place, and keep their own noise.
    """
    z, y, x = (
        axis - at for axis, at in zip(_coordinates(grid), nodule.centre_mm[::-1], strict=True)
    )
    radius_mm = nodule.diameter_mm / 2
    reach = (
        np.sqrt(x**2 + (y * rng.uniform(1, 1.15)) ** 2 + (z * rng.uniform(1, 1.15)) ** 2)
        / radius_mm
    )
    clouds = ndimage.gaussian_filter(
        rng.normal(size=liver.shape).astype(np.float32),
        radius_mm / 4 / np.array(grid.spacing_mm[::-1]),
    )
    clouds /= clouds.std()
    mask = (reach <= 1) & liver
    starved = clouds - 8 * reach if nodule.dead_in_middle else clouds
    dead = mask & (starved > np.quantile(starved[mask], 1 - nodule.necrotic_share))
    mosaic = nodule.mosaic_hu * np.tanh(2 * clouds[::-1, ::-1])
    is_rim = reach > max(0.68, 1 - 7 / radius_mm)
    arc = (np.arctan2(y, x) / (2 * np.pi) + rng.random()) % 1 < nodule.capsule_share
    capsule = mask & arc & (reach > 1 - rng.uniform(1.8, 3) / radius_mm)
    for phase, hu in phases.items():
        level, late = np.median(hu[liver]), int(phase in VENOUS)
        wanted = (
            np.where(is_rim, (nodule.rim_hu or nodule.body_hu)[late], nodule.body_hu[late])
            + 3 * clouds
            + (0.3 if late else 1) * mosaic
        )
        if late and nodule.capsule_hu:
            wanted[capsule] = nodule.capsule_hu
        wanted = np.where(dead, 30 - level, -8 if phase is Phase.UNENHANCED else wanted)
        grain = np.clip(hu - ndimage.gaussian_filter(hu, (0, 1, 1)), -30, 30)
        hu += ndimage.gaussian_filter(
            np.where(mask, level + wanted + grain - hu, 0), (0.3, 0.5, 0.5)
        )
    return np.asarray(mask)


def simulate_abdomen(
    phases: tuple[Phase, ...], rng: np.random.Generator
) -> tuple[dict[Phase, Floats], Mask]:
    """Simulate an abdomen on the grid `ABDOMEN`, as (each phase's volume in HU, liver mask)."""
    z, y, x = _coordinates(ABDOMEN)

    def ovoid(centre: tuple[float, float, float], radii: tuple[float, float, float]) -> Mask:
        terms = (
            ((axis - at) / radius) ** 2
            for axis, at, radius in zip((x, y, z), centre, radii, strict=True)
        )
        return np.asarray(sum(terms) <= 1)

    def tube(across: float, back: float, wide: float, deep: float) -> Mask:
        return ovoid((across, back, 0), (wide, deep, 1e5))

    cavity = tube(0, 0, 136, 98)
    right, left = ovoid((-72, -2, 5), (68, 88, 82)), ovoid((-10, -55, 25), (82, 36, 50))
    liver = (ndimage.gaussian_filter((right | left).astype(np.float32), (1, 4, 4)) > 0.5) & tube(
        0, 0, 133, 95
    )
    liver &= ~tube(0, 55, 42, 62)
    veins = np.zeros_like(liver)
    for angle in np.radians([100, 140, 180, 215, 255, 300]):
        off_mm = np.hypot(
            (x + 30) * np.sin(angle) - (y + 8) * np.cos(angle),
            z - 0.25 * np.hypot(x + 30, y + 8) * np.cos(5 * angle) - 10,
        )
        along_mm = (x + 30) * np.cos(angle) + (y + 8) * np.sin(angle)
        veins |= liver & (along_mm > 0) & (off_mm < 5 - along_mm / 22)
    ribs = (
        tube(0, 0, 146, 108)
        & ~tube(0, 0, 139, 101)
        & (np.sin(14 * np.arctan2(y, x) + z / 18) > 0.6)
        & (y > -70)
    )

    volumes = {}
    for phase in phases:
        hu = np.full(liver.shape, -1000, np.float32)
        for part, level in (
            (tube(0, 0, 162, 124), -100),
            (tube(0, 0, 148, 110), 48),
            (cavity, -95),
            (tube(0, 88, 62, 26), 50),
            (ovoid((58, -12, 15), (38, 32, 55)), 70),
            (ovoid((58, -12, 15), (33, 27, 50)), 8),
            (ovoid((92, 48, 15), (30, 24, 52)) & cavity, _SPLEEN_HU[phase]),
            (liver, LIVER_HU[phase]),
            (veins, min(_AORTA_HU[phase], 1.45 * LIVER_HU[phase]) if phase in VENOUS else 50),
            (tube(0, 52, 21, 18) | tube(0, 78, 15, 13) | tube(0, 95, 4, 14) | ribs, 450),
            (tube(0, 52, 18, 15), 160),
            (tube(0, 77, 9, 8), 20),
            (tube(14, 20, 11, 11), _AORTA_HU[phase]),
        ):
            hu[part] = level
        volumes[phase] = ndimage.gaussian_filter(hu, (0.3, 0.6, 0.6)) + 8 * rng.standard_normal(
            hu.shape, np.float32
        )
    return volumes, liver


def _coordinates(grid: Grid) -> tuple[Floats, Floats, Floats]:
    """The voxels' z, y and x in millimetres, shaped to broadcast over a volume."""
    x, y, z = (
        np.asarray(at + mm * np.arange(count), np.float32)
        for at, mm, count in zip(grid.origin_mm, grid.spacing_mm, grid.size, strict=True)
    )
    return z[:, None, None], y[:, None], x
