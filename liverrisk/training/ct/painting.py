"""Paint what the public scans lack into a training crop: an arterial phase, and varied tumours.

A slab is slices x rows x columns of grey, on which 0 to 1 spans 200 HU.
"""

import cv2
import numpy as np

from liverrisk.ct.network import PIXEL_MM
from liverrisk.records.scans.arrays import Floats, Mask

_HU = 1 / 200
_RADIUS_MM = (4, 70)
_LEAST_MIXED_MM = 12


def make_arterial(slab: Floats, liver: Mask, tumour: Mask, rng: np.random.Generator) -> None:
    """Make a portal slab look arterial, in place: a darker liver with faint veins.

    Its real tumours often turn from darker than the liver to brighter.
    """
    smooth = _blur(slab, 0.8)
    level = np.median(smooth[liver & ~tumour])
    contrast = (smooth - level) * np.where(tumour, rng.choice([-1, 0.7]), rng.uniform(-0.2, 0.6))
    arterial = rng.uniform(90, 130) * _HU + contrast + _grain(slab, liver)
    slab += _blur(liver, 0.7) * (arterial - slab)


def paint_tumour(
    slab: Floats, liver: Mask, heights_mm: Floats, bright_share: float, rng: np.random.Generator
) -> Mask:
    """Paint a random tumour into `slab`, in place, and return its mask.

    `heights_mm` are the slices' distances from the middle one. `bright_share` is the chance that
    the tumour is brighter than the liver.
    """
    radius_mm = float(np.exp(np.interp(rng.random() ** 1.4, (0, 1), np.log(_RADIUS_MM))))
    reach = _reach(liver, heights_mm, radius_mm, rng)
    mask = (reach < 1) & liver
    if mask.sum() > 0.85 * liver.sum():  # With no liver left beside it, nothing marks it out.
        return np.zeros_like(mask)
    level = np.median(slab[liver])
    is_bright = rng.random() < bright_share and level < 0.85  # Or the window would hide it.
    contrast_hu = rng.uniform(18, 75) if is_bright else -rng.uniform(13, 65)
    tissue_hu = contrast_hu + _mixture_hu(reach, radius_mm, contrast_hu, rng)
    tissue = level + tissue_hu * _HU + _grain(slab, liver)
    slab += _blur(mask, rng.uniform(0.5, 1 + min(radius_mm, 30) / 25)) * (tissue - slab)
    return np.asarray(mask)


def clouds(shape: tuple[int, ...], size_px: float, rng: np.random.Generator) -> Floats:
    """Smooth random noise over a slice, with blobs about `size_px` across."""
    noise = rng.standard_normal([int(side / size_px) + 2 for side in shape], np.float32)
    return cv2.resize(noise, shape[::-1], interpolation=cv2.INTER_CUBIC)


def _reach(liver: Mask, heights_mm: Floats, radius_mm: float, rng: np.random.Generator) -> Floats:
    """Each voxel's distance from a random place in the liver, with 1 at the tumour's edge."""
    inside, shape = np.argwhere(liver[len(liver) // 2]), liver.shape[1:]
    offsets = np.moveaxis(np.indices(shape), 0, -1) - inside[rng.integers(len(inside))]
    skewed = offsets @ (np.eye(2) + rng.normal(0, 0.11, (2, 2)))
    across_mm = np.hypot(skewed[..., 0], skewed[..., 1]).astype(np.float32) * PIXEL_MM
    along_mm = (heights_mm + rng.uniform(-0.8, 0.8) * radius_mm).astype(np.float32)
    lobes = 1 + rng.uniform(0.02, 0.13) * clouds(shape, radius_mm / 2.2, rng)
    return np.asarray(np.hypot(across_mm * lobes, along_mm[:, None, None]) / radius_mm)


def _mixture_hu(
    reach: Floats, radius_mm: float, contrast_hu: float, rng: np.random.Generator
) -> Floats:
    """How a tumour's parts differ from its body: mottling, a mosaic, necrosis and a rim."""
    shape = reach.shape[1:]
    mixture = rng.uniform(0, 11) * _drifting_clouds(reach.shape, rng.uniform(2.5, 8), rng)
    if radius_mm < _LEAST_MIXED_MM:
        return mixture
    if rng.random() < 0.5:
        patches = np.tanh(2 * _drifting_clouds(reach.shape, radius_mm / rng.uniform(2, 6), rng))
        mixture += patches * rng.uniform(5, 25) - rng.uniform(0, 0.5) * contrast_hu
    if rng.random() < 0.5:
        core = np.clip(4 * (rng.uniform(0.3, 0.9) - reach + 0.2 * clouds(shape, 8, rng)), 0, 1)
        mixture += core * (min(contrast_hu, 0) - rng.uniform(10, 40) - contrast_hu)
    if rng.random() < 0.3:
        rim = np.exp(-(((1 - reach) * radius_mm / rng.uniform(2, 5) - 0.7) ** 2))
        broken = np.clip(0.7 + 0.5 * clouds(shape, 10, rng), 0, 1)
        mixture += rim * broken * (max(-contrast_hu, 0) + rng.uniform(5, 40))
    return mixture


def _drifting_clouds(shape: tuple[int, ...], size_px: float, rng: np.random.Generator) -> Floats:
    """Clouds that change gradually from slice to slice."""
    turns = np.arange(shape[0], dtype=np.float32)[:, None, None] * min(2.5 / size_px, 1)
    first, second = (clouds(shape[1:], size_px, rng) for _ in range(2))
    return np.asarray(np.cos(turns) * first + np.sin(turns) * second)


def _grain(slab: Floats, liver: Mask) -> Floats:
    """The scanner's own noise, without the edges of vessels."""
    fine = slab - _blur(slab, 1)
    limit = 3 * np.median(np.abs(fine[liver]))
    return np.asarray(np.clip(fine, -limit, limit))


def _blur(slab: Floats, sigma_px: float) -> Floats:
    return np.stack([cv2.GaussianBlur(each, (0, 0), sigma_px) for each in slab.astype(np.float32)])
